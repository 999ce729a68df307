package snapshot

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hopcheck/hopcheck/internal/platform"
)

// kubeVirtKind is read from captures and files of events. A live snapshot has it only as a scenario's operand.
func kubeVirtKind() *kind {
	k := untypedKind(platform.KubeVirtKind, "kubevirt.io", "v1")
	k.resource = "kubevirts"
	// Its spec can hold patches to workloads, with anything in them.
	k.keep = func(kubeVirt *unstructured.Unstructured) bool {
		delete(kubeVirt.Object, "spec")
		return true
	}
	return k.asOnDemand()
}

// Untyped gives the objects of a kind of which hopcheck has no type, such as one that Live.WatchKind has added.
func (s *Snapshot) Untyped(kind string) (objects []*unstructured.Unstructured) {
	t := s.tables[kind]
	if t == nil {
		return nil
	}
	for _, object := range t.objects {
		if untyped, ok := object.(*unstructured.Unstructured); ok {
			objects = append(objects, untyped)
		}
	}
	return objects
}
