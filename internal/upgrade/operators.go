package upgrade

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/apicall"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/usage"
)

const (
	// Any change to a Subscription ends OLM's idling between two hops at once.
	nudgeAnnotation = "hopcheck.io/nudged"
	nudgeEvery      = 2 * time.Minute
)

// OLM acknowledges nothing, and an unapproved plan cannot start by itself.
type operators struct {
	passive
	client   apicall.Client
	live     *snapshot.Live
	progress func(step string)
	wanted   map[string]scenario.Operator
	// done holds when each step was last taken. The snapshot lags our own writes.
	done map[string]time.Time
}

// NewOperators makes a driver that installs operators through OLM, and upgrades them. It gives the
// targets that have them installed: Steer with those installs them, once the cluster is healthy.
// Live follows their operands until ctx ends.
func NewOperators(ctx context.Context, config *rest.Config, wanted []scenario.Operator, live *snapshot.Live, progress func(step string)) (Driver, []converge.OperatorTarget, error) {
	client, err := apicall.New(config)
	d := &operators{client: client, live: live, progress: progress, wanted: map[string]scenario.Operator{}, done: map[string]time.Time{}}
	failures := []error{err}
	var targets []converge.OperatorTarget
	for _, operator := range wanted {
		operator = operator.WithDefaults()
		d.wanted[operator.Package] = operator
		target := converge.OperatorTarget{Namespace: operator.Namespace, Package: operator.Package, Extension: operator.Extension, Operands: operator.Converged}
		if kind := target.Installation(live.Snapshot()).Object.Kind; !live.Snapshot().Coverage(kind).Seen() {
			failures = append(failures, usage.Errorf("%s needs %s, which is %s on this cluster", operator.Package, snapshot.Resource(kind), live.Snapshot().Coverage(kind)))
		}
		for _, operand := range operator.Converged {
			failures = append(failures, usage.Mark(live.WatchKind(ctx, operand.APIVersion, operand.Kind)))
		}
		targets = append(targets, target)
	}
	return d, targets, errors.Join(failures...)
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
	installed := operator.Installation(d.live.Snapshot())
	// Under automatic approval it may have got there by itself, which is as good.
	if automatic := d.wanted[hop.Operator].Approval == string(olmv1alpha1.ApprovalAutomatic); !automatic && operator.Compare(installed.Version) >= 0 {
		return from, usage.Errorf("%s is at %s already, so a hop to %s tests nothing; start it lower with startingCSV", hop.Operator, installed.Version, version)
	}
	generation, err := d.aim(ctx, installed.Object, version, hop.Channel)
	if err != nil {
		return target, fmt.Errorf("aim %s at %s: %w", hop.Operator, version, err)
	}
	d.progress(fmt.Sprintf("upgrading %s from %s to %s", hop.Operator, installed.Version, version))
	return target, await(ctx, d.live, grace, func(cluster *snapshot.Snapshot) bool {
		object := cluster.Find(installed.Object)
		return object != nil && object.GetGeneration() >= generation
	})
}

func (d *operators) aim(ctx context.Context, object snapshot.Ref, version release.Version, channel string) (generation int64, err error) {
	if object.Kind == "Subscription" {
		if channel == "" {
			return 0, nil
		}
		return mergePatch(ctx, d.olm("Subscription", object.Namespace), object.Name, `{"spec":{"channel":%s}}`, channel)
	}
	extensions := resourceOf(d.client, platform.ExtensionAPIVersion, object.Kind, "")
	if channel == "" {
		return mergePatch(ctx, extensions, object.Name, `{"spec":{"source":{"catalog":{"version":%s}}}}`, versionRange(version))
	}
	return mergePatch(ctx, extensions, object.Name, `{"spec":{"source":{"catalog":{"version":%s,"channels":[%s]}}}}`, versionRange(version), channel)
}

func versionRange(version release.Version) string {
	if version.Exact() {
		return version.String()
	}
	return version.String() + ".x"
}

func (d *operators) olm(kind, namespace string) dynamic.ResourceInterface {
	return resourceOf(d.client, olmv1alpha1.SchemeGroupVersion.String(), kind, namespace)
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
	d.progress(step)
	return nil
}

func (d *operators) Steer(ctx context.Context, cluster *snapshot.Snapshot, target converge.Target) error {
	var failures []error
	for _, operator := range target.Operators {
		installed := operator.Installation(cluster)
		subscription, _ := cluster.Find(installed.Object).(*olmv1alpha1.Subscription)
		switch {
		case !installed.Exists && healthyWithoutOperators(cluster, target):
			failures = append(failures, d.once("install "+operator.Package, 0, func() error { return d.install(ctx, d.wanted[operator.Package]) }))
		case subscription != nil:
			failures = append(failures, d.advance(ctx, cluster, operator, subscription))
		}
		if installed.Running {
			failures = append(failures, d.createOperands(ctx, d.wanted[operator.Package]))
		}
	}
	return errors.Join(failures...)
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
		if pending && slices.Contains(plan.Spec.ClusterServiceVersionNames, status.CurrentCSV) && operator.Compare(platform.CSVVersion(status.CurrentCSV)) <= 0 {
			return d.once(fmt.Sprintf("approve %s for %s", plan.Name, status.CurrentCSV), 0, func() error {
				_, err := mergePatch(ctx, d.olm("InstallPlan", plan.Namespace), plan.Name, `{"spec":{"approved":true}}`)
				return err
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
		_, err := mergePatch(ctx, d.olm("Subscription", subscription.Namespace), subscription.Name, `{"metadata":{"annotations":{%s:%s}}}`, nudgeAnnotation, time.Now())
		return err
	})
}
