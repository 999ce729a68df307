package snapshot

import (
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Object is a pointer to an API type, such as *corev1.Pod. Objects in a snapshot must not be changed.
type Object interface {
	metav1.Object
	GetObjectKind() schema.ObjectKind
}

// Ref names an object, which need not exist.
type Ref struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// RefTo names an object.
func RefTo(object Object) Ref {
	kind := reflect.TypeOf(object).Elem().Name()
	if untyped, ok := object.(*unstructured.Unstructured); ok {
		kind = untyped.GetKind()
	}
	return Ref{Kind: kind, Namespace: object.GetNamespace(), Name: object.GetName()}
}

func (r Ref) String() string {
	if r.Namespace == "" {
		return r.Kind + "/" + r.Name
	}
	return r.Kind + "/" + r.Namespace + "/" + r.Name
}
