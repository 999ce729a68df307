package minimize

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

const notCaptured = "the capture does not hold it"

func (d *draft) budget() {
	budget, captured := d.Capture.Find(d.cause.Object).(*policyv1.PodDisruptionBudget)
	if !captured || budget.Spec.Selector == nil {
		d.obstacle = notCaptured
		return
	}
	d.root = d.renamed(d.cause.Object)
	running := false
	for _, w := range d.coveredBy(budget) {
		s := d.standInFor(w)
		if !d.leftToPlatform(budget.Namespace) && d.needs(s.name.String()) {
			s.selectors = []*metav1.LabelSelector{budget.Spec.Selector}
			d.create(s)
			running = true
		}
	}
	d.addBudget(budget, "The cause: a PDB that lets none of its pods be evicted.", running)
	if len(budget.OwnerReferences) > 0 {
		d.remarks = append(d.remarks, "In the capture an operator owns the PDB, and may relax it. Here nothing does.")
	}
}

func (d *draft) overlappingBudgets() {
	w := d.chainWorkload()
	if w == nil {
		d.obstacle = "the capture does not hold the pod that the PDBs cover"
		return
	}
	d.root = d.renamed(d.cause.Object)
	s := d.standInFor(w)
	running := !d.leftToPlatform(w.ref.Namespace)
	for _, budget := range d.budgetsOver(w) {
		s.selectors = append(s.selectors, budget.Spec.Selector)
		if ref := snapshot.RefTo(budget); ref == d.cause.Object {
			d.addBudget(budget, "The cause: one of the PDBs over the same pods. The eviction API refuses a pod that has two.", running)
		} else if d.needs(d.renamed(ref).String()) {
			d.addBudget(budget, "", running)
		}
	}
	if running {
		d.create(s)
	}
}

func (d *draft) budgetsOver(w *workload) []*policyv1.PodDisruptionBudget {
	budgets := slices.Clone(snapshot.In[*policyv1.PodDisruptionBudget](d.Capture, w.ref.Namespace))
	return slices.DeleteFunc(budgets, func(budget *policyv1.PodDisruptionBudget) bool {
		return budget.Spec.Selector == nil || !platform.Selects(budget.Spec.Selector, w.template.Labels)
	})
}

// coveredBy gives the workloads of a PDB's pods. It makes one up if need be: a must-gather has every PDB, and only the platform's pods.
func (d *draft) coveredBy(budget *policyv1.PodDisruptionBudget) (covered []*workload) {
	selector := budget.Spec.Selector
	byRef := map[snapshot.Ref]*workload{}
	for _, pod := range snapshot.In[*corev1.Pod](d.Capture, budget.Namespace) {
		if platform.PodFinished(pod) || pod.DeletionTimestamp != nil || !platform.Selects(selector, pod.Labels) {
			continue
		}
		// The pods tell more than the template: an operator may label only one of them, such as a database's primary.
		ref := d.Capture.WorkloadOf(pod)
		if byRef[ref] == nil {
			byRef[ref] = &workload{ref: ref, template: corev1.PodTemplateSpec{ObjectMeta: pod.ObjectMeta}}
			covered = append(covered, byRef[ref])
		}
		byRef[ref].replicas++
	}
	for _, object := range d.Capture.Workloads() {
		ref := snapshot.RefTo(object)
		if ref.Namespace != budget.Namespace || byRef[ref] != nil {
			continue
		}
		if w := d.workload(ref); w.replicas > 0 && platform.Selects(selector, w.template.Labels) {
			covered = append(covered, w)
		}
	}
	if len(covered) > 0 {
		return covered
	}
	return []*workload{{
		ref:      snapshot.Ref{Kind: deploymentKind, Namespace: budget.Namespace, Name: budget.Name},
		template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: satisfying(selector)}},
		replicas: max(budget.Status.ExpectedPods, 1),
	}}
}

// addBudget waits until the PDB has counted its pods, if the draft has any.
func (d *draft) addBudget(captured *policyv1.PodDisruptionBudget, comment string, hasPods bool) {
	budget := &policyv1.PodDisruptionBudget{
		TypeMeta:   typeOf(policyv1.SchemeGroupVersion, "PodDisruptionBudget"),
		ObjectMeta: d.meta(snapshot.RefTo(captured)),
		Spec:       captured.Spec,
	}
	budget.Spec.Selector = d.names.selector(captured.Spec.Selector)
	if !d.from().AtLeast(4, 8) {
		budget.APIVersion = "policy/v1beta1"
	}
	d.apply(restricting, comment, budget)
	if hasPods {
		d.wait(restricting, objectsOf(budget), "self.status.currentHealthy > 0")
	}
}

// heldPod makes a pod without a controller, so that the root keeps its name.
func (d *draft) heldPod() {
	captured, known := d.Capture.Find(d.cause.Object).(*corev1.Pod)
	if !known || len(captured.Finalizers) == 0 {
		d.obstacle = "no finalizer holds the pod, so " + onAMachine
		return
	}
	pod := &corev1.Pod{TypeMeta: typeOf(corev1.SchemeGroupVersion, "Pod"), ObjectMeta: d.meta(d.cause.Object), Spec: d.idlePod()}
	for _, finalizer := range captured.Finalizers {
		pod.Finalizers = append(pod.Finalizers, d.names.key(finalizer))
	}
	d.root = snapshot.RefTo(pod)
	if d.usesPlatform {
		d.guard(pod)
	}
	objects := objectsOf(pod)
	d.apply(starting, "The cause: a pod with a finalizer that nothing removes, so that its eviction never ends.", pod)
	d.wait(starting, objects, "self.status.phase == 'Running'")
	objects.AllowNone = true
	d.patch(teardown, "Remove the finalizer, so that the pod can be deleted.", scenario.Patch{Objects: objects}, `{"metadata":{"finalizers":[]}}`)
}
