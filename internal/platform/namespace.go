package platform

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
)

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

// Terminating reports whether a namespace is being deleted.
func Terminating(namespace *corev1.Namespace) bool {
	return namespace.DeletionTimestamp != nil || namespace.Status.Phase == corev1.NamespaceTerminating
}
