package platform

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// UninitializedTaint is on a node until the cloud provider has taken it on.
const UninitializedTaint = "node.cloudprovider.kubernetes.io/uninitialized"

// CoreOperators lists ClusterOperators whose own Deployment is in the namespace openshift-<name>-operator.
func CoreOperators() []string {
	return []string{
		"authentication", "console", "dns", "etcd", "ingress", "kube-apiserver", "kube-controller-manager",
		"kube-scheduler", "machine-config", "network", "service-ca",
	}
}

// StoppedOperator reports one of the release's own operators, by upstream's naming, that is scaled to zero.
func StoppedOperator(workload metav1.Object) bool {
	deployment, isDeployment := workload.(*appsv1.Deployment)
	if !isDeployment || ptr.Deref(deployment.Spec.Replicas, 1) > 0 {
		return false
	}
	namespace, name := deployment.Namespace, deployment.Name
	shared := []string{
		VersionNamespace, MonitoringNamespace, "openshift-image-registry", "openshift-machine-api", "openshift-operator-lifecycle-manager",
	}
	own := strings.HasPrefix(namespace, "openshift-") && strings.HasSuffix(namespace, "-operator")
	return strings.HasSuffix(name, "-operator") && (own || slices.Contains(shared, namespace))
}

// Essential reports a workload that no release has dropped, once a cluster had it.
func Essential(namespace, name string) bool {
	if operator, found := strings.CutSuffix(name, "-operator"); found && namespace == "openshift-"+name {
		return slices.Contains(CoreOperators(), operator)
	}
	return slices.Contains(map[string][]string{
		"kube-system":                          {"coredns", "kube-proxy"},
		VersionNamespace:                       {"cluster-version-operator"},
		MachineConfigNamespace:                 {MachineConfigDaemonName, MachineConfigControllerApp, "machine-config-server"},
		MonitoringNamespace:                    {"cluster-monitoring-operator", "prometheus-operator", "prometheus-k8s", "node-exporter"},
		"openshift-apiserver":                  {"apiserver"},
		"openshift-authentication":             {"oauth-openshift"},
		"openshift-console":                    {"console"},
		"openshift-dns":                        {"dns-default"},
		"openshift-image-registry":             {"image-registry"},
		"openshift-ingress":                    {"router-default"},
		"openshift-multus":                     {"multus"},
		"openshift-oauth-apiserver":            {"apiserver"},
		"openshift-operator-lifecycle-manager": {"olm-operator", "catalog-operator"},
		"openshift-ovn-kubernetes":             {"ovnkube-node"},
	}[namespace], name)
}

// RunsCoreOS reports whether a node says that it does.
func RunsCoreOS(node *corev1.Node) bool {
	return strings.Contains(node.Status.NodeInfo.OSImage, "CoreOS")
}

// Impairment says what keeps pods off a node that may well be Ready. The machine-config operator counts the first two as not ready.
func Impairment(node *corev1.Node) (impairment Condition, impaired bool) {
	for _, name := range []string{"NetworkUnavailable", "DiskPressure"} {
		if condition := NodeCondition(node, name); condition.True() {
			return condition, true
		}
	}
	for _, taint := range node.Spec.Taints {
		if taint.Key != UninitializedTaint && taint.Key != corev1.TaintNodeOutOfService {
			continue
		}
		impairment = Condition{Type: "Tainted", Status: "True", Reason: taint.Key, Since: node.CreationTimestamp.Time}
		if taint.TimeAdded != nil {
			impairment.Since = taint.TimeAdded.Time
		}
		return impairment, true
	}
	return Condition{}, false
}
