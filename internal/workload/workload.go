// Package workload installs what must survive an upgrade, verifies it, and removes it again.
package workload

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/apicall"
)

const (
	// DefaultImage is Kubernetes' own BusyBox for tests, which is built for every architecture.
	DefaultImage = "registry.k8s.io/e2e-test-images/busybox:1.36.1-1"
	// Web names the Deployment that is sampled, and its Service and Route.
	Web = "web"

	// ownerLabel marks what a run made. Nothing without it is removed.
	ownerLabel = "hopcheck.io/workloads"
	// createLimit leaves time for a new CRD to be served, and not much more for a mistyped kind.
	createLimit = time.Minute
)

// State is what a run must remember of its workloads.
type State struct {
	Namespace string `json:"namespace"`
	// Present is true from before the first object is created until all are removed.
	Present bool `json:"present,omitempty"`
	// Replicas is 0 if the built-in workloads are not installed.
	Replicas     int    `json:"replicas,omitempty"`
	StorageClass string `json:"storageClass,omitempty"`
	// Originals is nil until the workloads have first run.
	Originals []original `json:"originals,omitempty"`
	Marker    string     `json:"marker,omitempty"`
}

// NewState chooses a namespace that no other run has.
func NewState() State { return State{Namespace: "hopcheck-" + strings.ToLower(rand.Text()[:8])} }

// Set is the workloads of one run on one cluster.
type Set struct {
	*State
	settings scenario.Workloads
	client   apicall.Client
	core     kubernetes.Interface
}

// New changes nothing in the cluster.
func New(config *rest.Config, settings scenario.Workloads, state *State) (*Set, error) {
	settings.Image = cmp.Or(settings.Image, DefaultImage)
	client, clientErr := apicall.New(config)
	core, err := kubernetes.NewForConfig(config)
	return &Set{State: state, settings: settings, client: client, core: core}, errors.Join(clientErr, err)
}

// Wanted reports whether the scenario has any workloads.
func (s *Set) Wanted() bool { return !s.settings.Skip || len(s.settings.Manifests) > 0 }

// Namespaces gives those that must converge from now on.
func (s *Set) Namespaces() []string {
	names := []string{s.Namespace}
	for _, object := range s.own() {
		names = append(names, object.GetNamespace())
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}

func (s *Set) own() []*unstructured.Unstructured {
	var objects []*unstructured.Unstructured
	for _, manifest := range s.settings.Manifests {
		object := &unstructured.Unstructured{}
		if object.UnmarshalJSON(manifest) == nil { // the scenario has been validated
			objects = append(objects, object)
		}
	}
	return objects
}

// Install creates what is not there yet, and names it.
func (s *Set) Install(ctx context.Context, cluster *snapshot.Snapshot) ([]snapshot.Ref, error) {
	objects := s.own()
	if s.Replicas = min(schedulable(cluster), 2); s.settings.Skip {
		s.Replicas = 0
	}
	if s.Replicas > 0 {
		builtIn, err := s.builtIn(ctx, cluster)
		if err != nil {
			return nil, err
		}
		objects = append(objects, builtIn...)
	}
	// The user's objects need not be restricted, so theirs is only a warning.
	mode := "warn"
	if restrictable(cluster) && len(s.settings.Manifests) == 0 {
		mode = "enforce"
	}
	if err := s.createNamespace(ctx, s.Namespace, map[string]string{"pod-security.kubernetes.io/" + mode: "restricted"}); err != nil {
		return nil, err
	}
	return s.create(ctx, objects)
}

func (s *Set) createNamespace(ctx context.Context, name string, labels map[string]string) error {
	labels[ownerLabel] = s.Namespace
	return apicall.Retry(ctx, func(ctx context.Context) error {
		// A cluster's default node selector would keep the DaemonSet's pods off their nodes.
		meta := metav1.ObjectMeta{Name: name, Labels: labels, Annotations: map[string]string{"openshift.io/node-selector": ""}}
		if _, err := s.core.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: meta}, metav1.CreateOptions{}); err != nil && !apierrors.IsAlreadyExists(err) {
			return fmt.Errorf("create namespace %s: %w", name, err)
		}
		return nil
	})
}

func (s *Set) create(ctx context.Context, objects []*unstructured.Unstructured) (refs []snapshot.Ref, err error) {
	for _, object := range objects {
		if err := unstructured.SetNestedField(object.Object, s.Namespace, "metadata", "labels", ownerLabel); err != nil {
			return nil, err
		}
		limited, cancel := context.WithTimeout(ctx, createLimit)
		err := s.client.Create(limited, object, s.Namespace)
		if cancel(); err != nil {
			return nil, fmt.Errorf("create %s: %w", snapshot.RefTo(object), err)
		}
		refs = append(refs, snapshot.RefTo(object))
	}
	return refs, nil
}

func (s *Set) get(ctx context.Context, apiVersion string, ref snapshot.Ref) (found *unstructured.Unstructured, err error) {
	wanted := &unstructured.Unstructured{}
	wanted.SetAPIVersion(apiVersion)
	wanted.SetKind(ref.Kind)
	wanted.SetNamespace(ref.Namespace)
	err = apicall.Retry(ctx, func(ctx context.Context) error {
		resource, err := s.client.For(wanted, s.Namespace)
		if err == nil {
			found, err = resource.Get(ctx, ref.Name, metav1.GetOptions{})
		}
		if apierrors.IsNotFound(err) || errors.Is(err, apicall.ErrNotServed) {
			found, err = nil, nil
		}
		return err
	})
	return found, err
}

// Remove deletes what the run made, and does not wait for it to go.
func (s *Set) Remove(ctx context.Context) error {
	if !s.Present {
		return nil
	}
	var failures []error
	for _, name := range []string{s.Namespace, s.rebootNamespace()} {
		if err := s.core.CoreV1().Namespaces().Delete(ctx, name, metav1.DeleteOptions{}); !apierrors.IsNotFound(err) {
			failures = append(failures, err)
		}
	}
	for _, object := range slices.Backward(s.own()) {
		failures = append(failures, s.remove(ctx, object))
	}
	err := errors.Join(failures...)
	if err == nil {
		*s.State = NewState()
	}
	return err
}

func (s *Set) remove(ctx context.Context, object *unstructured.Unstructured) error {
	found, err := s.get(ctx, object.GetAPIVersion(), snapshot.RefTo(object))
	if found == nil || found.GetLabels()[ownerLabel] != s.Namespace {
		return err
	}
	resource, err := s.client.For(found, s.Namespace)
	if err == nil {
		err = resource.Delete(ctx, found.GetName(), metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)})
	}
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
