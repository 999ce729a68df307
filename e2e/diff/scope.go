package diff

import (
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hopcheck/hopcheck/internal/platform"
)

// namedKinds gives the kinds that are compared in a group that also holds others, or that are not configuration.
func namedKinds(group string) map[string]Area {
	switch group {
	case "":
		return map[string]Area{"Namespace": Workloads, "Node": Versions}
	case "apps":
		return map[string]Area{"Deployment": Workloads, "DaemonSet": Workloads, "StatefulSet": Workloads}
	case "batch":
		return map[string]Area{"CronJob": Workloads}
	case "policy":
		return map[string]Area{"PodDisruptionBudget": Workloads}
	case "apiextensions.k8s.io":
		return map[string]Area{"CustomResourceDefinition": CRDs}
	case "apiregistration.k8s.io":
		return map[string]Area{"APIService": CRDs}
	case "admissionregistration.k8s.io":
		return map[string]Area{"ValidatingWebhookConfiguration": Configuration, "MutatingWebhookConfiguration": Configuration}
	case "storage.k8s.io":
		return map[string]Area{"StorageClass": Configuration, "CSIDriver": Configuration}
	case "security.openshift.io":
		return map[string]Area{"SecurityContextConstraints": Configuration}
	case configv1.GroupName:
		return map[string]Area{"ClusterVersion": Versions, "ClusterOperator": Operators}
	case mcfgv1.GroupName:
		return map[string]Area{
			"MachineConfigPool": Configuration, "MachineConfig": Configuration,
			"KubeletConfig": Configuration, "ContainerRuntimeConfig": Configuration,
		}
	case olmv1alpha1.GroupName:
		return map[string]Area{"Subscription": Operators, "ClusterServiceVersion": Operators, "CatalogSource": Operators}
	case "olm.operatorframework.io":
		return map[string]Area{"ClusterExtension": Operators}
	}
	return nil
}

func isOperatorGroup(group string) bool {
	return group == operatorv1.GroupName || strings.HasSuffix(group, "."+operatorv1.GroupName)
}

// comparedInFull reports a group of which every kind is compared, including those that a later release adds.
func comparedInFull(group string) bool { return group == configv1.GroupName || isOperatorGroup(group) }

// areaOf gives "" for a kind that is not compared.
func areaOf(kind schema.GroupKind) Area {
	area, named := namedKinds(kind.Group)[kind.Kind]
	switch {
	case named:
		return area
	// These are the network operator's log of its own checks, and the ingress operator's requests to the cloud's DNS.
	case kind.Kind == "PodNetworkConnectivityCheck", kind.Kind == "DNSRecord":
		return ""
	case comparedInFull(kind.Group):
		return Configuration
	}
	return ""
}

// comparesResource is areaOf for a resource's plural name, as a must-gather's paths have it.
func comparesResource(group, plural string) bool {
	for kind := range namedKinds(group) {
		if strings.HasPrefix(plural, strings.ToLower(kind)) {
			return true
		}
	}
	return comparedInFull(group)
}

// inScope leaves out the users' workloads, and objects that only repeat others.
func inScope(object *unstructured.Unstructured) bool {
	kind := object.GroupVersionKind().GroupKind()
	area := areaOf(kind)
	switch {
	case area == "":
		return false
	case kind.Kind == "Namespace":
		return lastingNamespace(object.GetName())
	case area == Workloads:
		return lastingNamespace(object.GetNamespace())
	case kind.Kind == "MachineConfig":
		// Each update renders another, and the old ones stay by design.
		return !strings.HasPrefix(object.GetName(), "rendered-")
	case kind.Kind == olmv1alpha1.ClusterServiceVersionKind:
		_, labelled := object.GetLabels()[olmv1alpha1.CopiedLabelKey]
		return !labelled && text(object.Object, "status", "reason") != string(olmv1alpha1.CSVReasonCopied)
	case kind.Kind == "APIService":
		// The API server registers one with no Service for each group of CRDs.
		return text(object.Object, "spec", "service", "name") != ""
	}
	return true
}

// lastingNamespace reports one of the platform's that `oc adm must-gather` or `oc debug` has not made for a moment.
func lastingNamespace(name string) bool {
	temporary := slices.ContainsFunc([]string{"openshift-must-gather-", "openshift-debug-"}, func(prefix string) bool {
		return strings.HasPrefix(name, prefix)
	})
	return platform.OwnsNamespace(name) && !temporary
}

// text gives "" for a field that is absent, or is no string.
func text(object map[string]any, path ...string) string {
	value, _, _ := unstructured.NestedString(object, path...)
	return value
}

// entries gives the objects in a list field.
func entries(object map[string]any, path ...string) []map[string]any {
	value, _, _ := unstructured.NestedFieldNoCopy(object, path...)
	list, _ := value.([]any)
	var found []map[string]any
	for _, item := range list {
		if entry, isObject := item.(map[string]any); isObject {
			found = append(found, entry)
		}
	}
	return found
}
