package diagnose

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// fenced gives the cluster two masters, each with a guard pod under etcd's PDB, and then makes the changes.
func fenced(changes ...func(cluster)) func(cluster) {
	return func(c cluster) {
		sample.Get[*configv1.Infrastructure](c, "cluster").Status.ControlPlaneTopology = configv1.DualReplicaTopologyMode
		c.AddNode("master-1", sample.Version)
		resize(c.Pool("master"), 2)
		guard(c, 1, "master-0", "master-1")
		for _, change := range changes {
			change(c)
		}
	}
}

// arbitrated is the same with an arbiter.
func arbitrated(changes ...func(cluster)) func(cluster) {
	addArbiter := func(c cluster) {
		sample.Get[*configv1.Infrastructure](c, "cluster").Status.ControlPlaneTopology = configv1.HighlyAvailableArbiterMode
		addPool(c, "arbiter").Labels[platform.RequiredForUpgradeLabel] = ""
		guard(c, 2, "master-0", "master-1", "arbiter-0")
	}
	return fenced(append([]func(cluster){addArbiter}, changes...)...)
}

// addPool adds a finished pool, and its one node.
func addPool(c cluster, name string) *mcfgv1.MachineConfigPool {
	pool, config := c.Pool("worker").DeepCopy(), sample.Get[*mcfgv1.MachineConfig](c, "rendered-worker-1").DeepCopy()
	pool.Name, config.Name = name, "rendered-"+name+"-1"
	pool.Spec.NodeSelector.MatchLabels = map[string]string{platform.RolePrefix + name: ""}
	pool.Spec.Configuration.Name, pool.Status.Configuration.Name = config.Name, config.Name
	resize(pool, 1)
	c.Add(pool, config)
	c.AddNode(name+"-0", sample.Version)
	return pool
}

func resize(pool *mcfgv1.MachineConfigPool, nodes int32) {
	pool.Status.MachineCount, pool.Status.UpdatedMachineCount, pool.Status.ReadyMachineCount = nodes, nodes, nodes
}

func guard(c cluster, needed int32, nodes ...string) {
	for _, node := range nodes {
		c.AddPod("openshift-etcd", "etcd-guard-"+node, node).Labels["app"] = "guard"
	}
	c.AddPDB("openshift-etcd", "etcd-guard-pdb", "guard", needed, int32(len(nodes)), int32(len(nodes)))
}

// lacksGuard has a node come back from its reboot, before its guard pod is made again.
func lacksGuard(node string) func(cluster) {
	return func(c cluster) {
		c.Node(node).Status.Conditions[0].LastTransitionTime = sample.Ago(time.Minute)
		delete(c, snapshot.Ref{Kind: "Pod", Namespace: "openshift-etcd", Name: "etcd-guard-" + node})
		left := int32(len(snapshot.In[*corev1.Pod](c.Snapshot(), "openshift-etcd")))
		c.AddPDB("openshift-etcd", "etcd-guard-pdb", "guard", left, left, left)
	}
}

func setPool(pool *mcfgv1.MachineConfigPool, name string, status corev1.ConditionStatus, message string, age time.Duration) {
	pool.Status.Conditions = append(pool.Status.Conditions, mcfgv1.MachineConfigPoolCondition{
		Type: mcfgv1.MachineConfigPoolConditionType(name), Status: status, Message: message, LastTransitionTime: sample.Ago(age),
	})
}

// rendered gives a pool a new config, which no node has begun to apply for two hours.
func rendered(name string) func(cluster) {
	return func(c cluster) {
		pool := c.Pool(name)
		pool.Spec.Configuration.Name, pool.Status.UpdatedMachineCount = "rendered-"+name+"-2", 0
		setPool(pool, "Updating", "True", "", 2*time.Hour)
	}
}

func pausing(name string) func(cluster) { return func(c cluster) { c.Pool(name).Spec.Paused = true } }
func drainOf(name string) func(cluster) { return func(c cluster) { c.Drain(name, time.Minute) } }
func downed(name string) func(cluster)  { return func(c cluster) { c.Down(name, time.Hour) } }
func awaitingMachineConfig(c cluster)   { c.BeginUpdate("machine-config") }

