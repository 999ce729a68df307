package manager

import (
	"context"
	"crypto/sha256"
	"fmt"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apiequality "k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// served gives a copy of an object in whichever version the cluster serves: PDBs are only v1beta1 before Kubernetes 1.21.
func (s *Manager) served(object client.Object) (*unstructured.Unstructured, error) {
	kind, err := apiutil.GVKForObject(object, s.Client.Scheme())
	if err != nil {
		return nil, err
	}
	mapping, err := s.Client.RESTMapper().RESTMapping(kind.GroupKind())
	if err != nil {
		return nil, err
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object.DeepCopyObject())
	if err != nil {
		return nil, err
	}
	served := &unstructured.Unstructured{Object: fields}
	served.SetGroupVersionKind(mapping.GroupVersionKind)
	return served, nil
}

// Put creates an object, or merges it into the one that exists.
func (s *Manager) Put(ctx context.Context, object client.Object) error {
	_, err := s.Upsert(ctx, object)
	return err
}

// Upsert is Put, and reports whether the object is new.
func (s *Manager) Upsert(ctx context.Context, object client.Object) (created bool, err error) {
	served, err := s.served(object)
	if err != nil {
		return false, err
	}
	err = s.Client.Create(ctx, served)
	created = err == nil
	if apierrors.IsAlreadyExists(err) {
		err = s.Client.Patch(ctx, served, client.Merge)
	}
	if err != nil {
		return false, fmt.Errorf("put %s %s: %w", served.GetKind(), object.GetName(), err)
	}
	return created, nil
}

// Remove deletes an object, if it exists.
func (s *Manager) Remove(ctx context.Context, object client.Object) error {
	served, err := s.served(object)
	if err != nil {
		return err
	}
	return client.IgnoreNotFound(s.Client.Delete(ctx, served))
}

// Patch sends the difference between two states of an object, if it is still in the first.
func (s *Manager) Patch(ctx context.Context, before, after client.Object) error {
	if apiequality.Semantic.DeepEqual(before, after) {
		return nil
	}
	return s.Client.Patch(ctx, after, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}

// Publish writes an object's status if it has changed.
func (s *Manager) Publish(ctx context.Context, before, after client.Object) error {
	if apiequality.Semantic.DeepEqual(before, after) {
		return nil
	}
	return s.Client.Status().Update(ctx, after)
}

// Populate creates namespaces, and then objects, as an installer would.
func (s *Manager) Populate(ctx context.Context, namespaces []string, objects []client.Object) error {
	var first []client.Object
	for _, name := range namespaces {
		first = append(first, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
		// Waiting for kube-controller-manager to make these would fail the first pods.
		objects = append(objects, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: "default"}})
	}
	for _, batch := range [][]client.Object{first, objects} {
		var group errgroup.Group
		group.SetLimit(8)
		for _, object := range batch {
			group.Go(func() error { return client.IgnoreAlreadyExists(s.Client.Create(ctx, object)) })
		}
		if err := group.Wait(); err != nil {
			return err
		}
	}
	return nil
}

// Status gives a condition's status in any API's type for it.
func Status[T ~string](holds bool) T {
	if holds {
		return "True"
	}
	return "False"
}

// Digest gives a short name that depends only on text.
func Digest(text string) string { return fmt.Sprintf("%.4x", sha256.Sum256([]byte(text))) }
