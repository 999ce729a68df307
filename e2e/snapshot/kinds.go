package snapshot

import (
	"reflect"
	"slices"
	"sync"

	apiserverv1 "github.com/openshift/api/apiserver/v1"
	configv1 "github.com/openshift/api/config/v1"
	machinev1beta1 "github.com/openshift/api/machine/v1beta1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	operatorv1alpha1 "github.com/openshift/api/operator/v1alpha1"
	securityv1 "github.com/openshift/api/security/v1"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"

	"github.com/hopcheck/hopcheck/e2e/rules"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// kind says where the API serves one kind, and which Go type holds it.
type kind struct {
	name, group, resource string
	// namespace narrows a watch, or is "" for all.
	namespace string
	// versions are tried in order. Older ones decode into the same type.
	versions []string
	// labelSelector and fieldSelector leave out the bulk that no judgement reads.
	labelSelector, fieldSelector string
	// optional kinds only add detail to a diagnosis, and are served through pods (an aggregated API
	// or a conversion webhook) that a broken upgrade takes down. Losing one makes nothing stale.
	optional bool
	// onDemand kinds are read from captures and by WithGates, and never watched. See also followGates.
	onDemand bool
	// keep narrows an untyped kind, or is nil.
	keep func(*unstructured.Unstructured) bool
	// rules are a user's, whose objects are wanted too. They may be nil.
	rules  *rules.Set
	goType reflect.Type
}

func define[T any](group, resource string, versions ...string) *kind {
	goType := reflect.TypeFor[T]()
	return &kind{name: goType.Name(), group: group, resource: resource, versions: versions, goType: goType}
}

func (k *kind) selecting(labels, fields string) *kind {
	k.labelSelector, k.fieldSelector = labels, fields
	return k
}

func (k *kind) asOptional() *kind {
	k.optional = true
	return k
}

func (k *kind) asOnDemand() *kind {
	k.onDemand = true
	return k
}

func watchedKinds() []*kind {
	return slices.DeleteFunc(slices.Clone(knownKinds()), func(k *kind) bool { return k.onDemand })
}

func (k *kind) newObject() Object {
	object, _ := reflect.TypeAssert[Object](reflect.New(k.goType))
	return object
}

func (k *kind) apiVersion(version string) string {
	if k.group == "" {
		return version
	}
	return k.group + "/" + version
}

var knownKinds = sync.OnceValue(func() []*kind {
	const (
		config    = "config.openshift.io"
		mco       = "machineconfiguration.openshift.io"
		machine   = "machine.openshift.io"
		olm       = "operators.coreos.com"
		admission = "admissionregistration.k8s.io"
		hosted    = "hypershift.openshift.io"
	)
	return []*kind{
		define[configv1.ClusterVersion](config, "clusterversions", "v1"),
		define[configv1.ClusterOperator](config, "clusteroperators", "v1"),
		define[configv1.Infrastructure](config, "infrastructures", "v1"),
		define[configv1.Proxy](config, "proxies", "v1"),
		define[configv1.ImageDigestMirrorSet](config, "imagedigestmirrorsets", "v1"),
		define[operatorv1alpha1.ImageContentSourcePolicy]("operator.openshift.io", "imagecontentsourcepolicies", "v1alpha1"),
		define[securityv1.SecurityContextConstraints]("security.openshift.io", "securitycontextconstraints", "v1").asOptional(),
		define[mcfgv1.MachineConfigPool](mco, "machineconfigpools", "v1"),
		define[mcfgv1.MachineConfig](mco, "machineconfigs", "v1"),
		define[mcfgv1.MachineConfigNode](mco, "machineconfignodes", "v1").asOptional(),
		define[mcfgv1.KubeletConfig](mco, "kubeletconfigs", "v1"),
		define[mcfgv1.ContainerRuntimeConfig](mco, "containerruntimeconfigs", "v1"),
		define[machinev1beta1.Machine](machine, "machines", "v1beta1"),
		define[machinev1beta1.MachineSet](machine, "machinesets", "v1beta1"),
		define[corev1.Node]("", "nodes", "v1"),
		define[corev1.Namespace]("", "namespaces", "v1"),
		define[corev1.Pod]("", "pods", "v1"),
		define[corev1.Service]("", "services", "v1"),
		define[corev1.Event]("", "events", "v1").selecting("", "type=Warning"),
		define[corev1.PersistentVolumeClaim]("", "persistentvolumeclaims", "v1"),
		define[corev1.PersistentVolume]("", "persistentvolumes", "v1"),
		define[storagev1.VolumeAttachment]("storage.k8s.io", "volumeattachments", "v1"),
		define[appsv1.Deployment]("apps", "deployments", "v1"),
		define[appsv1.ReplicaSet]("apps", "replicasets", "v1"),
		define[appsv1.DaemonSet]("apps", "daemonsets", "v1"),
		define[appsv1.StatefulSet]("apps", "statefulsets", "v1"),
		define[batchv1.Job]("batch", "jobs", "v1"),
		define[policyv1.PodDisruptionBudget]("policy", "poddisruptionbudgets", "v1", "v1beta1"),
		define[admissionv1.ValidatingWebhookConfiguration](admission, "validatingwebhookconfigurations", "v1", "v1beta1"),
		define[admissionv1.MutatingWebhookConfiguration](admission, "mutatingwebhookconfigurations", "v1", "v1beta1"),
		define[certificatesv1.CertificateSigningRequest]("certificates.k8s.io", "certificatesigningrequests", "v1", "v1beta1"),
		define[apiregistrationv1.APIService]("apiregistration.k8s.io", "apiservices", "v1"),
		define[olmv1alpha1.Subscription](olm, "subscriptions", "v1alpha1"),
		define[olmv1alpha1.InstallPlan](olm, "installplans", "v1alpha1"),
		define[olmv1alpha1.ClusterServiceVersion](olm, "clusterserviceversions", "v1alpha1").selecting("!"+olmv1alpha1.CopiedLabelKey, ""),
		define[olmv1alpha1.CatalogSource](olm, "catalogsources", "v1alpha1"),
		define[platform.ClusterExtension]("olm.operatorframework.io", "clusterextensions", "v1"),
		define[hyperv1.HostedCluster](hosted, "hostedclusters", "v1beta1"),
		define[hyperv1.NodePool](hosted, "nodepools", "v1beta1"),
		define[platform.VirtualMachineInstance]("kubevirt.io", "virtualmachineinstances", "v1").asOptional(),
		kubeVirtKind(),
		define[corev1.ConfigMap]("", "configmaps", "v1").asOnDemand(),
		define[corev1.ResourceQuota]("", "resourcequotas", "v1").asOnDemand(),
		define[corev1.LimitRange]("", "limitranges", "v1").asOnDemand(),
		define[apiserverv1.APIRequestCount]("apiserver.openshift.io", "apirequestcounts", "v1").asOnDemand(),
	}
})

var kindsByName = sync.OnceValue(func() map[string]*kind {
	byName := map[string]*kind{}
	for _, k := range knownKinds() {
		byName[k.name] = k
	}
	return byName
})

func kindNamed(name string) *kind { return kindsByName()[name] }

// Resource gives the name that `oc get` takes for a kind, such as "deployments.apps", or "" for
// a kind that snapshots do not hold.
func Resource(kindName string) string {
	k := kindNamed(kindName)
	switch {
	case k == nil:
		return ""
	case k.group == "":
		return k.resource
	}
	return k.resource + "." + k.group
}
