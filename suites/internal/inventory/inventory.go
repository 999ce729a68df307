// Package inventory remembers the platform's operators and workloads over a hop. The goals judge
// only what exists, so a cluster that has lost one of them converges all the same.
package inventory

import (
	"fmt"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/suites/internal/invariant"
)

// Item is a ClusterOperator or a workload.
type Item struct {
	Object snapshot.Ref `json:"object"`
	// Containers and Runs are a workload's. It runs if it wants any pod.
	Containers string `json:"containers,omitempty"`
	Runs       bool   `json:"runs,omitempty"`
	// Namespaces are those that an operator names as its own, and that had workloads.
	Namespaces []string `json:"namespaces,omitempty"`
}

// Inventory is the platform at one moment.
type Inventory []Item

// Take leaves out the namespaces of operators that OLM installs, which change on their own schedule.
func Take(cluster *snapshot.Snapshot, target converge.Target) (all Inventory) {
	judged, inUse := target.Scope(cluster), map[string]bool{}
	for _, workload := range cluster.Workloads() {
		namespace := workload.GetNamespace()
		addOn := len(snapshot.In[*olmv1alpha1.Subscription](cluster, namespace)) > 0 && !platform.Essential(namespace, workload.GetName())
		if !platform.OwnsNamespace(namespace) || !judged(namespace) || addOn {
			continue
		}
		rollout, _ := platform.RolloutOf(workload)
		var containers []string
		for _, container := range rollout.Template.Spec.Containers {
			containers = append(containers, container.Name)
		}
		inUse[namespace] = true
		all = append(all, Item{Object: snapshot.RefTo(workload), Containers: strings.Join(containers, ","), Runs: rollout.Wanted > 0})
	}
	for _, operator := range snapshot.All[*configv1.ClusterOperator](cluster) {
		item := Item{Object: snapshot.RefTo(operator)}
		for _, related := range operator.Status.RelatedObjects {
			if related.Resource == "namespaces" && inUse[related.Name] {
				item.Namespaces = append(item.Namespaces, related.Name)
			}
		}
		all = append(all, item)
	}
	return all
}

// Kept compares the inventory from before a hop with the cluster after it. What a release may have removed only flakes.
func (before Inventory) Kept(cluster *snapshot.Snapshot, target converge.Target) (verdict invariant.Verdict) {
	if len(before) == 0 {
		return invariant.Skip("no operator or platform workload was seen before the hop")
	}
	after := Take(cluster, target)
	added := slices.DeleteFunc(slices.Clone(after), func(item Item) bool { return before.find(item.Object) >= 0 })
	var renamed []string
	for _, item := range before {
		ref, now := item.Object, after.find(item.Object)
		successor := slices.IndexFunc(added, item.renamedAs)
		switch {
		case now >= 0 && item.Runs && !after[now].Runs:
			// A DaemonSet wants no pod once the last node of its sort has gone.
			report(&verdict, ref, ref.Kind != "DaemonSet" || platform.Essential(ref.Namespace, ref.Name),
				"ran before the hop, and now wants no pod")
		case cluster.Find(ref) != nil:
		case ref.Kind == "ClusterOperator":
			report(&verdict, ref, !item.removedWhole(after), gone)
		case platform.Essential(ref.Namespace, ref.Name) && (successor < 0 || added[successor].Object.Name != ref.Name),
			stillNamed(cluster, ref):
			report(&verdict, ref, true, gone)
		case successor >= 0:
			renamed = append(renamed, fmt.Sprintf("%s became %s", ref, added[successor].Object))
			added = slices.Delete(added, successor, successor+1)
		default:
			report(&verdict, ref, false, gone)
		}
	}
	verdict.Note = strings.Join(append([]string{fmt.Sprintf("%d operators and workloads were compared", len(before))}, renamed...), "; ")
	return verdict
}

const gone = "was there before the hop, and is gone"

func report(verdict *invariant.Verdict, object snapshot.Ref, lost bool, message string) {
	if !lost {
		message += "; the release may mean that"
	}
	verdict.Findings = append(verdict.Findings, invariant.Finding{Object: object, Message: message, Fails: lost})
}

func (before Inventory) find(ref snapshot.Ref) int {
	return slices.IndexFunc(before, func(item Item) bool { return item.Object == ref })
}

// renamedAs reports whether a new workload is this one under another name, kind or namespace.
func (i Item) renamedAs(added Item) bool {
	sameName := i.Object.Name == added.Object.Name
	samePlace := i.Object.Namespace == added.Object.Namespace
	sameContainers := i.Containers != "" && i.Containers == added.Containers
	return (added.Runs || !i.Runs) && ((sameName && samePlace) || (sameContainers && (sameName || samePlace)))
}

// removedWhole reports an operator whose workloads have all gone with it, which is how a release removes one.
func (i Item) removedWhole(after Inventory) bool {
	remains := slices.ContainsFunc(after, func(item Item) bool { return slices.Contains(i.Namespaces, item.Object.Namespace) })
	return len(i.Namespaces) > 0 && !remains && !slices.Contains(platform.CoreOperators(), i.Object.Name)
}

// stillNamed reports a workload that an operator counts among its objects at the new release.
func stillNamed(cluster *snapshot.Snapshot, workload snapshot.Ref) bool {
	named := configv1.ObjectReference{
		Group:     "apps",
		Resource:  strings.ToLower(workload.Kind) + "s",
		Namespace: workload.Namespace,
		Name:      workload.Name,
	}
	return slices.ContainsFunc(snapshot.All[*configv1.ClusterOperator](cluster), func(operator *configv1.ClusterOperator) bool {
		return slices.Contains(operator.Status.RelatedObjects, named)
	})
}
