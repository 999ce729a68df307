package edit

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// field is one value that a change has replaced. A list counts as one value, and nil stands for none.
type field struct {
	Path []string `json:"path"`
	Old  any      `json:"old"`
	New  any      `json:"new"`
}

func (f field) String() string { return strings.Join(f.Path, ".") }

func (f field) in(object *unstructured.Unstructured) any {
	value, _, _ := unstructured.NestedFieldNoCopy(object.Object, f.Path...)
	return value
}

func (f field) isNew(object *unstructured.Unstructured) bool {
	return reflect.DeepEqual(f.in(object), f.New)
}

func (f field) isOld(object *unstructured.Unstructured) bool {
	return reflect.DeepEqual(f.in(object), f.Old)
}

func (f field) set(object *unstructured.Unstructured, value any) error {
	if value == nil {
		unstructured.RemoveNestedField(object.Object, f.Path...)
		return nil
	}
	return unstructured.SetNestedField(object.Object, value, f.Path...)
}

func differences(path []string, old, wanted map[string]any) (fields []field) {
	both := map[string]any{}
	maps.Copy(both, old)
	maps.Copy(both, wanted)
	for _, key := range slices.Sorted(maps.Keys(both)) {
		below := append(slices.Clone(path), key)
		oldInner, wasMap := old[key].(map[string]any)
		wantedInner, isMap := wanted[key].(map[string]any)
		// Others add their own labels and annotations, also to an object that had none.
		shared := slices.Equal(path, []string{"metadata"})
		switch {
		case isMap && (wasMap || shared):
			fields = append(fields, differences(below, oldInner, wantedInner)...)
		case !reflect.DeepEqual(old[key], wanted[key]):
			fields = append(fields, field{Path: below, Old: old[key], New: wanted[key]})
		}
	}
	return fields
}

// asStored gives the fields with the new values that the API server has made of them.
func asStored(sent []field, stored *unstructured.Unstructured) (fields []field) {
	for _, f := range sent {
		f.New = f.in(stored)
		fields = append(fields, f)
	}
	return fields
}
