package platform

import (
	"slices"
	"strings"
)

// The network operator checks the connection to a pod on each node, and names the check for both of its ends.
const (
	ConnectivityCheckKind  = "PodNetworkConnectivityCheck"
	ConnectivityCheckGroup = "controlplane.operator.openshift.io"
	ConnectivityTarget     = "-to-network-check-target-"
)

// OfAnOperator reports an API group that an installed operator brings.
// The objects of the platform's own groups are spoken for by their ClusterOperators.
func OfAnOperator(group string) bool {
	name, ofOpenShift := strings.CutSuffix(group, ".openshift.io")
	if ofOpenShift {
		return !strings.HasSuffix(name, "operator") && !slices.Contains([]string{
			"apiserver", "apps", "authorization", "autoscaling", "build", "cloud.network", "cloudcredential", "config", "console", "helm",
			"hypershift", "image", "insights", "machine", "machineconfiguration",
			"monitoring", "network", "oauth", "performance", "project",
			"quota", "route", "security", "security.internal", "template", "tuned", "user",
		}, name)
	}
	builtIn := !strings.Contains(group, ".") || strings.HasSuffix(group, ".k8s.io")
	return !builtIn && !slices.Contains([]string{
		"k8s.cni.cncf.io", "k8s.ovn.org", "metal3.io", "monitoring.coreos.com", "olm.operatorframework.io", "operators.coreos.com",
		"packages.operators.coreos.com", "whereabouts.cni.cncf.io",
	}, group)
}
