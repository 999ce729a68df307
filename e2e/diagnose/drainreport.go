package diagnose

import (
	"regexp"
	"slices"
	"strings"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

var drainError = regexp.MustCompile(`error when (evicting pods?/?|waiting for pod) ?"([^"]+)"(?: (?:-n|in namespace) "([^"]+)")`)

// drainedCondition gives what the machine-config controller says of a node's drain. It is Unknown until the drain is over.
func (w *walk) drainedCondition(node string) platform.Condition {
	return platform.StandardCondition(w.nodeStatus(node), string(mcfgv1.MachineConfigNodeUpdateDrained))
}

// unseenDrain explains a draining node that a capture lacks, from its MachineConfigNode.
func (w *walk) unseenDrain(node snapshot.Ref) []Cause {
	drained := w.drainedCondition(node.Name)
	if drained.Status != string(corev1.ConditionUnknown) {
		return nil
	}
	// Drained is written anew at each attempt, so the cordon dates the drain.
	cordoned := platform.StandardCondition(w.nodeStatus(node.Name), string(mcfgv1.MachineConfigNodeUpdateCordoned))
	certainty := w.byClock(cordoned.Since, platform.DrainDeadline)
	if blockers := w.reportedBlockers(node, certainty); len(blockers) > 0 {
		return blockers
	}
	return w.unfinishedDrain(node, certainty, drained.Message).list()
}

// lastDrainError gives the last error of a node's drain, and where that is written.
func (w *walk) lastDrainError(node string) (message, source string) {
	if drained := w.drainedCondition(node); drained.Status == string(corev1.ConditionUnknown) && drainError.MatchString(drained.Message) {
		return drained.Message, "the node's MachineConfigNode"
	}
	for _, log := range w.cluster.Logs(platform.MachineConfigNamespace) {
		daemon := snapshot.Get[*corev1.Pod](w.cluster, log.Pod.Namespace, log.Pod.Name)
		local := daemon != nil && daemon.Spec.NodeName == node && strings.HasPrefix(daemon.Name, platform.MachineConfigDaemonName)
		for _, line := range log.Lines {
			if drainError.MatchString(line) && (local || strings.Contains(line, "node "+node+":")) {
				message = line
			}
		}
	}
	return message, "the drain's log"
}

// reportedBlockers follows the drain's own error. A must-gather has that and the PDBs, but not the customer's pods.
func (w *walk) reportedBlockers(node snapshot.Ref, certainty grade) []Cause {
	message, source := w.lastDrainError(node.Name)
	if causes := w.unseenVMs(node.Name); len(causes) > 0 {
		return causes
	}
	var causes []Cause
	for _, match := range drainError.FindAllStringSubmatch(message, -1) {
		pod := snapshot.Ref{Kind: "Pod", Namespace: match[3], Name: match[2]}
		if w.cluster.Find(pod) != nil || w.sawAll("Pod") {
			continue
		}
		closed := slices.DeleteFunc(slices.Clone(snapshot.In[*policyv1.PodDisruptionBudget](w.cluster, pod.Namespace)),
			func(pdb *policyv1.PodDisruptionBudget) bool {
				return pdb.Status.DisruptionsAllowed > 0 || pdb.Status.ExpectedPods == 0
			})
		cause := found(ruleDrainUnfinished, certainty, pod, "%s says that it cannot be evicted", source).
			fix("find the PDB that covers the pod, and ask its owner why it allows no disruption")
		if match[1] == "waiting for pod" {
			cause = found(ruleTerminating, certainty, pod, "%s says that it does not terminate", source).
				fix("%s", terminationRemedy(pod.Name))
		} else if len(closed) == 1 {
			cause = w.onlyClosedPDB(closed[0], certainty)
		}
		causes = append(causes, w.through(pod, "named in "+source, cause.withCollect(inspectCommand(pod.Namespace)).list())...)
	}
	return causes
}

func (w *walk) onlyClosedPDB(pdb *policyv1.PodDisruptionBudget, certainty grade) Cause {
	k := w.operatorOfPDB(pdb, nil)
	if causes := w.heldVM(k.object, time.Time{}); len(causes) > 0 {
		return causes[0]
	}
	summary := strings.TrimSuffix("it is the only PDB in the pod's namespace that allows no disruption; "+k.hint, "; ")
	return found(rulePDB, certainty, snapshot.RefTo(pdb), "%s", summary).fix("%s", pdbRemedy(pdb, k))
}
