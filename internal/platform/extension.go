package platform

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ExtensionAPIVersion is the API of OLM v1, whose own types are not published as a module of their own.
const ExtensionAPIVersion = "olm.operatorframework.io/v1"

// ClusterExtension holds the fields of OLM v1's type that an upgrade needs.
type ClusterExtension struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              ExtensionSpec   `json:"spec"`
	Status            ExtensionStatus `json:"status,omitzero"`
}

// ExtensionSpec says what to install, and where.
type ExtensionSpec struct {
	Namespace      string `json:"namespace"`
	ServiceAccount struct {
		Name string `json:"name"`
	} `json:"serviceAccount"`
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
