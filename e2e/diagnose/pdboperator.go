package diagnose

import (
	"maps"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// pdbOperator is the operator that opens and closes a PDB. Storage and database operators hold theirs at 0 while they move
// data or a leader, and then open them.
type pdbOperator struct {
	// object is the operator's own, or zero if nothing names it.
	object snapshot.Ref
	// hint says what shows that an operator manages the PDB. It is "" if a person does.
	hint string
}

func (k pdbOperator) exists() bool { return k.hint != "" }

// operatorOfPDB finds the operator that manages a PDB. The pod is one that the PDB covers, or nil if none was captured.
func (w *walk) operatorOfPDB(pdb *policyv1.PodDisruptionBudget, pod *corev1.Pod) pdbOperator {
	if len(pdb.OwnerReferences) > 0 {
		owner := ownerRef(pdb, pdb.OwnerReferences[0])
		return pdbOperator{owner, owner.String() + " owns it"}
	}
	if pod != nil {
		if operand, owned := w.owningOperand(pod); owned {
			return pdbOperator{operand, operand.String() + " runs its pods"}
		}
	}
	if pdb.Spec.Selector == nil {
		return pdbOperator{}
	}
	for _, key := range slices.Sorted(maps.Keys(pdb.Spec.Selector.MatchLabels)) {
		value := pdb.Spec.Selector.MatchLabels[key]
		if strings.HasSuffix(key, "/node") || snapshot.Get[*corev1.Node](w.cluster, "", value) != nil {
			return pdbOperator{hint: "it selects the pods of one node, as an operator's does"}
		}
		if pod != nil && w.labelledAtRunTime(pod, key) {
			return pdbOperator{hint: "it selects by the label " + key + ", which an operator moves between running pods"}
		}
	}
	return pdbOperator{}
}

func ownerRef(owned snapshot.Object, owner metav1.OwnerReference) snapshot.Ref {
	return snapshot.Ref{Kind: owner.Kind, Namespace: owned.GetNamespace(), Name: owner.Name}
}

// owningOperand gives the operator's own object that runs a pod, directly or through a workload.
func (w *walk) owningOperand(pod *corev1.Pod) (operand snapshot.Ref, owned bool) {
	operand = w.cluster.WorkloadOf(pod)
	if workload := w.cluster.Find(operand); workloadKind(operand.Kind) != "" && workload != nil && len(workload.GetOwnerReferences()) > 0 {
		operand = ownerRef(workload, workload.GetOwnerReferences()[0])
	}
	// These only keep pods running.
	plain := []string{
		"Pod", "Deployment", "ReplicaSet", "StatefulSet", "DaemonSet", "Job", "ReplicationController",
		"Rollout", "ClusterServiceVersion", "ClusterVersion",
	}
	return operand, !slices.Contains(plain, operand.Kind)
}

// labelledAtRunTime reports a label that a pod got neither from its template nor from its controller, such as a leader's.
func (w *walk) labelledAtRunTime(pod *corev1.Pod, key string) bool {
	rollout, known := platform.RolloutOf(w.cluster.Find(w.cluster.WorkloadOf(pod)))
	byController := []string{
		appsv1.DefaultDeploymentUniqueLabelKey, appsv1.ControllerRevisionHashLabelKey, appsv1.StatefulSetPodNameLabel, appsv1.PodIndexLabel,
	}
	return known && rollout.Done() && !labels.Set(rollout.Template.Labels).Has(key) && !slices.Contains(byController, key)
}

// pdbRemedy never loosens an operator's PDB, which is what keeps its last copy of the data up.
func pdbRemedy(pdb *policyv1.PodDisruptionBudget, k pdbOperator) string {
	const leave = "; leave the PDB and the pod as they are, since they may guard the only copy of some data"
	switch {
	case k.object.Kind == vmKind:
		return "find out from the events of " + k.object.String() + " why it does not migrate; the VM would die with its pod"
	case k.object != snapshot.Ref{}:
		return "read the status of " + k.object.String() + " and its operator's log to learn why the PDB allows no disruption, " +
			"and give it another instance or use its own maintenance setting" + leave
	case k.exists():
		return "read the log of the operator that manages the PDB, to learn why it allows no disruption" + leave
	case platform.OwnsNamespace(pdb.Namespace):
		return "bring up another of its pods, on another node; the PDB is the platform's own, and keeps the component available"
	}
	return "add a replica, or relax the PDB; as a last resort delete the pod, which interrupts it and loses any data that it has not stored"
}

// operatorManagedPDB explains a closed PDB that an operator manages. It is never proven, since the operator may open it at any moment.
func (w *walk) operatorManagedPDB(pdb *policyv1.PodDisruptionBudget, k pdbOperator, pod *corev1.Pod, since time.Time) []Cause {
	ref := snapshot.RefTo(pdb)
	if causes := w.unwellSiblings(pdb, pod, since); len(causes) > 0 {
		return w.through(ref, "allows no disruption while another pod of its operator is unhealthy; "+k.hint, causes)
	}
	cause := found(rulePDB, w.byClock(since, platform.DrainDeadline), ref,
		"the PDB allows no disruption, so pod %s cannot be evicted now; %s", pod.Name, k.hint).fix("%s", pdbRemedy(pdb, k))
	if namesake := snapshot.Get[*corev1.Pod](w.cluster, pdb.Namespace, pdb.Name); namesake != nil &&
		!platform.Selects(pdb.Spec.Selector, namesake.Labels) {
		cause.Summary += "; it is named after a pod that it does not select, so its operator may have left it behind"
	}
	if operand, held := w.cluster.Find(k.object).(*unstructured.Unstructured); held {
		cause = cause.quote("that reports", w.health.Of(operand).Message)
	}
	if k.object != (snapshot.Ref{}) {
		cause = cause.withCommands(getCommand(k.object))
	}
	return cause.list()
}

// unwellSiblings explains the pods on other nodes that do the same work for the same operator as one that may not leave.
func (w *walk) unwellSiblings(pdb *policyv1.PodDisruptionBudget, held *corev1.Pod, since time.Time) (causes []Cause) {
	// An operator may take a few minutes to open its PDB, whatever else is wrong.
	patience := w.byClock(since, platform.ProgressDeadline)
	for _, other := range snapshot.In[*corev1.Pod](w.cluster, held.Namespace) {
		if platform.PodServing(other) || platform.PodFinished(other) || !w.siblings(pdb, held, other) {
			continue
		}
		draining := snapshot.Ref{Kind: "Node", Name: held.Spec.NodeName}
		if other.Spec.NodeName == draining.Name || (platform.Unschedulable(other) && slices.Contains(w.place(other).awaited, draining)) {
			continue
		}
		for _, cause := range withoutSuspects(w.explain(snapshot.RefTo(other))) {
			causes = append(causes, cause.graded(patience))
		}
	}
	return causes
}

func (w *walk) siblings(pdb *policyv1.PodDisruptionBudget, a, b *corev1.Pod) bool {
	ofA, _ := w.owningOperand(a)
	ofB, _ := w.owningOperand(b)
	// An operator that owns no PDB may have an object of its own for each node.
	sameOperator := ofA == ofB || (len(pdb.OwnerReferences) == 0 && ofA.Kind == ofB.Kind && workloadKind(ofA.Kind) == "")
	return sameOperator && len(a.Spec.Containers) > 0 && len(b.Spec.Containers) > 0 &&
		a.Spec.Containers[0].Name == b.Spec.Containers[0].Name
}
