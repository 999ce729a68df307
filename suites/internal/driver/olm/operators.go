// Package olm installs operators through OLM, and drives their hops.
package olm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/usage"
	"github.com/hopcheck/hopcheck/suites/internal/driver"
	"github.com/hopcheck/hopcheck/suites/internal/wait"
)

const (
	// Any change to a Subscription ends OLM's idling between two hops at once.
	nudgeAnnotation = "hopcheck.io/nudged"
	nudgeEvery      = 2 * time.Minute
)

// operators has nothing to withdraw, since an InstallPlan that is not approved cannot start by itself.
type operators struct {
	driver.RequestOnly
	driver.Cluster
	wanted map[string]scenario.Operator
	// done holds when each step was last taken. The snapshot lags our own writes.
	done map[string]time.Time
}

// New makes the driver. Given the Targets of the operators, its Reconcile installs them once the cluster is healthy.
func New(cluster driver.Cluster, wanted []scenario.Operator) driver.Driver {
	d := &operators{Cluster: cluster, wanted: map[string]scenario.Operator{}, done: map[string]time.Time{}}
	for _, operator := range wanted {
		d.wanted[operator.Package] = operator.WithDefaults()
	}
	return d
}

// Targets gives what a cluster that has the operators installed converges to. It refuses one whose OLM cannot be read.
func Targets(cluster *snapshot.Snapshot, wanted []scenario.Operator) ([]converge.OperatorTarget, error) {
	var targets []converge.OperatorTarget
	for _, operator := range wanted {
		operator = operator.WithDefaults()
		target := converge.OperatorTarget{
			Namespace: operator.Namespace,
			Package:   operator.Package,
			Extension: operator.Extension,
			Operands:  operator.Converged,
		}
		kind := target.Installation(cluster).Object.Kind
		if coverage := cluster.Coverage(kind); !coverage.Seen() {
			return nil, usage.Errorf("%s needs %s, which is %s on this cluster", operator.Package, snapshot.Resource(kind), coverage)
		}
		targets = append(targets, target)
	}
	return targets, nil
}

func (d *operators) Request(ctx context.Context, hop scenario.Hop, from converge.Target, grace time.Duration) (converge.Target, error) {
	version, err := release.Parse(hop.To)
	if hop.To == scenario.ClusterMinor {
		version, err = release.Parse(from.Version)
		version, _ = release.Parse(version.Minor().String())
	}
	i := slices.IndexFunc(from.Operators, func(operator converge.OperatorTarget) bool { return operator.Package == hop.Operator })
	if err != nil || i < 0 {
		return from, usage.Errorf("%s is not an installed operator, or %q is not a version", hop.Operator, hop.To)
	}
	target := from
	target.Operators = slices.Clone(from.Operators)
	operator := &target.Operators[i]
	operator.Version = version.String()
	installed := operator.Installation(d.Source.Snapshot())
	// Under automatic approval it may have got there by itself, which is as good.
	automatic := d.wanted[hop.Operator].Approval == string(olmv1alpha1.ApprovalAutomatic)
	if !automatic && operator.Compare(installed.Version) >= 0 {
		return from, usage.Errorf("%s is at %s already, so a hop to %s tests nothing; start it lower with startingCSV",
			hop.Operator, installed.Version, version)
	}
	generation, err := d.aim(ctx, installed.Object, version, hop.Channel)
	if err != nil {
		return target, fmt.Errorf("aim %s at %s: %w", hop.Operator, version, err)
	}
	d.Progress(fmt.Sprintf("upgrading %s from %s to %s", hop.Operator, installed.Version, version))
	return target, wait.Until(ctx, d.Source, grace, func(cluster *snapshot.Snapshot) bool {
		object := cluster.Find(installed.Object)
		return object != nil && object.GetGeneration() >= generation
	})
}

