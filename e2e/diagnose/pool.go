package diagnose

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/internal/lookup"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

var reportingNode = regexp.MustCompile(`Node (\S+) is reporting: "((?:[^"\\]|\\.)*)"`)

// pools explains the chosen pools.
func (w *walk) pools(chosen func(*mcfgv1.MachineConfigPool) bool) []Cause {
	var causes []Cause
	for _, pool := range snapshot.All[*mcfgv1.MachineConfigPool](w.cluster) {
		if chosen(pool) {
			causes = append(causes, w.explain(snapshot.RefTo(pool))...)
		}
	}
	return causes
}

// poolBroken reports a pool that is degraded, or whose image could not be built.
func poolBroken(pool *mcfgv1.MachineConfigPool) bool {
	_, stopped := stoppedBuild(pool)
	return stopped || pool.Status.DegradedMachineCount > 0 || platform.PoolCondition(pool, "Degraded").True()
}

// requiredPools explains the pools that hold the machine-config operator: those that an update requires, and any that is broken.
func (w *walk) requiredPools(operator *configv1.ClusterOperator) []Cause {
	message := platform.OperatorCondition(operator, "Degraded").Message
	return w.pools(func(pool *mcfgv1.MachineConfigPool) bool {
		return platform.RequiredForUpgrade(pool) || poolBroken(pool) || strings.Contains(message, "pool "+pool.Name+" ")
	})
}

func (w *walk) pool(pool *mcfgv1.MachineConfigPool) []Cause {
	ref := snapshot.RefTo(pool)
	if w.unconverged[ref] == "" {
		return nil
	}
	if causes := w.refusedGenerators(pool); len(causes) > 0 {
		return causes
	}
	if render := platform.PoolCondition(pool, "RenderDegraded"); render.True() {
		return w.renderFailure(pool, render).list()
	}
	causes, lastChange := w.poolNodes(pool)
	if failure, stopped := stoppedBuild(pool); stopped {
		return append(causes, w.failedBuild(pool, failure))
	}
	if pool.Status.MachineCount < lookup.FewestNodes(w.cluster, pool.Name) {
		return append(causes, found(ruleNodeLost, w.byClock(w.faultSince(time.Time{}), rebootGrace), ref, "it %s", w.unconverged[ref]).
			fix("restore the node, since etcd cannot lose another member"))
	}
	rendered := pool.Spec.Configuration.Name != pool.Status.Configuration.Name || pool.Status.UpdatedMachineCount < pool.Status.MachineCount
	if pool.Spec.Paused && (rendered || w.updating()) {
		return append(causes, w.pausedPool(pool, rendered))
	}
	if len(causes) > 0 || (!rendered && w.updating() && !poolBroken(pool)) {
		return causes // or its config is rendered when machine-config's turn comes
	}
	return firstOf(
		func() []Cause { return w.namespace(platform.MachineConfigNamespace) },
		func() []Cause { return w.unfinishedPool(pool, lastChange).list() },
	)
}

// poolNodes explains the nodes that a pool waits for, and gives when one of them last went down or came back.
func (w *walk) poolNodes(pool *mcfgv1.MachineConfigPool) (causes []Cause, lastChange time.Time) {
	pools := snapshot.All[*mcfgv1.MachineConfigPool](w.cluster)
	// To keep etcd's quorum, the masters and the arbiter each wait while one of the others is unavailable.
	holdsEtcd := pool.Name == platform.Master || pool.Name == platform.Arbiter
	for _, node := range snapshot.All[*corev1.Node](w.cluster) {
		if platform.PoolOf(node, pools) != pool && (!holdsEtcd || !platform.IsEtcdMember(node)) {
			continue
		}
		lastChange = latest(lastChange, platform.NodeCondition(node, "Ready").Since)
		if platform.Unavailable(node) {
			causes = append(causes, w.explain(snapshot.RefTo(node))...)
		}
	}
	if w.sawAll("Node") {
		return causes, lastChange
	}
	degraded := platform.PoolCondition(pool, "NodeDegraded")
	for _, match := range reportingNode.FindAllStringSubmatch(degraded.Message, -1) {
		if node := (snapshot.Ref{Kind: "Node", Name: match[1]}); degraded.True() && w.cluster.Find(node) == nil {
			causes = append(causes, w.degradedNode(node, strings.ReplaceAll(match[2], `\"`, `"`), degraded.Since).
				withCollect(getCommand(node)))
		}
	}
	return append(causes, w.unseenUpdates(pool)...), lastChange
}

