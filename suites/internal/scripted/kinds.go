package scripted

import (
	"encoding/json"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	_ "github.com/hopcheck/hopcheck/internal/apicall" // adds OpenShift's types to the scheme
)

type kind struct {
	schema.GroupVersionKind
	namespaced bool
}

// apiGroup lists the kinds that are served in one version of a group.
type apiGroup struct{ apiVersion, clusterWide, namespaced string }

func apiGroups() []apiGroup {
	return []apiGroup{
		{"v1", "Namespace Node PersistentVolume", "ConfigMap Event PersistentVolumeClaim Pod Secret Service ServiceAccount"},
		{"apps/v1", "", "DaemonSet Deployment ReplicaSet StatefulSet"},
		{"batch/v1", "", "Job"},
		{"policy/v1", "", "PodDisruptionBudget"},
		{"storage.k8s.io/v1", "StorageClass VolumeAttachment", ""},
		{"coordination.k8s.io/v1", "", "Lease"},
		{"authorization.k8s.io/v1", "SelfSubjectAccessReview SubjectAccessReview", ""},
		{"rbac.authorization.k8s.io/v1", "ClusterRoleBinding", ""},
		{"config.openshift.io/v1", "ClusterOperator ClusterVersion Infrastructure Proxy", ""},
		{"machineconfiguration.openshift.io/v1", "MachineConfig MachineConfigPool", ""},
		{"hypershift.openshift.io/v1beta1", "", "HostedCluster NodePool"},
		{"operators.coreos.com/v1", "", "OperatorGroup"},
		{"operators.coreos.com/v1alpha1", "", "CatalogSource ClusterServiceVersion InstallPlan Subscription"},
		{"olm.operatorframework.io/v1", "ClusterExtension", ""},
		{"kubevirt.io/v1", "", "KubeVirt"},
		{"demo.hopcheck.io/v1", "", "Demo"},
	}
}

func (g apiGroup) kinds() (kinds []kind) {
	for name := range strings.FieldsSeq(g.clusterWide) {
		kinds = append(kinds, kind{schema.FromAPIVersionAndKind(g.apiVersion, name), false})
	}
	for name := range strings.FieldsSeq(g.namespaced) {
		kinds = append(kinds, kind{schema.FromAPIVersionAndKind(g.apiVersion, name), true})
	}
	return kinds
}

func kindNamed(name string) kind {
	for _, group := range apiGroups() {
		kinds := group.kinds()
		if i := slices.IndexFunc(kinds, func(k kind) bool { return k.Kind == name }); i >= 0 {
			return kinds[i]
		}
	}
	panic("a scripted cluster does not serve " + name)
}

func (k kind) resource() schema.GroupResource {
	plural, _ := meta.UnsafeGuessKindToResource(k.GroupVersionKind)
	return plural.GroupResource()
}

// decode gives a typed object if there is a type for the kind.
func (k kind) decode(data []byte) snapshot.Object {
	var object snapshot.Object = &unstructured.Unstructured{}
	if typed, err := scheme.Scheme.New(k.GroupVersionKind); err == nil {
		object, _ = typed.(snapshot.Object)
	}
	utilruntime.Must(json.Unmarshal(data, object))
	return object
}

// StateOf reads the JSON of a List.
func StateOf(list []byte) (sample.Cluster, error) {
	var decoded unstructured.UnstructuredList
	err := decoded.UnmarshalJSON(list)
	state := sample.Cluster{}
	for _, item := range decoded.Items {
		state.Add(kindNamed(item.GetKind()).decode(encode(&item)))
	}
	return state, err
}

func (g apiGroup) discovery() metav1.APIResourceList {
	list := metav1.APIResourceList{GroupVersion: g.apiVersion}
	for _, k := range g.kinds() {
		list.APIResources = append(list.APIResources,
			metav1.APIResource{Name: k.resource().Resource, Kind: k.Kind, Namespaced: k.namespaced})
	}
	return list
}

func groupDiscovery() (list metav1.APIGroupList) {
	for _, group := range apiGroups() {
		name, version, named := strings.Cut(group.apiVersion, "/")
		if !named {
			continue
		}
		if len(list.Groups) == 0 || list.Groups[len(list.Groups)-1].Name != name {
			list.Groups = append(list.Groups, metav1.APIGroup{Name: name})
		}
		last := &list.Groups[len(list.Groups)-1]
		last.Versions = append(last.Versions, metav1.GroupVersionForDiscovery{GroupVersion: group.apiVersion, Version: version})
	}
	return list
}
