package diagnose

import (
	"time"

	configv1 "github.com/openshift/api/config/v1"
	machinev1beta1 "github.com/openshift/api/machine/v1beta1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// draining has worker-0 drained while db runs on the given nodes, and then makes a change.
func draining(change func(cluster), nodes ...string) func(cluster) {
	return func(c cluster) {
		c.Drain("worker-0", time.Minute)
		c.AddDeployment("shop", "db", append([]string{"worker-0"}, nodes...)...)
		change(c)
	}
}

func deleted(age time.Duration, finalizers ...string) func(cluster) {
	return draining(func(c cluster) {
		pod := sample.Get[*corev1.Pod](c, "db-0")
		pod.DeletionTimestamp, pod.Finalizers = new(sample.Ago(age)), finalizers
	})
}

func drainMechanisms() map[string]mechanism {
	const pdb = "PodDisruptionBudget/shop/db"
	return map[string]mechanism{
		"budget without slack": {draining(func(c cluster) { c.AddPDB("shop", "db", "db", 1, 1, 1) }), rulePDB, Proven, pdb},
		"budget whose pods are starting": {draining(func(c cluster) {
			c.AddPDB("shop", "db", "db", 1, 1, 2)
			c.Starting("db-1")
		}, "worker-1"), rulePDB, Suspect, pdb},
		"budget whose next pod is not made yet": {func(c cluster) {
			c.Drain("worker-0", time.Minute)
			c.AddDeployment("shop", "db", "worker-0").Spec.Replicas = new(int32(2))
			c.AddPDB("shop", "db", "db", 1, 1, 1)
		}, rulePDB, Suspect, pdb},
		"budget that an operator manages": {draining(func(c cluster) {
			c.AddPDB("shop", "db", "db", 1, 1, 1).OwnerReferences = sample.OwnedBy("CephCluster", "ceph")
		}), rulePDB, Suspect, pdb},
		"budget over a pod that will finish": {draining(func(c cluster) {
			c.AddPDB("shop", "db", "db", 1, 1, 1)
			sample.Get[*corev1.Pod](c, "db-0").Spec.RestartPolicy = corev1.RestartPolicyNever
		}), rulePDB, Suspect, pdb},
		"guard budget while another master is just back": {func(c cluster) {
			c.AddNode("master-1", sample.Version)
			c.Node("master-1").Status.Conditions[0].LastTransitionTime = sample.Ago(time.Minute)
			c.Drain("master-0", time.Minute)
			c.AddPod("openshift-etcd", "guard", "master-0").Labels["app"] = "guard"
			c.AddPDB("openshift-etcd", "guard", "guard", 1, 1, 1)
		}, rulePDB, Suspect, "PodDisruptionBudget/openshift-etcd/guard"},
		"budget held by a broken sibling": {draining(func(c cluster) {
			c.AddPDB("shop", "db", "db", 1, 1, 2)
			c.Waiting("db-1", "ErrImagePull", "manifest unknown")
		}, "worker-1"), ruleImage, Proven, "Deployment/shop/db"},
		"two budgets": {draining(func(c cluster) {
			c.AddPDB("shop", "db", "db", 0, 1, 1)
			c.AddPDB("shop", "other", "db", 0, 1, 1)
		}), rulePDBOverlap, Proven, pdb},
		"finalizer":          {deleted(5*time.Minute, "example.com/hold"), ruleTerminating, Proven, "Pod/shop/db-0"},
		"finalizer, just so": {deleted(time.Second, "example.com/hold"), ruleTerminating, Suspect, "Pod/shop/db-0"},
		"stuck unmount":      {deleted(time.Hour), ruleTerminating, Overdue, "Pod/shop/db-0"},
		"long grace period":  {deleted(-time.Hour, "example.com/hold"), rulePodUnfinished, Suspect, "Pod/shop/db-0"},
		"VM that cannot migrate": {draining(func(c cluster) {
			vm := &platform.VirtualMachineInstance{ObjectMeta: sample.Meta("shop", "vm")}
			vm.Spec.EvictionStrategy, vm.Status.Conditions = "LiveMigrate", []metav1.Condition{{Type: "LiveMigratable", Status: "False"}}
			c.Add(vm)
			c.AddPDB("shop", "db", "db", 1, 1, 1)
			sample.Get[*corev1.Pod](c, "db-0").OwnerReferences = sample.OwnedBy("VirtualMachineInstance", "vm")
		}), ruleMigration, Proven, "VirtualMachineInstance/shop/vm"},
		"drain at work": {draining(func(c cluster) {
			c.AddPDB("shop", "db", "db", 1, 2, 2)
		}, "worker-1"), ruleDrainUnfinished, Suspect, "Node/worker-0"},
		"drain past an hour": {func(c cluster) {
			c.Degrade("worker-0", "failed to drain node: worker-0 after 1 hour")
		}, ruleDrainUnfinished, Overdue, "Node/worker-0"},
	}
}

func degraded(reason string) func(cluster) { return func(c cluster) { c.Degrade("worker-0", reason) } }

func nodeMechanisms() map[string]mechanism {
	const node = "Node/worker-0"
	return map[string]mechanism{
		"rebooting": {func(c cluster) {
			c.Drain("worker-0", time.Hour)
			c.Down("worker-0", 12*time.Minute)
		}, ruleNodeDown, Suspect, node},
		"never returns": {func(c cluster) { c.Drain("worker-0", time.Hour); c.Down("worker-0", time.Hour) }, ruleNodeDown, Overdue, node},
		"pending CSR": {func(c cluster) {
			c.Down("worker-0", time.Hour)
			c.Add(&certificatesv1.CertificateSigningRequest{
				ObjectMeta: sample.Meta("", "csr-1"),
				Spec:       certificatesv1.CertificateSigningRequestSpec{Username: "system:node:worker-0"},
			})
		}, ruleCSR, Overdue, "CertificateSigningRequest/csr-1"},
		"lost": {func(c cluster) { delete(c, snapshot.RefTo(c.Node("worker-0"))) }, ruleNodeLost, Suspect, node},
		"replacement cannot join": {func(c cluster) {
			delete(c, snapshot.RefTo(c.Node("worker-0")))
			machine := &machinev1beta1.Machine{
				ObjectMeta: sample.Meta("openshift-machine-api", "new"),
				Status:     machinev1beta1.MachineStatus{Phase: new("Provisioned")},
			}
			machine.OwnerReferences = sample.OwnedBy("MachineSet", "workers")
			c.Add(machine)
		}, ruleMachine, Overdue, "MachineSet/openshift-machine-api/workers"},
		"cordoned by hand": {func(c cluster) { c.Node("worker-0").Spec.Unschedulable = true }, ruleCordoned, Proven, node},
		"cordoned by the autoscaler": {func(c cluster) {
			c.Node("worker-0").Spec = corev1.NodeSpec{Unschedulable: true, Taints: []corev1.Taint{{Key: "ToBeDeletedByClusterAutoscaler"}}}
		}, ruleCordoned, Suspect, node},
		"edited file": {
			degraded(`unexpected on-disk state validating against rendered-worker-1: content mismatch for file "/etc/a"`),
			ruleOnDisk, Proven, node,
		},
		"layered package": {
			degraded("failed to update OS to quay.io/os: error running rpm-ostree rebase: No enabled repositories"),
			ruleOSUpdate, Proven, node,
		},
		"busy rpm-ostree": {
			degraded("failed to update OS to quay.io/os: error running rpm-ostree rebase: Transaction in progress"),
			ruleOSUpdate, Suspect, node,
		},
		"OS pull through the proxy": {func(c cluster) {
			c.Add(&configv1.Proxy{ObjectMeta: sample.Meta("", "cluster")})
			c.Degrade("worker-0", "podman pull quay.io/os: pinging container registry quay.io: proxyconnect tcp: connection refused")
		}, ruleImage, Suspect, "Proxy/cluster"},
		"full /boot": {degraded("failed to finalize previous deployment: No space left on device"), ruleBootFull, Proven, node},
		"missing config": {
			degraded(`machineconfig.machineconfiguration.openshift.io "rendered-worker-0" not found`),
			ruleMissingConfig, Proven, "MachineConfig/rendered-worker-0",
		},
		"unlisted reason": {degraded("something new"), ruleNodeUnfinished, Suspect, node},
		"old kubelet":     {func(c cluster) { c.AddNode("worker-0", "4.16.0") }, ruleNodeUnfinished, Overdue, node},
		"leaked config": {func(c cluster) {
			config := &mcfgv1.ContainerRuntimeConfig{ObjectMeta: sample.Meta("", "pids")}
			config.Finalizers = []string{"99-worker-generated-containerruntime"}
			c.Add(config)
			c.SetOperatorCondition("machine-config", "Degraded=True", "", "", time.Hour)
		}, ruleBadConfig, Overdue, "ContainerRuntimeConfig/pids"},
		"paused with work to do": {func(c cluster) {
			c.Pool("worker").Spec.Paused, c.Pool("worker").Spec.Configuration.Name = true, "rendered-worker-2"
		}, rulePaused, Proven, "MachineConfigPool/worker"},
		"paused while the control plane moves": {func(c cluster) {
			c.BeginUpdate("etcd")
			c.Pool("worker").Spec.Paused = true
		}, rulePaused, Suspect, "MachineConfigPool/worker"},
		"pool about to begin": {func(c cluster) {
			c.Pool("worker").Spec.Configuration.Name = "rendered-worker-2"
		}, rulePoolUnfinished, Suspect, "MachineConfigPool/worker"},
	}
}
