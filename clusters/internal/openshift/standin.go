// Package openshift plays OpenShift's controllers on a plain Kubernetes: the cluster-version
// operator, the cluster operators and the machine-config operator.
package openshift

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/hopcheck/hopcheck/clusters/internal/kubelet"
	"github.com/hopcheck/hopcheck/clusters/internal/world"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

const (
	// Passes are at least minPause apart, to batch changes, and at most maxPause, to serve timers.
	minPause = 20 * time.Millisecond
	maxPause = 100 * time.Millisecond
)

// ControlPlane is the Kubernetes under the stand-ins.
type ControlPlane interface {
	Config() *rest.Config
	Kubelets() (port int, routes *http.ServeMux)
	// Prepare gets ready to run the Kubernetes that a release ships, and MoveTo restarts at it.
	Prepare(ctx context.Context, version release.Version) error
	MoveTo(ctx context.Context, version release.Version) error
}

// StandIn is the stand-in OpenShift of one cluster. Its controllers run in turn on one goroutine.
type StandIn struct {
	spec       world.Spec
	mechanisms world.Mechanisms
	manifests  []*unstructured.Unstructured
	payload    []world.Component

	plane     ControlPlane
	client    client.Client
	clientset kubernetes.Interface
	live      *snapshot.Live
	kubelets  *kubelet.Kubelets
	// stopKubelets ends the present kwok controller.
	stopKubelets context.CancelFunc

	// cluster is the state that the present pass works on.
	cluster *snapshot.Snapshot
	timers  timers
	cvo     versionOperator
	// apiServerAt is the release for which the control plane last started.
	apiServerAt string
}

// New prepares the stand-ins. Nothing is written before Run.
func New(spec world.Spec, plane ControlPlane) (*StandIn, error) {
	s := &StandIn{spec: spec, plane: plane, apiServerAt: spec.Version, timers: timers{}}
	for _, name := range spec.Faults {
		fault, err := spec.LoadFault(name, &s.mechanisms)
		if err != nil {
			return nil, err
		}
		s.manifests = append(s.manifests, fault.Manifests...)
	}
	types := runtime.NewScheme()
	err := errors.Join(scheme.AddToScheme(types), apiextensionsv1.AddToScheme(types), configv1.Install(types), mcfgv1.Install(types))
	if err != nil {
		return nil, err
	}
	if s.payload, err = world.Payload(); err != nil {
		return nil, err
	}
	if s.client, err = client.New(plane.Config(), client.Options{Scheme: types}); err != nil {
		return nil, err
	}
	s.clientset, err = kubernetes.NewForConfig(plane.Config())
	return s, err
}

// Run installs the cluster, sets up its faults, calls installed, and plays OpenShift until ctx ends.
func (s *StandIn) Run(ctx context.Context, installed func()) error {
	if err := s.install(ctx); err != nil {
		return fmt.Errorf("install OpenShift %s: %w", s.spec.Version, err)
	}
	var err error
	s.live, err = snapshot.Watch(ctx, s.plane.Config(), "ClusterVersion", "ClusterOperator", "MachineConfigPool", "MachineConfig",
		"Infrastructure", "ImageContentSourcePolicy", "Node", "Pod", "Deployment", "DaemonSet", "StatefulSet", "Job")
	if err != nil {
		return err
	}
	port, routes := s.plane.Kubelets()
	s.kubelets = &kubelet.Kubelets{Config: s.plane.Config(), Port: port, Cluster: s.live.Snapshot, Mirrored: s.mirrored}
	s.kubelets.Serve(routes)
	if err := s.restartKubelets(ctx); err != nil {
		return err
	}
	if !s.reconcileUntil(ctx, s.installed) {
		return nil
	}
	for _, manifest := range s.manifests {
		if err := s.put(ctx, manifest); err != nil {
			return fmt.Errorf("set up a fault: %w", err)
		}
	}
	installed()
	s.reconcileUntil(ctx, func() bool { return false })
	return nil
}

// reconcileUntil gives false if ctx ends first.
func (s *StandIn) reconcileUntil(ctx context.Context, done func() bool) bool {
	for ctx.Err() == nil {
		changed := s.live.Changed()
		if s.cluster = s.live.Snapshot(); s.cluster.Stale() == nil && s.cluster.Version() != nil {
			if done() {
				return true
			}
			s.reconcile(ctx)
		}
		time.Sleep(minPause)
		select {
		case <-changed:
		case <-time.After(maxPause - minPause):
		}
	}
	return false
}

func (s *StandIn) reconcile(ctx context.Context) {
	for _, controller := range []func(context.Context) []error{s.runVersionOperator, s.runOperators, s.runPools, s.runDaemons} {
		// The snapshot lags our own writes, so these two only mean "try again".
		if err := utilerrors.FilterOut(utilerrors.NewAggregate(controller(ctx)), apierrors.IsConflict, apierrors.IsAlreadyExists); err != nil {
			slog.Warn("a stand-in controller will retry", "error", err)
		}
	}
}

// restartKubelets also serves after an API restart, when kwok's own watches would back off for seconds.
func (s *StandIn) restartKubelets(ctx context.Context) error {
	if s.stopKubelets != nil {
		s.stopKubelets()
	}
	ctx, s.stopKubelets = context.WithCancel(ctx)
	return s.kubelets.Start(ctx)
}

// mirrored plays a mirror registry that was filled for the install and never again.
func (s *StandIn) mirrored(image string) bool {
	for _, component := range s.payload {
		if image == world.Image(component.Deployment, s.spec.Version) {
			return true
		}
		for _, operand := range component.Operands {
			if image == world.Image(operand.Name, s.spec.Version) {
				return true
			}
		}
	}
	return false
}

// chance gives a number in [0, 1) that depends only on the seed and the subject, not on timing.
func (s *StandIn) chance(subject string) float64 {
	hash := fnv.New64a()
	hash.Write([]byte(subject))
	return rand.New(rand.NewPCG(s.spec.Seed, hash.Sum64())).Float64()
}

// jitter gives between half of span and one and a half times span.
func (s *StandIn) jitter(subject string, span time.Duration) time.Duration {
	return time.Duration(float64(span) * (0.5 + s.chance(subject)))
}

// timers remember when each named state began. Like the real controllers', they live in memory.
type timers map[string]time.Time

// held gives how long a state has lasted, and restarts its timer when it does not hold.
func (t timers) held(name string, holds bool) time.Duration {
	if !holds {
		delete(t, name)
		return 0
	}
	if _, running := t[name]; !running {
		t[name] = time.Now()
	}
	return time.Since(t[name])
}
