package diff

import (
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hopcheck/hopcheck/internal/mask"
)

// trimmed gives an object as it may be stored: without secrets, and without the bulk that says nothing about how a cluster is set up.
// It takes the object apart.
func trimmed(object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	fields := object.Object
	keepOnly(fields, "metadata", "name generateName namespace uid resourceVersion labels annotations finalizers")
	kind := object.GroupVersionKind().GroupKind()
	switch {
	case kind.Kind == "CustomResourceDefinition":
		keepOnly(fields, "spec", "scope versions conversion preserveUnknownFields")
		keepOnly(fields, "status", "storedVersions")
		for _, version := range entries(fields, "spec", "versions") {
			keepOnly(version, "", "name served storage deprecated")
		}
	case isNode(kind):
		keepOnly(fields, "", "apiVersion kind metadata status")
		keepOnly(fields, "metadata", "name resourceVersion labels")
		keepOnly(fields, "status", "addresses nodeInfo")
		keepOnly(fields, "status.nodeInfo", nodeVersions)
	case kind.Kind == "ClusterVersion":
		// What the update service offers changes by the hour, and the last request is history.
		drop(fields, "spec.desiredUpdate status.availableUpdates status.conditionalUpdates status.conditionalUpdateRisks")
		keepOnly(fields, "status.desired", "version image architecture")
	case kind.Kind == "ClusterOperator":
		drop(fields, "status.relatedObjects status.extension")
	case kind.Kind == "ClusterServiceVersion":
		// The rest is the operator's bundle, which the version stands for.
		keepOnly(fields, "metadata", "name namespace resourceVersion")
		keepOnly(fields, "spec", "version")
		keepOnly(fields, "status", "phase")
	case kind.Kind == "Subscription":
		keepOnly(fields, "status", "installedCSV state")
	case kind.Kind == "InsightsOperator":
		drop(fields, "status.gatherStatus status.insightsReport")
	case kind.Kind == "CatalogSource", areaOf(kind) == Workloads:
		// Their status is of this moment, and `diagnose` judges it.
		drop(fields, "status")
	}
	masked, err := mask.Copy(fields)
	return &unstructured.Unstructured{Object: masked}, err
}

// keepOnly deletes all but some fields, given as words, of the object at a dotted path.
func keepOnly(object map[string]any, path, fields string) {
	for step := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '.' }) {
		object, _ = object[step].(map[string]any)
	}
	for field := range object {
		if !strings.Contains(" "+fields+" ", " "+field+" ") {
			delete(object, field)
		}
	}
}

// drop deletes the fields at dotted paths, given as words.
func drop(object map[string]any, paths string) {
	for path := range strings.FieldsSeq(paths) {
		unstructured.RemoveNestedField(object, strings.Split(path, ".")...)
	}
}
