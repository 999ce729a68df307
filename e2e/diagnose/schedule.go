package diagnose

import (
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/internal/lookup"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// placement says how each node stands to a pod that the scheduler has turned down.
type placement struct {
	// constraints are in the order first met, and ruledOut gives the nodes that each one excludes.
	constraints []string
	ruledOut    map[string][]string
	// open is true if some node is excluded only by what may pass, or by nothing that we can see.
	open bool
	// awaited are the nodes that could take the pod, but are down or cordoned.
	awaited []snapshot.Ref
	// cameBack is when the last of the nodes that could take the pod became ready.
	cameBack time.Time
}

func (w *walk) place(pod *corev1.Pod) placement {
	p := placement{ruledOut: map[string][]string{}}
	for _, node := range snapshot.All[*corev1.Node](w.cluster) {
		constraint, lasting := w.lastingConstraint(pod, node), true
		if constraint == "" {
			var waitsForNode bool
			constraint, lasting, waitsForNode = w.presentConstraint(pod, node)
			if waitsForNode {
				p.awaited = append(p.awaited, snapshot.RefTo(node))
			}
			if ready := platform.NodeCondition(node, "Ready"); ready.True() && (constraint == "" || waitsForNode) {
				p.cameBack = latest(p.cameBack, ready.Since)
			}
		}
		p.open = p.open || !lasting
		if constraint != "" {
			if p.ruledOut[constraint] == nil {
				p.constraints = append(p.constraints, constraint)
			}
			p.ruledOut[constraint] = append(p.ruledOut[constraint], node.Name)
		}
	}
	return p
}

func (w *walk) unschedulable(pod *corev1.Pod) Cause {
	p, scheduled := w.place(pod), platform.PodCondition(pod, "PodScheduled")
	var parts []string
	for _, constraint := range p.constraints {
		parts = append(parts, fmt.Sprintf("%s rules out %s", constraint, listFirst(p.ruledOut[constraint], 4)))
	}
	parts = append(parts, "the scheduler says: "+scheduled.Message)
	mayGrow := w.nodeMayJoin(pod) || (w.machinesUnseen() && !needsControlPlane(pod))
	proven := len(p.constraints) > 0 && !p.open && !mayGrow && w.sawEveryNode(scheduled.Message) && w.stillWanted(pod)
	grace := platform.ProgressDeadline
	if w.nodeArriving() {
		grace = rebootGrace
	}
	remedy := "change the workload's placement, or give a node the label, the room or the missing taint that the pod needs"
	if needsControlPlane(pod) && w.cluster.Hosted() {
		remedy = w.placementRemedy(pod)
	}
	if w.surgeIsHeld(pod) {
		remedy = noSurgeRemedy + "; or add a node that the extra pod fits"
	}
	// The time that the pod spent waiting for a node to reboot does not count against it.
	since := latest(scheduled.Since, p.cameBack)
	cause := found(ruleUnschedulable, w.provenOr(proven, since, grace), w.cluster.WorkloadOf(pod),
		"pod %s fits no node: %s", pod.Name, strings.Join(parts, "; ")).
		fix("%s", remedy).withCommands(oc("", "get", "nodes", "--show-labels"))
	if !mayGrow {
		cause = cause.repeating(scheduled.Message)
	}
	if !w.cluster.Coverage("Node").Seen() {
		return cause.withCollect(oc("", "get", "nodes", "-o", "yaml"))
	}
	return cause
}

const noSurgeRemedy = "set the rolling update's maxSurge to 0 and its maxUnavailable to 1, through its operator if it has one, " +
	"so that an old pod goes first"

// surgeIsHeld reports a rollout's extra pod that would fit a node, if the old pod there could go first.
func (w *walk) surgeIsHeld(pod *corev1.Pod) bool {
	var surges bool
	switch workload := w.cluster.Find(w.cluster.WorkloadOf(pod)).(type) {
	case *appsv1.Deployment:
		surges = keepsOldPods(workload)
	case *appsv1.DaemonSet:
		surges = refusedSurge(workload, int(workload.Status.DesiredNumberScheduled)) != ""
	}
	return surges && slices.ContainsFunc(w.peersOf(pod).healthyOtherRevision, func(old *corev1.Pod) bool {
		node := snapshot.Get[*corev1.Node](w.cluster, "", old.Spec.NodeName)
		if node == nil {
			return strings.Contains(platform.PodCondition(pod, "PodScheduled").Message, "anti-affinity")
		}
		return w.lastingConstraint(pod, node) == ""
	})
}

// sawEveryNode checks a capture's nodes against the count in the scheduler's message.
func (w *walk) sawEveryNode(message string) bool {
	return w.sawAll("Node") || strings.HasPrefix(message, fmt.Sprintf("0/%d nodes", len(snapshot.All[*corev1.Node](w.cluster))))
}

// stillWanted is false for a pod from a template that its Deployment has since replaced.
func (w *walk) stillWanted(pod *corev1.Pod) bool {
	deployment, _ := w.cluster.Find(w.cluster.WorkloadOf(pod)).(*appsv1.Deployment)
	if deployment == nil {
		return true
	}
	set := snapshot.Get[*appsv1.ReplicaSet](w.cluster, pod.Namespace,
		deployment.Name+"-"+pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey])
	return deployment.Status.ObservedGeneration >= deployment.Generation &&
		(set == nil || set.Annotations[revisionAnnotation] == deployment.Annotations[revisionAnnotation])
}

// nodeMayJoin reports whether a node that fits is coming, or may be added for the pod. Nothing scales the control plane.
func (w *walk) nodeMayJoin(pod *corev1.Pod) bool {
	if w.cluster.Hosted() {
		// A hosted cluster's autoscaler runs outside it, where we cannot see it. Whatever labels one worker as a master labels the next.
		return !needsControlPlane(pod) || slices.ContainsFunc(snapshot.All[*corev1.Node](w.cluster), func(node *corev1.Node) bool {
			_, works := node.Labels[platform.WorkerLabel]
			return works && platform.IsMaster(node)
		})
	}
	return w.nodeArriving() || (lookup.Autoscaled(w.cluster) && !needsControlPlane(pod))
}

func needsControlPlane(pod *corev1.Pod) bool {
	isRole := func(key string) bool { return key == platform.MasterLabel || key == platform.ControlPlaneLabel }
	for key := range pod.Spec.NodeSelector {
		if isRole(key) {
			return true
		}
	}
	terms := requiredTerms(pod)
	return len(terms) > 0 && !slices.ContainsFunc(terms, func(term corev1.NodeSelectorTerm) bool {
		return !slices.ContainsFunc(term.MatchExpressions, func(r corev1.NodeSelectorRequirement) bool {
			return isRole(r.Key) && (r.Operator == corev1.NodeSelectorOpExists || r.Operator == corev1.NodeSelectorOpIn)
		})
	})
}
