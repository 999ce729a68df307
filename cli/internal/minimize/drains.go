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

func (d *draft) pdb() {
	pdb, captured := d.Capture.Find(d.cause.Object).(*policyv1.PodDisruptionBudget)
	if !captured || pdb.Spec.Selector == nil {
		d.obstacle = notCaptured
		return
	}
	d.root = d.renamed(d.cause.Object)
	running := false
	for _, w := range d.coveredBy(pdb) {
		s := d.placeholderFor(w)
		if !d.leftToPlatform(pdb.Namespace) && d.needs(s.name.String()) {
			s.selectors = []*metav1.LabelSelector{pdb.Spec.Selector}
			d.create(s)
			running = true
		}
	}
	d.addPDB(pdb, "The cause: a PDB that lets none of its pods be evicted.", running)
	if len(pdb.OwnerReferences) > 0 {
		d.remarks = append(d.remarks, "In the capture an operator owns the PDB, and may relax it. Here nothing does.")
	}
}

func (d *draft) overlappingPDBs() {
	w := d.chainWorkload()
	if w == nil {
		d.obstacle = "the capture does not hold the pod that the PDBs cover"
		return
	}
	d.root = d.renamed(d.cause.Object)
	s := d.placeholderFor(w)
	running := !d.leftToPlatform(w.ref.Namespace)
	for _, pdb := range d.pdbsOver(w) {
		s.selectors = append(s.selectors, pdb.Spec.Selector)
		if ref := snapshot.RefTo(pdb); ref == d.cause.Object {
			d.addPDB(pdb, "The cause: one of the PDBs over the same pods. The eviction API refuses a pod that has two.", running)
		} else if d.needs(d.renamed(ref).String()) {
			d.addPDB(pdb, "", running)
		}
	}
	if running {
		d.create(s)
	}
}

func (d *draft) pdbsOver(w *workload) []*policyv1.PodDisruptionBudget {
	pdbs := slices.Clone(snapshot.In[*policyv1.PodDisruptionBudget](d.Capture, w.ref.Namespace))
	return slices.DeleteFunc(pdbs, func(pdb *policyv1.PodDisruptionBudget) bool {
		return pdb.Spec.Selector == nil || !platform.Selects(pdb.Spec.Selector, w.template.Labels)
	})
}

// coveredBy gives the workloads of a PDB's pods. It makes one up if need be: a must-gather has every PDB, and only the platform's pods.
func (d *draft) coveredBy(pdb *policyv1.PodDisruptionBudget) (covered []*workload) {
	selector := pdb.Spec.Selector
	byRef := map[snapshot.Ref]*workload{}
	for _, pod := range snapshot.In[*corev1.Pod](d.Capture, pdb.Namespace) {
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
		if ref.Namespace != pdb.Namespace || byRef[ref] != nil {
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
		ref:      snapshot.Ref{Kind: deploymentKind, Namespace: pdb.Namespace, Name: pdb.Name},
		template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: satisfying(selector)}},
		replicas: max(pdb.Status.ExpectedPods, 1),
	}}
}

// addPDB waits until the PDB has counted its pods, if the draft has any.
func (d *draft) addPDB(captured *policyv1.PodDisruptionBudget, comment string, hasPods bool) {
	pdb := &policyv1.PodDisruptionBudget{
		TypeMeta:   typeOf(policyv1.SchemeGroupVersion, "PodDisruptionBudget"),
		ObjectMeta: d.meta(snapshot.RefTo(captured)),
		Spec:       captured.Spec,
	}
	pdb.Spec.Selector = d.names.selector(captured.Spec.Selector)
	if !d.from().AtLeast(4, 8) {
		pdb.APIVersion = "policy/v1beta1"
	}
	d.apply(restricting, comment, pdb)
	if hasPods {
		d.wait(restricting, objectsOf(pdb), "self.status.currentHealthy > 0")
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
		d.assertAbsent(pod)
	}
	objects := objectsOf(pod)
	d.apply(starting, "The cause: a pod with a finalizer that nothing removes, so that its eviction never ends.", pod)
	d.wait(starting, objects, "self.status.phase == 'Running'")
	objects.AllowNone = true
	d.patch(teardown, "Remove the finalizer, so that the pod can be deleted.", scenario.Patch{Objects: objects},
		`{"metadata":{"finalizers":[]}}`)
}
