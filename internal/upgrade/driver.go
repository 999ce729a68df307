// Package upgrade asks clusters and operators to upgrade.
package upgrade

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// Driver carries out hops of one kind. It only asks; package converge judges.
type Driver interface {
	// Request asks for a hop from the target that the cluster has converged to, and gives the new
	// target. The cluster has grace to offer what is asked for. Call Withdraw if the hop does not
	// converge, even after an error, unless the target is unchanged: the request may have arrived.
	// A request that the cluster has already is not made again.
	Request(ctx context.Context, hop scenario.Hop, from converge.Target, grace time.Duration) (converge.Target, error)
	// Accepted reports whether the hop has begun.
	Accepted(cluster *snapshot.Snapshot, target converge.Target) bool
	// Steer takes whatever next step the cluster is ready for. Call it with every current snapshot.
	Steer(ctx context.Context, cluster *snapshot.Snapshot, target converge.Target) error
	// Withdraw takes back a request that has not been accepted, and reports whether it did. A
	// refused request would otherwise start by itself when its blocker clears.
	Withdraw(ctx context.Context, target converge.Target) (bool, error)
}

// Stepper is a Driver that does work which the cluster does not show.
type Stepper interface {
	// Steps gives the work that is unfinished or has failed, for the target.
	Steps() []converge.Step
}

// resourceOf suits the kinds whose plural is regular, which all that the drivers write are.
func resourceOf(client dynamic.Interface, apiVersion, kind, namespace string) dynamic.ResourceInterface {
	resource, _ := meta.UnsafeGuessKindToResource(schema.FromAPIVersionAndKind(apiVersion, kind))
	return client.Resource(resource).Namespace(namespace)
}

func untyped(object any) (*unstructured.Unstructured, error) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	delete(fields, "status")
	return &unstructured.Unstructured{Object: fields}, err
}

// passive is what a Driver does when its request is all, and nothing acknowledges it.
type passive struct{}

// Accepted implements Driver.
func (passive) Accepted(*snapshot.Snapshot, converge.Target) bool { return true }

// Steer implements Driver.
func (passive) Steer(context.Context, *snapshot.Snapshot, converge.Target) error { return nil }

// Withdraw implements Driver.
func (passive) Withdraw(context.Context, converge.Target) (bool, error) { return false, nil }

func accepted(cluster *snapshot.Snapshot, target converge.Target) bool {
	return cluster.Version() != nil && platform.Accepted(cluster.Version(), target.Release(cluster))
}
