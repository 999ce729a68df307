package diff

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/hopcheck/hopcheck/e2e/internal/dump"
)

// onlySpec is a field that marks an object of which nothing else was collected.
const onlySpec = "hopcheck.io/only-spec"

// captureFile is one file of a capture, while it is read into a cluster.
type captureFile struct {
	origin
	into *Cluster
	// listed holds what the file has all of, if it turns out to be whole.
	listed sets.Set[listing]
	// identities holds the UIDs of its ClusterVersions.
	identities sets.Set[string]
	// objects counts those of any kind, and lists.
	objects int
	retyped bool
}

// parse gives an error for a file that was meant to hold objects, and cannot be read in full.
func (f *captureFile) parse(data []byte, given bool) error {
	documents, err := dump.Documents(data)
	for _, document := range documents {
		var value any
		err = errors.Join(err, json.Unmarshal(document, &value))
		err = errors.Join(err, f.add(value, f.kind, false))
	}
	switch {
	case !given && !f.promised && !bytes.Contains(data, []byte("apiVersion")):
		return nil // one of the other files that lie about in captures
	case err == nil && f.objects == 0 && f.kind.Empty() && (given || f.promised):
		return fmt.Errorf("it holds no Kubernetes object; %w", dump.ErrNotData)
	}
	return err
}

// add takes an object, a List or a bare array. Objects that state no kind are of the one that is implied.
func (f *captureFile) add(value any, implied schema.GroupKind, inList bool) error {
	if items, isArray := value.([]any); isArray {
		return f.addList(items, implied)
	}
	fields, isObject := value.(map[string]any)
	if !isObject {
		return nil
	}
	object := &unstructured.Unstructured{Object: fields}
	stated := object.GroupVersionKind().GroupKind()
	items, hasItems := fields["items"].([]any)
	switch {
	case stated.Kind == "Table":
		return dump.ErrTable
	// oc writes a list's kind after its items, so a list without one has lost its end, and perhaps that of its last item.
	case hasItems && stated.Kind == "" && object.GetAPIVersion() != "":
		return errors.Join(f.addList(items[:max(len(items)-1, 0)], implied), errors.New("the list is cut short"))
	case hasItems && stated.Kind == "":
		return f.addList(items, implied)
	case strings.HasSuffix(stated.Kind, "List"):
		stated.Kind = strings.TrimSuffix(stated.Kind, "List")
		return f.addList(items, stated)
	case stated.Kind == "" && implied.Empty():
		return nil
	case stated.Kind == "":
		object.SetGroupVersionKind(implied.WithVersion("v1"))
		f.retyped = true
	}
	return f.addObject(object, inList)
}

func (f *captureFile) addList(items []any, kind schema.GroupKind) error {
	f.objects++
	// An empty list shows that there are none, for the namespace that its path names.
	if len(items) == 0 && f.promised {
		f.listed.Insert(listing{kind, f.namespace})
	}
	var failures []error
	for _, item := range items {
		failures = append(failures, f.add(item, kind, true))
	}
	return errors.Join(failures...)
}

func (f *captureFile) addObject(object *unstructured.Unstructured, inList bool) error {
	f.objects++
	kind := object.GroupVersionKind().GroupKind()
	if areaOf(kind) == "" {
		return nil
	}
	if name := text(object.Object, "name"); name != "" && object.Object["metadata"] == nil {
		object.SetName(name)
		object.SetNamespace(f.namespace)
		object.Object[onlySpec] = true
	}
	if object.GetName() == "" {
		return fmt.Errorf("a %s has no name, so it is cut short", kind.Kind)
	}
	if inList || f.oneOfAll {
		f.listed.Insert(listing{kind, object.GetNamespace()})
	}
	if kind.Kind == "ClusterVersion" && object.GetUID() != "" {
		f.identities.Insert(string(object.GetUID()))
	}
	return f.into.add(object)
}
