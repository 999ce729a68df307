package snapshot

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"reflect"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// WatchKind adds a kind of which hopcheck has no type, such as an operator's custom resource.
// Find gives its objects as *unstructured.Unstructured. The kind need not be served yet.
func (l *Live) WatchKind(ctx context.Context, apiVersion, name string) error {
	return l.WatchKindWhere(ctx, apiVersion, name, nil)
}

// WatchKindWhere is WatchKind for only the objects of which keep is true. Keep may also remove fields, which are then never held or saved.
func (l *Live) WatchKindWhere(ctx context.Context, apiVersion, name string, keep func(*unstructured.Unstructured) bool) error {
	groupVersion, err := schema.ParseGroupVersion(apiVersion)
	if err != nil {
		return err
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if i := slices.IndexFunc(l.kinds, func(k *kind) bool { return k.name == name }); i >= 0 {
		if l.kinds[i].group != groupVersion.Group {
			return fmt.Errorf("%s of %s cannot be told apart from %[1]s of %[3]s; "+
				"judge the operand by another of its objects", name, apiVersion, l.kinds[i].group)
		}
		return nil
	}
	// Secrets must never enter a snapshot.
	if groupVersion.Group == "" && name == "Secret" {
		return fmt.Errorf("a Secret cannot be an operand; judge the operand by another of its objects")
	}
	k := untypedKind(name, groupVersion.Group, groupVersion.Version)
	k.keep = keep
	l.follow(ctx, k)
	return nil
}

func (k *kind) untyped() bool { return k.goType == reflect.TypeFor[unstructured.Unstructured]() }

// discover gives the resource under which an untyped kind is served.
func (a *api) discover(ctx context.Context, k *kind) (metav1.APIResource, error) {
	body, err := a.open(ctx, k, k.versions[0], url.Values{})
	if err != nil {
		return metav1.APIResource{}, err
	}
	defer body.Close()
	var served metav1.APIResourceList
	if err := json.NewDecoder(body).Decode(&served); err != nil {
		return metav1.APIResource{}, err
	}
	for _, resource := range served.APIResources {
		if resource.Kind == k.name && !strings.Contains(resource.Name, "/") {
			return resource, nil
		}
	}
	return metav1.APIResource{}, apierrors.NewNotFound(schema.GroupResource{Group: k.group}, k.name)
}
