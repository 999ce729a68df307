package platform

import "strings"

// Where a cluster publishes its ingress's certificate, and how its alerts are reached.
const (
	IngressCertName     = "default-ingress-cert"
	IngressCertKey      = "ca-bundle.crt"
	MonitoringNamespace = "openshift-monitoring"
	QuerierName         = "thanos-querier"
	PrometheusAccount   = "prometheus-k8s"
)

// OwnsNamespace reports whether a namespace is the platform's own.
func OwnsNamespace(name string) bool {
	return name == "openshift" || strings.HasPrefix(name, "openshift-") || strings.HasPrefix(name, "kube-")
}
