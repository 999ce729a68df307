package suites

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/blang/semver/v4"
	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// scriptedOLM resolves the namespace "operators" at once, as the real one does, and makes one plan for all of it.
type scriptedOLM struct {
	// versions is each package's one channel. Without an entry that is 1.0.0, 1.1.0 and 1.2.0.
	versions map[string][]string
	// needs gives the package that a CSV depends on.
	needs map[string]string
	plans int
}

// playNamespace plays OLM until the test ends.
func (f *fixture) playNamespace(olm *scriptedOLM) {
	for {
		f.cluster.Sleep(10 * time.Second)
		f.cluster.Edit(func(state sample.Cluster) {
			if !olm.execute(state) {
				olm.resolve(state)
			}
		})
	}
}

func subscriptions(state sample.Cluster) []*olmv1alpha1.Subscription {
	return snapshot.In[*olmv1alpha1.Subscription](state.Snapshot(), "operators")
}

func subscriptionTo(state sample.Cluster, pkg string) *olmv1alpha1.Subscription {
	found, _ := state[snapshot.Ref{Kind: "Subscription", Namespace: "operators", Name: pkg}].(*olmv1alpha1.Subscription)
	return found
}

// subscribe adds someone else's operator, at 1.0.0.
func subscribe(state sample.Cluster, pkg string, approval olmv1alpha1.Approval) {
	state.Add(&olmv1alpha1.Subscription{
		ObjectMeta: sample.Meta("operators", pkg),
		Spec:       &olmv1alpha1.SubscriptionSpec{Package: pkg, InstallPlanApproval: approval},
	})
	installCSV(state, pkg+".v1.0.0")
}

func installCSV(state sample.Cluster, name string) {
	pkg, version, _ := strings.Cut(name, ".v")
	status := &subscriptionTo(state, pkg).Status
	delete(state, snapshot.Ref{Kind: "ClusterServiceVersion", Namespace: "operators", Name: status.InstalledCSV})
	state.AddCSV(name, olmv1alpha1.CSVPhaseSucceeded, "").Spec.Version.Version = semver.MustParse(version)
	status.InstalledCSV, status.CurrentCSV = name, name
}

// next gives the CSV that a Subscription resolves to.
func (o *scriptedOLM) next(subscription *olmv1alpha1.Subscription) string {
	pkg, installed := subscription.Spec.Package, subscription.Status.InstalledCSV
	versions, listed := o.versions[pkg]
	if !listed {
		versions = []string{"1.0.0", "1.1.0", "1.2.0"}
	}
	if installed == "" && subscription.Spec.StartingCSV != "" {
		return subscription.Spec.StartingCSV
	}
	following := slices.Index(versions, platform.CSVVersion(installed)) + 1
	if installed == "" || following == len(versions) {
		following = len(versions) - 1
	}
	return pkg + ".v" + versions[following]
}

func (o *scriptedOLM) resolve(state sample.Cluster) {
	plan := &olmv1alpha1.InstallPlan{ObjectMeta: sample.Meta("operators", fmt.Sprint("install-", o.plans+1))}
	plan.Spec.Generation, plan.Spec.Approved = o.plans+1, !slices.ContainsFunc(subscriptions(state), platform.ManualApproval)
	plan.Status.Phase = olmv1alpha1.InstallPlanPhaseRequiresApproval
	changed := false
	for _, subscription := range subscriptions(state) {
		next, status := o.next(subscription), &subscription.Status
		if next == status.InstalledCSV {
			continue
		}
		plan.Spec.ClusterServiceVersionNames = append(plan.Spec.ClusterServiceVersionNames, next)
		if needed := o.needs[next]; needed != "" && subscriptionTo(state, needed) == nil {
			step := &olmv1alpha1.Step{Resolving: needed + ".v1.0.0", Resource: olmv1alpha1.StepResource{Kind: "Subscription", Name: needed}}
			plan.Spec.ClusterServiceVersionNames = append(plan.Spec.ClusterServiceVersionNames, step.Resolving)
			plan.Status.Plan = append(plan.Status.Plan, step)
		}
		if next != status.CurrentCSV {
			status.CurrentCSV, status.InstallPlanRef, changed = next, &corev1.ObjectReference{Name: plan.Name}, true
		}
	}
	if changed {
		o.plans++
		state.Add(plan)
	}
}

// execute carries out one approved plan, and reports whether there was one.
func (*scriptedOLM) execute(state sample.Cluster) bool {
	for _, plan := range snapshot.In[*olmv1alpha1.InstallPlan](state.Snapshot(), "operators") {
		if !plan.Spec.Approved || plan.Status.Phase == olmv1alpha1.InstallPlanPhaseComplete {
			continue
		}
		for _, step := range plan.Status.Plan {
			subscribe(state, step.Resource.Name, olmv1alpha1.ApprovalAutomatic)
		}
		for _, name := range plan.Spec.ClusterServiceVersionNames {
			installCSV(state, name)
		}
		plan.Status.Phase = olmv1alpha1.InstallPlanPhaseComplete
		return true
	}
	return false
}

// installedCSVs lists what the Subscriptions have installed.
func (f *fixture) installedCSVs() (names []string) {
	f.cluster.Edit(func(state sample.Cluster) {
		for _, subscription := range subscriptions(state) {
			if subscription.Status.InstalledCSV != "" {
				names = append(names, subscription.Status.InstalledCSV)
			}
		}
	})
	return names
}
