// Package kindname knows the kinds of Kubernetes and OpenShift by the words that people and errors have for them.
package kindname

import (
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
)

// beyondClientGo lists, by API group, the platform's kinds that client-go's scheme lacks.
func beyondClientGo() map[string]string {
	return map[string]string{
		"apiextensions.k8s.io":              "CustomResourceDefinition",
		"apiregistration.k8s.io":            "APIService",
		"apiserver.openshift.io":            "APIRequestCount",
		"config.openshift.io":               "ClusterVersion ClusterOperator Infrastructure Proxy ImageDigestMirrorSet FeatureGate",
		"hypershift.openshift.io":           "HostedCluster NodePool",
		"kubevirt.io":                       "KubeVirt VirtualMachineInstance",
		"machine.openshift.io":              "Machine MachineSet",
		"machineconfiguration.openshift.io": "MachineConfigPool MachineConfig MachineConfigNode KubeletConfig ContainerRuntimeConfig",
		"monitoring.coreos.com":             "PrometheusRule ServiceMonitor",
		"olm.operatorframework.io":          "ClusterExtension",
		"operator.openshift.io":             "ImageContentSourcePolicy IngressController",
		"operators.coreos.com":              "Subscription InstallPlan ClusterServiceVersion CatalogSource OperatorGroup",
		"route.openshift.io":                "Route",
		"security.openshift.io":             "SecurityContextConstraints",
	}
}

var byWord = sync.OnceValue(func() map[string]schema.GroupKind {
	kinds := map[string]schema.GroupKind{}
	add := func(kind schema.GroupKind) {
		kinds[strings.ToLower(kind.Kind)] = kind
		kinds[plural(kind.Kind)] = kind
	}
	for kind := range scheme.Scheme.AllKnownTypes() {
		object, _ := scheme.Scheme.New(kind) // the scheme has just listed it
		// These two groups only repeat kinds that have their home in another.
		if _, stored := object.(metav1.Object); stored && kind.Group != "extensions" && kind.Group != "events.k8s.io" {
			add(kind.GroupKind())
		}
	}
	for group, names := range beyondClientGo() {
		for name := range strings.FieldsSeq(names) {
			add(schema.GroupKind{Group: group, Kind: name})
		}
	}
	return kinds
})

func plural(kind string) string {
	resource, _ := meta.UnsafeGuessKindToResource(schema.GroupVersionKind{Kind: kind})
	return resource.Resource
}

// Of gives the kind that a word such as "configmaps" or "ConfigMap" stands for.
func Of(word string) (kind schema.GroupKind, known bool) {
	kind, known = byWord()[strings.ToLower(word)]
	return kind, known
}

// GroupOf gives the API group of a kind that is spelt exactly.
func GroupOf(name string) (group string, known bool) {
	kind, known := Of(name)
	return kind.Group, known && kind.Kind == name
}

// Names reports whether a word is the singular or the plural of any kind, in any case.
func Names(word, kind string) bool {
	return strings.EqualFold(word, kind) || strings.EqualFold(word, plural(kind))
}

// Namespaced reports the kinds that errors most often name without their namespace.
func Namespaced(kind string) bool {
	return slices.Contains([]string{
		"ConfigMap", "Secret", "Service", "ServiceAccount", "Endpoints", "PersistentVolumeClaim", "Route", "Role", "RoleBinding",
		"Deployment", "DaemonSet", "StatefulSet", "Job", "CronJob", "Pod", "PodDisruptionBudget",
	}, kind)
}
