package diagnose

import (
	configv1 "github.com/openshift/api/config/v1"
	machinev1beta1 "github.com/openshift/api/machine/v1beta1"
	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// unrelated gives the proven and overdue faults among the objects that no goal is about.
func (w *walk) unrelated() []Cause {
	var causes []Cause
	for _, object := range w.unjudgedObjects() {
		if ref := snapshot.RefTo(object); w.unconverged[ref] == "" {
			causes = append(causes, w.explain(ref)...)
		}
	}
	for _, machine := range snapshot.All[*machinev1beta1.Machine](w.cluster) {
		causes = append(causes, w.machine(machine)...)
	}
	own := func(object snapshot.Object, found []Cause) {
		causes = append(causes, w.through(snapshot.RefTo(object), "is not healthy", found)...)
	}
	for _, catalog := range snapshot.All[*olmv1alpha1.CatalogSource](w.cluster) {
		own(catalog, w.silentCatalog(catalog))
	}
	for _, node := range snapshot.All[*corev1.Node](w.cluster) {
		own(node, w.pressure(node))
		if !nodeDown(node) && !w.simulated {
			own(node, w.newerKubelet(node))
		}
	}
	if cv := w.cluster.Version(); cv != nil {
		own(cv, unmanaged(cv))
	}
	causes = withoutSuspects(causes)
	for i := range causes {
		causes[i].Blocking = false
	}
	return causes
}

func (w *walk) unjudgedObjects() []snapshot.Object {
	objects := w.cluster.Workloads()
	for _, job := range snapshot.All[*batchv1.Job](w.cluster) {
		if job.Status.Active > 0 {
			objects = append(objects, job)
		}
	}
	// Catalogs' pods and guard pods have no workload to speak for them.
	for _, pod := range snapshot.All[*corev1.Pod](w.cluster) {
		unwell := !platform.PodServing(pod) && !platform.PodFinished(pod)
		kind := w.cluster.WorkloadOf(pod).Kind
		if unwell && platform.OwnsNamespace(pod.Namespace) && workloadKind(kind) == "" && kind != "Job" {
			objects = append(objects, pod)
		}
	}
	objects = append(objects, objectsOf[*apiregistrationv1.APIService](w.cluster)...)
	objects = append(objects, objectsOf[*corev1.PersistentVolumeClaim](w.cluster)...)
	return append(objects, objectsOf[*corev1.Namespace](w.cluster)...)
}

func objectsOf[T snapshot.Object](cluster *snapshot.Snapshot) (objects []snapshot.Object) {
	for _, object := range snapshot.All[T](cluster) {
		objects = append(objects, object)
	}
	return objects
}

// pressure explains a node that is short of memory or process IDs. That stops no update, though the kubelet evicts pods.
func (w *walk) pressure(node *corev1.Node) []Cause {
	for _, name := range []string{"MemoryPressure", "PIDPressure"} {
		if condition := platform.NodeCondition(node, name); condition.True() {
			return found(ruleNodeImpaired, Overdue, snapshot.RefTo(node), "%s", condition).
				fix("move pods off the node, or give them limits").list()
		}
	}
	return nil
}

func unmanaged(cv *configv1.ClusterVersion) []Cause {
	for _, override := range cv.Spec.Overrides {
		if override.Unmanaged {
			return found(ruleGate, Proven, snapshot.RefTo(cv), "spec.overrides leaves %s %s unmanaged, which blocks every update",
				override.Kind, override.Name).fix("remove spec.overrides").list()
		}
	}
	return nil
}
