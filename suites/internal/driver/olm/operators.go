// Package olm installs operators through OLM, and drives their hops.
package olm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/usage"
	"github.com/hopcheck/hopcheck/suites/internal/driver"
)

// Driver is the driver.Driver of a scenario's start and of its operators' hops.
type Driver struct {
	driver.Cluster
	scenario *scenario.Scenario
	// done holds when each step was last taken. The snapshot lags our own writes.
	done map[string]time.Time
	// approved holds the InstallPlans that have been approved, for the same reason.
	approved map[snapshot.Ref]bool
}

// New makes the driver. Given the Targets of the operators, its Reconcile installs them once the cluster is healthy.
func New(cluster driver.Cluster, s *scenario.Scenario) *Driver {
	return &Driver{Cluster: cluster, scenario: s, done: map[string]time.Time{}, approved: map[snapshot.Ref]bool{}}
}

// Targets gives what a cluster that has a scenario's operators installed converges to. It refuses one whose OLM cannot be read.
func Targets(cluster *snapshot.Snapshot, s *scenario.Scenario) ([]converge.OperatorTarget, error) {
	var targets []converge.OperatorTarget
	for _, operator := range s.Operators {
		target := targetOf(s, operator.WithDefaults())
		kind := target.Installation(cluster).Object.Kind
		if coverage := cluster.Coverage(kind); !coverage.Seen() {
			return nil, usage.Errorf("%s needs %s, which is %s on this cluster", operator.Package, snapshot.Resource(kind), coverage)
		}
		targets = append(targets, target)
	}
	return targets, nil
}

func targetOf(s *scenario.Scenario, operator scenario.Operator) converge.OperatorTarget {
	target := converge.OperatorTarget{
		Namespace:   operator.Namespace,
		Package:     operator.Package,
		Extension:   operator.Extension,
		Operands:    operator.Converged,
		AlsoUpgrade: operator.AlsoUpgrade,
	}
	for _, hop := range s.Path {
		version, err := release.Parse(hop.To)
		if hop.Operator == operator.Package && err == nil {
			target.Stops = append(target.Stops, version.String())
		}
	}
	return target
}

// settings gives what the scenario says of a package, with the defaults.
func (d *Driver) settings(pkg string) scenario.Operator {
	for _, operator := range d.scenario.Operators {
		if operator.Package == pkg {
			return operator.WithDefaults()
		}
	}
	return scenario.Operator{Package: pkg}
}

// Aim gives the target of an operator's hop that begins at an installed version. It refuses a hop that would move nothing.
func Aim(hop scenario.Hop, from converge.Target, installed string) (converge.Target, error) {
	i := indexOf(from, hop.Operator)
	if i < 0 {
		return from, usage.Errorf("%s is not an installed operator", hop.Operator)
	}
	target := from
	target.Operators = slices.Clone(from.Operators)
	operator := &target.Operators[i]
	switch hop.To {
	case scenario.NextVersion:
		operator.Version, operator.After = "", installed
	case scenario.ClusterMinor:
		version, err := release.Parse(from.Version)
		if err != nil {
			return from, usage.Errorf("the cluster has no OpenShift version for %s to follow; give its hop a version", hop.Operator)
		}
		operator.Version = version.Minor().String()
	default:
		version, err := release.Parse(hop.To)
		if err != nil {
			return from, usage.Mark(err)
		}
		operator.Version = version.String()
	}
	if operator.Compare(installed) >= 0 {
		return from, usage.Errorf("%s is at %s already, so a hop to %s tests nothing; start it lower, or ask for a later version",
			hop.Operator, installed, operator.Wanted())
	}
	return target, nil
}

func indexOf(target converge.Target, pkg string) int {
	return slices.IndexFunc(target.Operators, func(operator converge.OperatorTarget) bool { return operator.Package == pkg })
}

// Request implements driver.Driver.
func (d *Driver) Request(ctx context.Context, hop scenario.Hop, from converge.Target, grace time.Duration) (converge.Target, error) {
	cluster := d.Source.Snapshot()
	installed := targetOf(d.scenario, d.settings(hop.Operator)).Installation(cluster)
	target, err := Aim(hop, from, installed.Version)
	if err != nil {
		return from, err
	}
	operator := target.Operators[indexOf(target, hop.Operator)]
	d.Progress(fmt.Sprintf("upgrading %s from %s to %s", hop.Operator, installed.Version, operator.Wanted()))
	var generation int64
	switch object := cluster.Find(installed.Object).(type) {
	case *olmv1alpha1.Subscription:
		generation, err = d.aimSubscription(ctx, cluster, operator, object, hop.Channel)
	case *platform.ClusterExtension:
		generation, err = d.aimExtension(ctx, object, targetRange(operator, installed.Version), hop.Channel)
	}
	if err != nil {
		return target, fmt.Errorf("request the upgrade of %s to %s: %w", hop.Operator, operator.Wanted(), err)
	}
	if generation == 0 {
		return target, nil
	}
	return target, d.Await(ctx, "the change to "+installed.Object.String()+" to be seen", grace, func(cluster *snapshot.Snapshot) bool {
		object := cluster.Find(installed.Object)
		return object != nil && object.GetGeneration() >= generation
	})
}

// Reconcile implements driver.Driver.
func (d *Driver) Reconcile(ctx context.Context, cluster *snapshot.Snapshot, target converge.Target) ([]converge.Step, error) {
	failures := []error{d.installMissing(ctx, cluster, target)}
	for _, operator := range target.Operators {
		installed := operator.Installation(cluster)
		switch object := cluster.Find(installed.Object).(type) {
		case *olmv1alpha1.Subscription:
			failures = append(failures, d.setApproval(ctx, cluster, operator, object), d.advance(ctx, cluster, target, operator, object))
		case *platform.ClusterExtension:
			failures = append(failures, d.advanceExtension(ctx, cluster, target, operator, object))
		}
		if installed.Running {
			failures = append(failures, d.createOperands(ctx, d.settings(operator.Package)))
		}
	}
	return nil, errors.Join(failures...)
}

// Withdraw implements driver.Driver. An InstallPlan that is not approved cannot start by itself, so it stays.
func (d *Driver) Withdraw(ctx context.Context, target converge.Target) (withdrawn bool, err error) {
	cluster := d.Source.Snapshot()
	for _, operator := range target.Operators {
		if operator.Wanted() == "" || err != nil {
			continue
		}
		switch object := cluster.Find(operator.Installation(cluster).Object).(type) {
		case *olmv1alpha1.Subscription:
			err = d.restoreApproval(ctx, object)
		case *platform.ClusterExtension:
			withdrawn, err = d.withdrawExtension(ctx, object)
		}
	}
	return withdrawn, err
}

// takeOnce takes a step unless it was taken within a time. With 0 it never takes it again.
func (d *Driver) takeOnce(step string, within time.Duration, take func() error) error {
	last, taken := d.done[step]
	if taken && (within == 0 || time.Since(last) < within) {
		return nil
	}
	if err := take(); err != nil {
		return fmt.Errorf("%s: %w", step, err)
	}
	d.done[step] = time.Now()
	d.Progress(step)
	return nil
}

// sayOnce tells of something that the driver does not do, however many snapshots show it.
func (d *Driver) sayOnce(format string, args ...any) {
	_ = d.takeOnce(fmt.Sprintf(format, args...), 0, func() error { return nil }) // nothing can fail
}