// aim sets a Subscription's channel or a ClusterExtension's version, and gives the generation that results.
func (d *operators) aim(ctx context.Context, object snapshot.Ref, version release.Version, channel string) (int64, error) {
	if object.Kind == "Subscription" {
		if channel == "" {
			return 0, nil
		}
		subscription := &olmv1alpha1.Subscription{}
		subscription.Namespace, subscription.Name = object.Namespace, object.Name
		err := d.Client.Patch(ctx, subscription, channel, "spec", "channel")
		return subscription.Generation, err
	}
	catalog := struct {
		Version  string   `json:"version"`
		Channels []string `json:"channels,omitempty"`
	}{versionRange(version), strings.Fields(channel)}
	extension := &unstructured.Unstructured{}
	extension.SetAPIVersion(platform.ExtensionAPIVersion)
	extension.SetKind(object.Kind)
	extension.SetName(object.Name)
	err := d.Client.Patch(ctx, extension, catalog, "spec", "source", "catalog")
	return extension.GetGeneration(), err
}

func versionRange(version release.Version) string {
	if version.Exact() {
		return version.String()
	}
	return version.String() + ".x"
}

// once takes a step unless it was taken within a time. With 0 it never takes it again.
func (d *operators) once(step string, within time.Duration, take func() error) error {
	if last, taken := d.done[step]; taken && (within == 0 || time.Since(last) < within) {
		return nil
	}
	if err := take(); err != nil {
		return fmt.Errorf("%s: %w", step, err)
	}
	d.done[step] = time.Now()
	d.Progress(step)
	return nil
}

func (d *operators) Reconcile(ctx context.Context, cluster *snapshot.Snapshot, target converge.Target) ([]converge.Step, error) {
	var failures []error
	for _, operator := range target.Operators {
		installed := operator.Installation(cluster)
		subscription, _ := cluster.Find(installed.Object).(*olmv1alpha1.Subscription)
		switch {
		case !installed.Exists && healthyWithoutOperators(cluster, target):
			install := func() error { return d.install(ctx, d.wanted[operator.Package]) }
			failures = append(failures, d.once("install "+operator.Package, 0, install))
		case subscription != nil:
			failures = append(failures, d.advance(ctx, cluster, operator, subscription))
		}
		if installed.Running {
			failures = append(failures, d.createOperands(ctx, d.wanted[operator.Package]))
		}
	}
	return nil, errors.Join(failures...)
}

func healthyWithoutOperators(cluster *snapshot.Snapshot, target converge.Target) bool {
	target.Operators = nil
	return converge.Judge(cluster, target).Converged()
}

// advance moves a Subscription one CSV on, once the present one and its operands have converged.
func (d *operators) advance(ctx context.Context, cluster *snapshot.Snapshot, operator converge.OperatorTarget, subscription *olmv1alpha1.Subscription) error {
	installed, status := operator.Installation(cluster), subscription.Status
	ready := installed.Running && operator.Compare(installed.Version) < 0 && len(operator.Unconverged(cluster)) == 0
	if status.InstalledCSV != "" && !ready {
		return nil
	}
	// installPlanRef can still name the last hop's plan, so the plan is found by its CSV.
	for _, plan := range snapshot.In[*olmv1alpha1.InstallPlan](cluster, subscription.Namespace) {
		pending := plan.Status.Phase == olmv1alpha1.InstallPlanPhaseRequiresApproval && !plan.Spec.Approved
		isNext := slices.Contains(plan.Spec.ClusterServiceVersionNames, status.CurrentCSV)
		if pending && isNext && operator.Compare(platform.CSVVersion(status.CurrentCSV)) <= 0 {
			return d.once(fmt.Sprintf("approve %s for %s", plan.Name, status.CurrentCSV), 0, func() error {
				return d.Client.Patch(ctx, plan.DeepCopy(), true, "spec", "approved")
			})
		}
	}
	if !ready || status.CurrentCSV != status.InstalledCSV {
		return nil
	}
	every := nudgeEvery
	if cluster.Simulated() {
		every = platform.Simulate(every)
	}
	return d.once("ask OLM what follows "+status.InstalledCSV, every, func() error {
		return d.Client.Patch(ctx, subscription.DeepCopy(), time.Now(), "metadata", "annotations", nudgeAnnotation)
	})
}
