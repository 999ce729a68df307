package cli

import (
	"testing"

	. "github.com/onsi/gomega"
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