// stoppedBuild gives the condition that says that a pool's on-cluster image build has ended without an image.
func stoppedBuild(pool *mcfgv1.MachineConfigPool) (platform.Condition, bool) {
	for _, name := range []string{"ImageBuildDegraded", "BuildFailed", "BuildInterrupted"} {
		if condition := platform.PoolCondition(pool, name); condition.True() {
			return condition, true
		}
	}
	// An interrupted build does not degrade its pool.
	updating := platform.PoolCondition(pool, "Updating")
	return updating, updating.False() && strings.Contains(updating.Message, "stopped due to OS image build")
}

// failedBuild goes by the clock, since a build for a newer config may be about to begin.
func (w *walk) failedBuild(pool *mcfgv1.MachineConfigPool, failure platform.Condition) Cause {
	return found(ruleImageBuild, w.byClock(w.faultSince(failure.Since), platform.ProgressDeadline), snapshot.RefTo(pool), "%s", failure).
		fix("read the build pod's log, and correct the MachineOSConfig or annotate it with machineconfiguration.openshift.io/rebuild").
		withCommands(oc("", "get", "machineosbuilds.machineconfiguration.openshift.io"))
}

// halted reports a pool that has nodes to update, and is updating none.
func (w *walk) halted(pool *mcfgv1.MachineConfigPool) bool {
	pools := snapshot.All[*mcfgv1.MachineConfigPool](w.cluster)
	return pool.Status.UpdatedMachineCount < pool.Status.MachineCount &&
		!slices.ContainsFunc(snapshot.All[*corev1.Node](w.cluster), func(node *corev1.Node) bool {
			return platform.ConfigOf(node).Updating() && platform.PoolOf(node, pools) == pool
		})
}

func (w *walk) unfinishedPool(pool *mcfgv1.MachineConfigPool, lastChange time.Time) Cause {
	ref := snapshot.RefTo(pool)
	cause := found(rulePoolUnfinished, Suspect, ref, "%s", w.unconverged[ref]).fix("read the machine-config controller's log").
		withCommands(oc(platform.MachineConfigNamespace, "logs", "deployment/"+platform.MachineConfigControllerApp))
	degraded := platform.PoolCondition(pool, "Degraded")
	if degraded.True() || platform.PoolCondition(pool, "NodeDegraded").True() || pool.Status.DegradedMachineCount > 0 {
		var since time.Time
		if degraded.True() {
			since = degraded.Since
		}
		return cause.graded(w.byClock(w.faultSince(since), platform.DegradedOperator))
	}
	if !w.cluster.Coverage("Node").Seen() {
		// A large pool updates for many hours, and only its nodes show whether it moves.
		return cause.withCollect(oc("", "get", "nodes", "-o", "yaml"))
	}
	if updating := platform.PoolCondition(pool, "Updating"); updating.True() {
		return cause.graded(w.byClock(latest(lastChange, updating.Since), platform.DrainDeadline))
	}
	return cause
}

func (w *walk) pausedPool(pool *mcfgv1.MachineConfigPool, rendered bool) Cause {
	by := ""
	for _, entry := range pool.ManagedFields {
		if entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:paused"`)) {
			by = " by " + entry.Manager
		}
	}
	// The control plane goes on without a paused pool of workers, and pausing for that time is common.
	cause := found(rulePaused, Suspect, snapshot.RefTo(pool), "the pool is paused%s, so its nodes will not update", by)
	required := platform.RequiredForUpgrade(pool)
	if required {
		cause.Summary += ", and no update can finish without them"
	}
	if rendered && (required || (!w.updating() && !w.justCompleted())) {
		cause.Certainty = Proven
	}
	return cause.fix("set spec.paused to false")
}

// justCompleted reports that whoever paused a pool for the length of an update has had no time to unpause it.
// A must-gather or a dump is often dated by that very completion, so it is given no such time.
func (w *walk) justCompleted() bool {
	cv := w.cluster.Version()
	if cv == nil || len(cv.Status.History) == 0 || !w.sawAll("MachineConfigPool") {
		return false
	}
	completed := cv.Status.History[0].CompletionTime
	return completed != nil && !w.past(completed.Time, time.Minute)
}
