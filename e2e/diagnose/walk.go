package diagnose

import (
	"cmp"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/internal/health"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/redact"
)

// walk follows links from unconverged objects down to their roots.
type walk struct {
	cluster *snapshot.Snapshot
	asked   converge.Target
	// target is the release that was asked after, filled in from the cluster.
	target    configv1.Release
	simulated bool
	// awaited names the operators that the ClusterVersion says it waits for.
	awaited []string
	// controlPlane walks a hosted cluster's management cluster.
	controlPlane *walk
	// unconverged holds what the goals say about each object that holds one up.
	unconverged map[snapshot.Ref]string
	explained   map[snapshot.Ref][]Cause
	peers       map[workloadRevision]peers
	selections  map[string]*selections
	health      health.Reader
	custom      []*unstructured.Unstructured
}

func newWalk(cluster *snapshot.Snapshot, target converge.Target, goals converge.Results) *walk {
	w := &walk{
		cluster: cluster, asked: target, target: target.Release(cluster), simulated: cluster.Simulated(),
		unconverged: map[snapshot.Ref]string{}, explained: map[snapshot.Ref][]Cause{},
		health: health.NewReader(target.Rules), awaited: platform.AwaitedOperators(cluster.Version()),
		peers: map[workloadRevision]peers{},
	}
	for _, goal := range goals {
		for _, blocker := range goal.Blockers {
			w.unconverged[blocker.Object] = cmp.Or(w.unconverged[blocker.Object], blocker.Fact)
		}
	}
	return w
}

// explain gives the causes at or below an object, with their chains beginning at it. It gives
// none for an object that is healthy, or only waits its turn.
func (w *walk) explain(ref snapshot.Ref) []Cause {
	if causes, known := w.explained[ref]; known {
		return causes
	}
	w.explained[ref] = nil // ends any cycle
	causes := w.through(ref, w.describe(ref), w.examine(ref))
	w.explained[ref] = causes
	return causes
}

func (w *walk) examine(ref snapshot.Ref) []Cause {
	return firstOf(func() []Cause { return w.byKind(ref) }, func() []Cause { return w.operand(ref) })
}

func (w *walk) byKind(ref snapshot.Ref) []Cause {
	switch object := w.cluster.Find(ref).(type) {
	case *configv1.ClusterVersion:
		return w.version(object)
	case *configv1.ClusterOperator:
		return w.operator(object)
	case *configv1.Infrastructure:
		return w.infrastructure(object)
	case *mcfgv1.MachineConfigPool:
		return w.pool(object)
	case *corev1.Node:
		return w.node(object)
	case *appsv1.Deployment, *appsv1.DaemonSet, *appsv1.StatefulSet:
		return w.workload(object)
	case *batchv1.Job:
		return w.job(object)
	case *corev1.Pod:
		return w.pod(object)
	case *olmv1alpha1.Subscription:
		return w.subscription(object)
	case *olmv1alpha1.InstallPlan:
		return w.installPlan(object)
	case *olmv1alpha1.ClusterServiceVersion:
		return w.csv(object)
	case *platform.ClusterExtension:
		return w.extension(object)
	case *apiregistrationv1.APIService:
		return w.apiService(object)
	case *corev1.PersistentVolumeClaim:
		return lostClaim(object)
	case *corev1.Namespace:
		return w.terminatingNamespace(object)
	case nil:
		return w.absent(ref)
	}
	return nil
}

func (w *walk) absent(ref snapshot.Ref) []Cause {
	switch {
	case w.unconverged[ref] == "" || w.unconverged[ref] == converge.NotYetThere,
		slices.ContainsFunc(w.asked.Steps, func(step converge.Step) bool { return step.Object == ref }):
		return nil
	case ref.Kind == "Node":
		return w.lostNode(ref)
	}
	return found(ruleMissingObject, Overdue, ref, "every cluster has this object, and this one does not").
		fix("find out who deleted it, and restore it").list()
}

func (w *walk) explainAll(refs []snapshot.Ref) []Cause {
	var causes []Cause
	for _, ref := range refs {
		causes = append(causes, w.explain(ref)...)
	}
	return causes
}

func (w *walk) describe(ref snapshot.Ref) string {
	object := w.cluster.Find(ref)
	if rollout, ok := platform.RolloutOf(object); ok {
		return cmp.Or(w.unconverged[ref], rollout.String())
	}
	switch o := object.(type) {
	case *corev1.Pod:
		return platform.PodState(o)
	case *corev1.Node:
		if platform.Draining(o) && o.Spec.Unschedulable && platform.NodeReady(o) && !platform.ConfigOf(o).Failed() {
			return "cordoned and draining" + w.forDuration(cordonedSince(o))
		}
	case *olmv1alpha1.InstallPlan:
		return "phase " + string(o.Status.Phase)
	}
	return cmp.Or(w.unconverged[ref], "the upgrade is waiting for it")
}

// through puts a link in front of each cause's chain, and keeps the likeliest for each root.
func (w *walk) through(ref snapshot.Ref, fact string, causes []Cause) []Cause {
	var linked []Cause
	position := map[snapshot.Ref]int{}
	link := Link{Object: safeRef(ref), Fact: redact.Line(fact, factLimit)}
	for _, cause := range causes {
		cause.Chain = append([]Link{link}, cause.Chain...)
		if i, known := position[cause.Object]; !known {
			position[cause.Object], linked = len(linked), append(linked, cause)
		} else if compareCauses(cause, linked[i]) < 0 {
			linked[i] = cause
		}
	}
	return linked
}

// factLimit keeps a chain short. The summary carries the full message.
const factLimit = 240

// sawAll reports whether the snapshot has every object of a kind, so that one which it lacks does not exist.
func (w *walk) sawAll(kind string) bool { return w.cluster.Coverage(kind) == snapshot.Complete }

// updating reports whether the control plane is between two releases.
func (w *walk) updating() bool {
	version := w.cluster.Version()
	if len(w.asked.Steps) > 0 || version == nil {
		return len(w.asked.Steps) > 0
	}
	newest, completed := platform.Newest(version)
	return !completed || !platform.SameRelease(newest, w.target)
}

// firstOf gives the first explanation that finds anything.
func firstOf(explanations ...func() []Cause) []Cause {
	for _, explanation := range explanations {
		if causes := explanation(); len(causes) > 0 {
			return causes
		}
	}
	return nil
}
