package platform

import (
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// ExtensionAPIVersion is the API of OLM v1, whose own types are not published as a module of their own.
	ExtensionAPIVersion = "olm.operatorframework.io/v1"
	// CatalogNameLabel holds a ClusterCatalog's name, for an extension to select it by.
	CatalogNameLabel = "olm.operatorframework.io/metadata.name"
	// CatalogdNamespace is where OpenShift runs the server of the ClusterCatalogs.
	CatalogdNamespace = "openshift-catalogd"
)

// VersionsBetween gives an extension's range for all that is after one version, and before another version or minor.
func VersionsBetween(after, before string) string {
	if strings.Count(before, ".") == 1 {
		before += ".0"
	}
	return ">" + after + " <" + before
}

// ClusterExtension holds the fields of OLM v1's type that an upgrade needs.
type ClusterExtension struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              ExtensionSpec   `json:"spec"`
	Status            ExtensionStatus `json:"status,omitzero"`
}

// Progressing gives the condition in which OLM reports its work and its errors.
func (e *ClusterExtension) Progressing() Condition {
	return StandardCondition(e.Status.Conditions, "Progressing")
}

// Outdated reports a status that is about an earlier spec.
func (e *ClusterExtension) Outdated() bool {
	progressing := meta.FindStatusCondition(e.Status.Conditions, "Progressing")
	return progressing != nil && progressing.ObservedGeneration > 0 && progressing.ObservedGeneration < e.Generation
}

// Unresolved reports that OLM has read the catalogs, and found no bundle for the present spec.
func (e *ClusterExtension) Unresolved() bool {
	return !e.Outdated() && strings.Contains(e.Progressing().Message, "no bundles found for package")
}

// ExtensionSpec says what to install, and where. It leaves out spec.config, which can hold secrets.
type ExtensionSpec struct {
	Namespace string `json:"namespace"`
	// ServiceAccount is required by the first releases of OLM v1, and ignored by later ones.
	ServiceAccount struct {
		Name string `json:"name"`
	} `json:"serviceAccount,omitzero"`
	Source struct {
		SourceType string `json:"sourceType"`
		Catalog    struct {
			PackageName string                `json:"packageName"`
			Version     string                `json:"version,omitempty"`
			Channels    []string              `json:"channels,omitempty"`
			Selector    *metav1.LabelSelector `json:"selector,omitempty"`
		} `json:"catalog"`
	} `json:"source"`
}

// ExtensionStatus says what is installed.
type ExtensionStatus struct {
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	Install    struct {
		Bundle struct {
			Name    string `json:"name"`
			Version string `json:"version"`
		} `json:"bundle"`
	} `json:"install,omitzero"`
}
