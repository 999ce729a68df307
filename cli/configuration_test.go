package cli

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/e2e/diagnose"
)

// field gives a function that reads one field of an object, for Eventually.
func (u *user) field(object, path string) func() string {
	return func() string { return u.oc("get --ignore-not-found "+object+" -o", "jsonpath="+path) }
}

func TestTheLocalClusterServesConfigurationAndRunsItsRouters(t *testing.T) {
	long(t)
	needOC(t)
	u := withClusters(t)
	u.write("old.yaml", "apiVersion: hopcheck/v1\nfrom: 4.12.10\npath: [4.13.5]\ncluster: {encryptEtcd: true}\nworkloads: {skip: true}\n")
	u.hopcheck(0, "run old.yaml --keep")
	u.adoptKept()

	u.Expect(u.field("apiserver cluster", "{.spec.encryption.type}")()).To(Equal("aescbc"))
	u.Expect(u.field("scheduler cluster", "{.spec.mastersSchedulable}")()).To(Equal("false"))
	u.Expect(u.oc("get dns.operator,image.config,tuned -A -o name")).To(Equal(
		"dns.operator.openshift.io/default\nimage.config.openshift.io/cluster\ntuned.tuned.openshift.io/default\n"))
	u.Expect(u.oc("api-resources -o name")).To(ContainSubstring("imagedigestmirrorsets"), "4.13 brings the kind")

	const controller, router = "-n openshift-ingress-operator ingresscontroller/default", "-n openshift-ingress deployment/router-default"
	u.oc("scale --replicas=3 " + controller)
	u.Eventually(u.field(controller, "{.status.availableReplicas}"), patience).Should(Equal("3"))
	u.oc("label node worker-1 edge=true")
	u.oc("patch --type=merge "+controller+" -p",
		`{"spec":{"replicas":1,"replicaz":2,"nodePlacement":{"nodeSelector":{"matchLabels":{"edge":"true"}}}}}`)
	u.Eventually(u.field("-n openshift-ingress pods", "{.items[*].spec.nodeName}"), patience).Should(Equal("worker-1"))
	u.Expect(u.field(controller, "{.spec}")()).NotTo(ContainSubstring("replicaz"), "an unknown field is dropped")

	u.oc("delete " + controller)
	u.Eventually(u.field(router, "{.status.availableReplicas}"), patience).Should(Equal("2"), "the default comes back")

	u.oc("apply -f " + u.write("shard.yaml", `{"apiVersion": "operator.openshift.io/v1", "kind": "IngressController",
		"metadata": {"namespace": "openshift-ingress-operator", "name": "shard"}, "spec": {"replicas": 1}}`))
	shard := u.field("-n openshift-ingress deployment/router-shard", "{.status.availableReplicas}")
	u.Eventually(shard, patience).Should(Equal("1"))
	u.oc("delete -f shard.yaml")
	u.Eventually(shard, patience).Should(BeEmpty())
}

func (u *user) applyMachineConfiguration(kind, metadata, spec string) {
	u.t.Helper()
	u.oc("apply -f " + u.write("object.yaml", fmt.Sprintf(
		"apiVersion: machineconfiguration.openshift.io/v1\nkind: %s\nmetadata: %s\nspec: %s\n", kind, metadata, spec)))
}

func (u *user) applyMachineConfig(name, role, spec string) {
	u.t.Helper()
	u.applyMachineConfiguration("MachineConfig", "{name: "+name+", labels: {machineconfiguration.openshift.io/role: "+role+"}}", spec)
}

// awaitRoot waits until `diagnose` is sure of a first cause.
func (u *user) awaitRoot(object string) {
	u.t.Helper()
	u.Eventually(func() string {
		session := u.start("diagnose -o json --kubeconfig " + u.kubeconfig)
		u.exitCode(session)
		var diagnosis diagnose.Diagnosis
		u.Expect(json.Unmarshal(session.Out.Contents(), &diagnosis)).To(Succeed())
		return string(diagnosis.Verdict) + " " + root(diagnosis.Causes)
	}, time.Minute).Should(Equal(string(diagnose.Stuck) + " " + object))
}

