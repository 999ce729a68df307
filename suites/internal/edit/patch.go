package edit

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"
)

// Patch gives what an object's JSON is to become.
type Patch func(kind schema.GroupVersionKind, current []byte) ([]byte, error)

// MergePatch is a JSON merge patch, of RFC 7386.
func MergePatch(patch []byte) Patch {
	return func(_ schema.GroupVersionKind, current []byte) ([]byte, error) {
		return jsonpatch.MergePatch(current, patch)
	}
}

// JSONPatch is a list of operations, of RFC 6902.
func JSONPatch(patch []byte) Patch {
	return func(_ schema.GroupVersionKind, current []byte) ([]byte, error) {
		operations, err := jsonpatch.DecodePatch(patch)
		if err != nil {
			return nil, err
		}
		return operations.Apply(current)
	}
}

// StrategicPatch merges lists by their keys, which only Kubernetes' own kinds declare.
func StrategicPatch(patch []byte) Patch {
	return func(kind schema.GroupVersionKind, current []byte) ([]byte, error) {
		typed := builtInType(kind)
		if typed == nil {
			return nil, fmt.Errorf("kind %s takes no strategic patch; use merge or json", kind.Kind)
		}
		return strategicpatch.StrategicMergePatch(current, patch, typed)
	}
}

// builtInType gives nil for a kind that is not Kubernetes' own. The scheme has OpenShift's types too.
func builtInType(kind schema.GroupVersionKind) runtime.Object {
	if strings.Contains(kind.Group, ".") && !strings.HasSuffix(kind.Group, ".k8s.io") {
		return nil
	}
	typed, _ := scheme.Scheme.New(kind) // nil for a kind that it does not know
	return typed
}

func mergeManifest(manifest *unstructured.Unstructured) Patch {
	return func(kind schema.GroupVersionKind, current []byte) ([]byte, error) {
		patch, err := json.Marshal(manifest)
		if err != nil {
			return nil, err
		}
		if builtInType(kind) != nil {
			return StrategicPatch(patch)(kind, current)
		}
		return MergePatch(patch)(kind, current)
	}
}

func (p Patch) on(current *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	data, err := json.Marshal(current)
	if err != nil {
		return nil, err
	}
	data, err = p(current.GroupVersionKind(), data)
	if err != nil {
		return nil, err
	}
	wanted := &unstructured.Unstructured{}
	if err := wanted.UnmarshalJSON(data); err != nil {
		return nil, fmt.Errorf("the patch leaves no %s", current.GetKind()) // the decoder's error quotes the object
	}
	foldStringData(wanted)
	return wanted, nil
}

// foldStringData does what the API server does to a Secret, since that field is never read back.
func foldStringData(object *unstructured.Unstructured) {
	plain, found, _ := unstructured.NestedStringMap(object.Object, "stringData")
	if !found || object.GetKind() != "Secret" {
		return
	}
	delete(object.Object, "stringData")
	for key, value := range plain {
		// If data is no map, the API server says so.
		_ = unstructured.SetNestedField(object.Object, base64.StdEncoding.EncodeToString([]byte(value)), "data", key)
	}
}

// clean gives a copy without what the API server and the controllers write, as in the output of `oc get -o yaml`.
func clean(object *unstructured.Unstructured) *unstructured.Unstructured {
	object = object.DeepCopy()
	delete(object.Object, "status")
	for _, name := range []string{
		"uid", "resourceVersion", "generation", "creationTimestamp",
		"deletionTimestamp", "deletionGracePeriodSeconds", "managedFields", "selfLink",
	} {
		unstructured.RemoveNestedField(object.Object, "metadata", name)
	}
	return object
}

// KindsDefinedBy gives the kind that a CRD defines, in each version that it serves. Any other object defines none.
func KindsDefinedBy(object *unstructured.Unstructured) (kinds []schema.GroupVersionKind) {
	var definition apiextensionsv1.CustomResourceDefinition
	if object.GetKind() != "CustomResourceDefinition" ||
		runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &definition) != nil {
		return nil
	}
	for _, version := range definition.Spec.Versions {
		if version.Served {
			kinds = append(kinds, schema.GroupVersionKind{
				Group: definition.Spec.Group, Version: version.Name, Kind: definition.Spec.Names.Kind,
			})
		}
	}
	return kinds
}
