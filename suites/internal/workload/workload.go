// Package workload installs what must survive an upgrade, reads it back, and removes it again.
package workload

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/apicall"
	"github.com/hopcheck/hopcheck/suites/internal/edit"
	"github.com/hopcheck/hopcheck/suites/internal/wait"
)

const (
	// Web names the Deployment that is sampled, and its Service and Route.
	Web = "web"
	// Balancer names the Deployment's LoadBalancer Service, and Port is that of every Service.
	Balancer = "balancer"
	Port     = "8080"
	// Agent names the DaemonSet that samples the pod network and DNS, and its Service.
	Agent = "agent"
	// OwnerLabel has the workloads' namespace as its value on what they consist of.
	OwnerLabel = edit.OwnerLabel
	// NamespacePattern matches the namespaces that runs make.
	NamespacePattern = "hopcheck-*"

	// createLimit leaves time for the webhook of a new operator to answer.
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
	// User and Group are the first of the namespace's ranges, or 0 if it has none.
	User  int64 `json:"user,omitempty"`
	Group int64 `json:"group,omitempty"`
	// Originals is nil until the workloads have first run.
	Originals []original `json:"originals,omitempty"`
	// Marker is what the first Job read from the volume.
	Marker string `json:"marker,omitempty"`
}

// NewNamespaceName gives one that no other run has.
func NewNamespaceName() string { return "hopcheck-" + strings.ToLower(rand.Text()[:8]) }

// NewState gives that of a run which has installed nothing yet.
func NewState() State { return State{Namespace: NewNamespaceName()} }

// IsOurs reports whether a namespace is named as those that runs make.
func IsOurs(namespace string) bool {
	matched, _ := path.Match(NamespacePattern, namespace) // the pattern is well formed
	return matched
}

// Set is the workloads of one run on one cluster.
type Set struct {
	*State
	settings scenario.Workloads
	client   apicall.Client
}

// New changes nothing in the cluster.
func New(client apicall.Client, settings scenario.Workloads, state *State) *Set {
	settings.Image = cmp.Or(settings.Image, scenario.DefaultWorkloadImage)
	return &Set{State: state, settings: settings, client: client}
}

// Wanted reports whether the scenario has anything to install.
func (s *Set) Wanted() bool { return !s.settings.Skip || len(s.settings.Manifests) > 0 }

// Namespaces gives those that must converge while the workloads are there.
func (s *Set) Namespaces() []string {
	names := []string{s.Namespace}
	for _, object := range s.own() {
		names = append(names, object.GetNamespace())
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}

// Install creates what is not there yet, with a first Job for this step. It names what it has created.
// The editor merges those of the scenario's manifests whose objects exist.
func (s *Set) Install(
	ctx context.Context, cluster *snapshot.Snapshot, step int, editor *edit.Editor, progress func(string),
) ([]snapshot.Ref, error) {
	const advice = "install the workloads: %w; to do without, use --skip-workloads"
	namespace, err := s.installNamespace(ctx, cluster, progress)
	if err != nil {
		return nil, fmt.Errorf(advice, err)
	}
	own, err := s.installManifests(ctx, editor, progress)
	if err != nil || s.Replicas == 0 {
		return append(namespace, own...), err
	}
	objects, err := s.builtIn(ctx, cluster, step)
	if err != nil {
		return nil, fmt.Errorf(advice, err)
	}
	builtIn, err := s.create(ctx, objects, progress)
	if err != nil {
		return nil, fmt.Errorf(advice, err)
	}
	return slices.Concat(namespace, own, builtIn), nil
}

func (s *Set) installNamespace(ctx context.Context, cluster *snapshot.Snapshot, progress func(string)) ([]snapshot.Ref, error) {
	s.Replicas = s.replicas(cluster)
	if s.Replicas > 0 {
		if err := s.chooseClass(ctx); err != nil {
			return nil, err
		}
	}
	made, err := s.create(ctx, []client.Object{s.namespace(cluster)}, progress)
	if err != nil {
		return nil, err
	}
	return made, s.awaitNamespace(ctx, progress)
}

func (s *Set) namespace(cluster *snapshot.Snapshot) *corev1.Namespace {
	// The user's objects need not be restricted, so with them a breach is only a warning.
	mode := "warn"
	if restrictable(cluster) && len(s.settings.Manifests) == 0 {
		mode = "enforce"
	}
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name:   s.Namespace,
		Labels: map[string]string{"pod-security.kubernetes.io/" + mode: "restricted"},
		// A cluster's default node selector would keep the DaemonSet's pods off their nodes.
		Annotations: map[string]string{"openshift.io/node-selector": ""},
	}}
}

func (s *Set) create(ctx context.Context, objects []client.Object, progress func(string)) ([]snapshot.Ref, error) {
	var refs []snapshot.Ref
	for _, object := range objects {
		labels := map[string]string{}
		maps.Copy(labels, object.GetLabels())
		labels[OwnerLabel] = s.Namespace
		object.SetLabels(labels)
		limited, cancel := context.WithTimeout(ctx, createLimit)
		ended := wait.Announce(progress, createLimit, "the API server to accept "+snapshot.RefTo(object).String())
		err := s.client.Create(limited, object, s.Namespace)
		ended()
		cancel()
		if err != nil {
			return nil, fmt.Errorf("create %s: %w", snapshot.RefTo(object), err)
		}
		refs = append(refs, snapshot.RefTo(object))
	}
	return refs, nil
}

// Get reads an object from the API server, or gives nil. The workloads' namespace is the default.
func (s *Set) Get(ctx context.Context, apiVersion string, ref snapshot.Ref) (*unstructured.Unstructured, error) {
	object := &unstructured.Unstructured{}
	object.SetAPIVersion(apiVersion)
	object.SetKind(ref.Kind)
	object.SetNamespace(ref.Namespace)
	object.SetName(ref.Name)
	exists, err := s.client.Get(ctx, object, s.Namespace)
	if !exists {
		return nil, err
	}
	return object, nil
}

// Remove deletes what the run made, and does not wait for it to go.
func (s *Set) Remove(ctx context.Context) error {
	if !s.Present {
		return nil
	}
	var failures []error
	// A run that the first release began may have the second of these.
	for _, name := range []string{s.Namespace, s.Namespace + "-reboot"} {
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
		failures = append(failures, client.IgnoreNotFound(s.client.Once.Delete(ctx, namespace)))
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

func (s *Set) remove(ctx context.Context, object client.Object) error {
	exists, err := s.client.Get(ctx, object, s.Namespace)
	if !exists || object.GetLabels()[OwnerLabel] != s.Namespace {
		return err
	}
	return client.IgnoreNotFound(s.client.Once.Delete(ctx, object, client.PropagationPolicy(metav1.DeletePropagationBackground)))
}