func twoNodeMechanisms() map[string]mechanism {
	const guardPDB, arbiter = "PodDisruptionBudget/openshift-etcd/etcd-guard-pdb", "MachineConfigPool/arbiter"
	return map[string]mechanism{
		"paused arbiter": {arbitrated(awaitingMachineConfig, rendered("arbiter"), pausing("arbiter")), rulePaused, Proven, arbiter},
		"paused pool of any name that is required": {func(c cluster) {
			addPool(c, "infra").Labels[platform.RequiredForUpgradeLabel] = ""
			awaitingMachineConfig(c)
			rendered("infra")(c)
			pausing("infra")(c)
		}, rulePaused, Proven, "MachineConfigPool/infra"},
		"arbiter waits for slow masters": {
			arbitrated(awaitingMachineConfig, rendered("arbiter"), drainOf("master-1")), ruleDrainUnfinished, Suspect, "Node/master-1",
		},
		"arbiter's guard is not back yet":  {arbitrated(lacksGuard("arbiter-0"), drainOf("master-0")), rulePDB, Suspect, guardPDB},
		"other master's guard is not back": {fenced(lacksGuard("master-1"), drainOf("master-0")), rulePDB, Suspect, guardPDB},
		"fencing's Job fails in a reboot": {fenced(func(c cluster) {
			c.AddJob("openshift-etcd", "tnf-fencing-job", batchv1.JobFailed).Annotations["operator.openshift.io/spec-hash"] = "1"
		}), ruleJobFailed, Suspect, "Job/openshift-etcd/tnf-fencing-job"},
		"arbiter is gone": {arbitrated(func(c cluster) {
			delete(c, snapshot.RefTo(c.Node("arbiter-0")))
			resize(c.Pool("arbiter"), 0)
		}), ruleNodeLost, Overdue, arbiter},
		"one of two masters is gone": {fenced(func(c cluster) {
			delete(c, snapshot.RefTo(c.Node("master-1")))
			resize(c.Pool("master"), 1)
		}), ruleNodeLost, Overdue, "MachineConfigPool/master"},
		"arbiter's pool is gone": {
			arbitrated(func(c cluster) { delete(c, snapshot.RefTo(c.Pool("arbiter"))) }), ruleMissingObject, Overdue, arbiter,
		},
	}
}

func twoNodePredictions() map[string]prediction {
	controlPlane := scenario.Hop{ControlPlaneOnly: true}
	bothAtOnce := func(c cluster) { c.Pool("master").Spec.MaxUnavailable = new(intstr.FromString("100%")) }
	return map[string]prediction{
		"two masters with fencing":   {change: fenced()},
		"two masters and an arbiter": {change: arbitrated(), hop: controlPlane},
		"a paused arbiter":           {arbitrated(pausing("arbiter")), controlPlane, rulePaused, true},
		"a paused arbiter, with all": {
			arbitrated(pausing("arbiter")), scenario.Hop{Pause: []string{scenario.AllPools}}, rulePaused, true,
		},
		"an arbiter named for a pause": {arbitrated(), scenario.Hop{Pause: []string{"arbiter"}}, rulePaused, true},
		"an arbiter that is down":      {arbitrated(downed("arbiter-0")), controlPlane, ruleNodeDown, true},
		"a tight PDB on the arbiter": {arbitrated(func(c cluster) {
			c.AddDeployment("shop", "db", "arbiter-0")
			c.AddPDB("shop", "db", "db", 1, 1, 1)
		}), controlPlane, rulePDB, true},
		"both fenced masters at once":        {change: fenced(bothAtOnce), rule: ruleQuorum},
		"both masters of an arbiter at once": {change: arbitrated(bothAtOnce), rule: ruleQuorum},
		"a lone master at 100%":              {change: bothAtOnce},
	}
}

func TestHealthyTwoNodeClustersHaveConverged(t *testing.T) {
	for _, shape := range []func(cluster){fenced(), arbitrated()} {
		d := diagnoseAfter(shape)
		NewWithT(t).Expect(d).To(And(HaveField("Verdict", Converged), HaveField("OtherFaults", BeEmpty())), "%s", d.Goals)
	}
}

func TestAnArbiterThatIsDownExplainsTheMastersAndEtcd(t *testing.T) {
	d := diagnoseAfter(arbitrated(downed("arbiter-0"), rendered("master"), func(c cluster) {
		c.SetOperatorCondition("etcd", "Degraded=True", "", "quorum is not safe", time.Hour)
	}))
	NewWithT(t).Expect(d.Causes).To(ConsistOf(HaveField("Object.Name", "arbiter-0")))
}

func TestARequiredPoolCannotStayBehind(t *testing.T) {
	state := sample.Healthy()
	arbitrated(rendered("arbiter"), pausing("arbiter"), rendered("worker"), pausing("worker"))(state)
	pools := converge.Judge(state.Snapshot(), converge.Target{Paused: []string{"arbiter", "worker"}}).Of(converge.Pools)
	NewWithT(t).Expect(pools.Blockers).To(ConsistOf(HaveField("Object.Name", "arbiter")))
	NewWithT(t).Expect(pools.Notes).To(ConsistOf("MachineConfigPool/worker is paused on purpose, so 2 of its nodes are not updated"))
}

func TestANewWorkerDoesNotReplaceAnArbiter(t *testing.T) {
	state := sample.Healthy()
	arbitrated()(state)
	target := converge.Target{}.KeepingNodes(state.Snapshot())
	delete(state, snapshot.RefTo(state.Node("arbiter-0")))
	state.AddNode("worker-2", sample.Version)
	nodes := converge.Judge(state.Snapshot(), target).Of(converge.Nodes)
	NewWithT(t).Expect(nodes.Blockers).To(ConsistOf(HaveField("Object.Name", "arbiter-0")))
}
