// Package changed finds what differs between two snapshots' objects of one kind, without reading those that stayed.
package changed

import (
	"cmp"
	"iter"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Object is a pointer to an API type.
type Object interface {
	comparable
	metav1.Object
}

// Same reports whether an object is the very one that was seen before. Snapshots share the objects that have not changed.
// One that was built in code has no resource version, and may have been changed in place.
func Same[T Object](before, after T) bool {
	return before == after && after.GetResourceVersion() != ""
}

// Between gives the old and the new state of each object that is not the Same in two lists, which are
// ordered by namespace and name. The old state of an added object is nil, and so is the new state of a removed one.
func Between[T Object](before, after []T) iter.Seq2[T, T] {
	return func(yield func(T, T) bool) {
		before, after := before, after
		for len(before) > 0 || len(after) > 0 {
			var was, is T
			order := compareFirst(before, after)
			if order <= 0 {
				was, before = before[0], before[1:]
			}
			if order >= 0 {
				is, after = after[0], after[1:]
			}
			if !Same(was, is) && !yield(was, is) {
				return
			}
		}
	}
}

// compareFirst orders the first objects of two lists. A list that has run out comes last.
func compareFirst[T Object](a, b []T) int {
	switch {
	case len(a) == 0:
		return 1
	case len(b) == 0:
		return -1
	case a[0] == b[0]:
		return 0
	}
	return cmp.Or(cmp.Compare(a[0].GetNamespace(), b[0].GetNamespace()), cmp.Compare(a[0].GetName(), b[0].GetName()))
}
