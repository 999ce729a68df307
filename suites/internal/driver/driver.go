// Package driver defines how hops are asked for. Each package below it does so for one sort of cluster or hop.
package driver

import (
	"context"
	"fmt"
	"time"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/apicall"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/suites/internal/change"
	"github.com/hopcheck/hopcheck/suites/internal/wait"
)

// Driver carries out hops of one kind. It only asks; package converge judges.
type Driver interface {
	// Request asks for a hop from the target that the cluster has converged to, and gives the new
	// target. The cluster has grace to offer what is asked for. Call Withdraw if the hop does not
	// converge, even after an error, unless the target is unchanged: the request may have arrived.
	// A request that the cluster has already is not made again.
	Request(ctx context.Context, hop scenario.Hop, from converge.Target, grace time.Duration) (converge.Target, error)
	// Reconcile takes whatever next step the cluster is ready for. Call it with every current snapshot.
	// It gives the driver's own work that is unfinished or has failed, which the cluster does not show.
	Reconcile(ctx context.Context, cluster *snapshot.Snapshot, target converge.Target) ([]converge.Step, error)
	// Withdraw takes back a request that has not been accepted, and reports whether it did. A
	// refused request would otherwise start by itself when its blocker clears.
	Withdraw(ctx context.Context, target converge.Target) (bool, error)
}

// Planner says what a driver would change, and changes nothing.
type Planner interface {
	// Plan gives the changes of a hop, in order. The zero Hop is the start.
	Plan(hop scenario.Hop, cluster *snapshot.Snapshot) []change.Change
}

// Cluster is what a driver has of the cluster that it upgrades.
type Cluster struct {
	Client apicall.Client
	Source wait.Source
	// Progress is told of each change that is made, and of each wait.
	Progress func(step string)
}

// Await is wait.Until, but tells Progress what it is waiting for once that has taken more than a second.
func (c Cluster) Await(ctx context.Context, what string, limit time.Duration, done func(*snapshot.Snapshot) bool) error {
	const moment = time.Second
	began, announced := c.Source.Snapshot().Time(), false
	return wait.Until(ctx, c.Source, limit, func(cluster *snapshot.Snapshot) bool {
		if done(cluster) {
			return true
		}
		if !announced && cluster.Time().Sub(began) > moment {
			announced = true
			c.Progress(fmt.Sprintf("waiting up to %s for %s", limit, what))
		}
		return false
	})
}

// RequestOnly completes a Driver whose request is all that it does.
type RequestOnly struct{}

// Reconcile implements Driver.
func (RequestOnly) Reconcile(context.Context, *snapshot.Snapshot, converge.Target) ([]converge.Step, error) {
	return nil, nil
}

// Withdraw implements Driver.
func (RequestOnly) Withdraw(context.Context, converge.Target) (bool, error) { return false, nil }

// NotOffered is the error for a hop that the cluster does not recommend. It is the cluster's
// answer, unlike an error in reaching it.
type NotOffered struct{ Reason string }

func (e NotOffered) Error() string { return e.Reason }

// Accepted reports whether the cluster-version operator has begun to move to the target.
func Accepted(cluster *snapshot.Snapshot, target converge.Target) bool {
	return cluster.Version() != nil && platform.Accepted(cluster.Version(), target.Release(cluster))
}

// CompareVersions counts a version that does not parse as the oldest.
func CompareVersions(a, b string) int {
	first, _ := release.Parse(a)
	second, _ := release.Parse(b)
	return first.Compare(second)
}