const (
	poolState = `{.status.configuration.name} ` +
		`{.status.conditions[?(@.type=="Updated")].status} {.status.conditions[?(@.type=="Degraded")].status}`
	diskChanges = "{config: {ignition: {version: 3.2.0}, storage: {disks: [{device: /dev/sdb}]}}}"
)

func TestUsersConfigsRollACustomPoolAndGoBack(t *testing.T) {
	long(t)
	needOC(t)
	u := withClusters(t)
	u.up("--version 4.17.5")
	bootID, pool := u.field("node worker-2", "{.status.nodeInfo.bootID}"), u.field("mcp infra", poolState)
	maxPods := u.field("node worker-0 worker-2", "{.items[*].status.allocatable.pods}")
	firstBoot := bootID()

	u.applyMachineConfiguration("MachineConfigPool", "{name: infra, labels: {tuned: infra}}", `{
  nodeSelector: {matchLabels: {node-role.kubernetes.io/infra: ""}},
  machineConfigSelector: {matchExpressions: [{key: machineconfiguration.openshift.io/role, operator: In, values: [worker, infra]}]}}`)
	u.oc("label node worker-2 node-role.kubernetes.io/infra=")
	u.Eventually(u.field("mcp infra", "{.status.readyMachineCount}"), patience).Should(Equal("1"))
	u.Expect(bootID()).To(Equal(firstBoot), "the same contents need no reboot")
	plain := pool()

	const selectsInfra = "machineConfigPoolSelector: {matchLabels: {tuned: infra}}"
	u.applyMachineConfiguration("KubeletConfig", "{name: dense}", "{"+selectsInfra+", kubeletConfig: {maxPods: 500}}")
	u.Eventually(maxPods, patience).Should(Equal("250 500"))
	u.applyMachineConfiguration("KubeletConfig", "{name: calm}", "{"+selectsInfra+", kubeletConfig: {maxPods: 300}}")
	u.applyMachineConfiguration("ContainerRuntimeConfig", "{name: pids}", "{"+selectsInfra+", containerRuntimeConfig: {pidsLimit: 2048}}")
	u.applyMachineConfig("50-nosmt", "worker", "{kernelArguments: [nosmt]}")
	u.Eventually(u.field("mcp infra", "{.status.configuration.source[*].name}"), patience).Should(Equal(
		"00-worker 50-nosmt 99-infra-generated-containerruntime 99-infra-generated-kubelet 99-infra-generated-kubelet-1"))
	u.Expect(maxPods()).To(Equal("250 300"))

	u.oc("delete kubeletconfig/dense kubeletconfig/calm ctrcfg/pids mc/50-nosmt")
	u.Eventually(pool, patience).Should(Equal(plain))
	u.Expect(maxPods()).To(Equal("250 250"))

	for _, invalid := range []string{"{config: {ignition: {version: 3.9.0}}}", diskChanges} {
		u.applyMachineConfig("60-invalid", "infra", invalid)
		u.awaitRoot("MachineConfig/60-invalid")
		u.Eventually(pool, patience).Should(HaveSuffix("True True"))
		u.oc("delete mc/60-invalid")
		u.Eventually(pool, patience).Should(Equal(plain))
	}

	u.applyMachineConfiguration("KubeletConfig", "{name: dense}", "{"+selectsInfra+", kubeletConfig: {maxPods: 500}}")
	u.hopcheck(0, "run --to 4.17.6 --skip-workloads --kubeconfig "+u.kubeconfig)
	u.Expect(maxPods()).To(Equal("250 500"), "the config lasts through a hop")
}

func TestAnOlderNodeRefusesAConfigUntilItIsDeleted(t *testing.T) {
	long(t)
	needOC(t)
	u := withClusters(t)
	u.up("--version 4.15.5")
	pool := u.field("mcp worker", poolState)
	plain := pool()

	u.applyMachineConfig("60-disks", "worker", diskChanges)
	u.awaitRoot("MachineConfig/60-disks")
	u.Expect(u.oc("get nodes -o yaml")).To(ContainSubstring("state: Unreconcilable"))

	u.oc("delete mc/60-disks")
	u.Eventually(pool, patience).Should(Equal(plain))
	u.Eventually(u.field("nodes", "{.items[*].spec.taints[*].key}"), patience).ShouldNot(ContainSubstring("UpdateInProgress"))
}
