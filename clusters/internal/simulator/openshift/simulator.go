// Package openshift plays OpenShift's controllers on a plain Kubernetes: the cluster-version
// operator, the cluster operators and the machine-config operator.
package openshift

import (
	"context"
	"fmt"
	"hash/fnv"
	"log/slog"
	"math/rand/v2"
	"slices"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes"

	"github.com/hopcheck/hopcheck/clusters/internal/simulator/clusterspec"
	"github.com/hopcheck/hopcheck/clusters/internal/simulator/ingress"
	"github.com/hopcheck/hopcheck/clusters/internal/simulator/manager"
	"github.com/hopcheck/hopcheck/clusters/internal/simulator/olm"
	"github.com/hopcheck/hopcheck/clusters/internal/simulator/twin"
	"github.com/hopcheck/hopcheck/e2e/release"
)

const (
	// Passes are at least minPause apart, to batch changes, and at most maxPause, to serve timers.
	minPause = 20 * time.Millisecond
	maxPause = 100 * time.Millisecond
)

// ControlPlane is the Kubernetes under the simulator.
type ControlPlane interface {
	manager.Kubernetes
	Kubeconfig() string
	// Prepare gets ready to run the Kubernetes that a release ships, and MoveTo restarts at it.
	Prepare(ctx context.Context, version release.Version) error
	MoveTo(ctx context.Context, version release.Version) error
	// ReleaseScheduler starts the scheduler, which a twin does without until its pods are seated.
	ReleaseScheduler() error
}

// Simulator is the simulated OpenShift of one cluster. Its controllers run in turn on one goroutine.
type Simulator struct {
	*manager.Manager
	plane ControlPlane
	// management is set for a hosted cluster.
	management *manager.Manager

	spec    clusterspec.Spec
	payload []clusterspec.Component
	faults  faults
	// mechanisms are those of the hop that was last asked for. See also mechanismsOf.
	mechanisms clusterspec.Mechanisms
	// twin is set for the twin of a captured cluster, and handed then holds the release that each operator is at.
	twin   *twin.Blueprint
	handed map[string]release.Version

	cvo      versionOperator
	renderer renderer
	olm      *olm.OLM
	router   *ingress.Router
	// served holds the kinds that the cluster has, and servedFor the last minor that added its own.
	served    sets.Set[string]
	servedFor release.Minor
	// routers holds what each IngressController last asked of its Deployment.
	routers map[string]routerSettings
	// redirected is true once a fleet manager has moved an update on.
	redirected bool
	// retries counts those of an operator in a hot loop.
	retries int32
	// apiServerAt is the release for which the control plane last started.
	apiServerAt string
	// network is set for a cluster behind a proxy.
	network *proxiedNetwork
	// attacher acts with the CSI attacher's own token.
	attacher kubernetes.Interface
}

// New prepares the simulator. Management is nil unless the cluster is hosted. Nothing is written before Run.
func New(spec clusterspec.Spec, plane ControlPlane, management manager.Kubernetes) (s *Simulator, err error) {
	s = &Simulator{spec: spec, plane: plane, apiServerAt: spec.Version, served: sets.New[string](), routers: map[string]routerSettings{}}
	s.renderer = renderer{whole: map[string]*mcfgv1.MachineConfig{}, last: map[string]rendering{}}
	if err := s.loadFaults(); err != nil {
		return nil, err
	}
	s.payload, err = spec.Payload()
	if err != nil {
		return nil, err
	}
	s.Manager, err = manager.New(plane)
	if err != nil {
		return nil, err
	}
	s.SingleNode = spec.Masters() == 1
	s.olm = olm.New(s.Manager, &s.mechanisms, func(ctx context.Context, pkg string, version release.Version) error {
		return s.rewrite(ctx, pkg, version, s.mechanisms)
	})
	if management != nil {
		s.management, err = manager.New(management)
	}
	return s, err
}

// Imitate makes the cluster a twin. Call it before Run.
func (s *Simulator) Imitate(blueprint *twin.Blueprint) {
	installed, _ := release.Parse(s.spec.Version) // install reports one that is none
	s.twin = blueprint
	s.payload = blueprint.Components
	s.handed = map[string]release.Version{}
	for _, component := range s.payload {
		s.handed[component.Name] = installed
	}
}

// Run installs the cluster, sets up its faults, calls ready, and plays OpenShift until ctx ends.
func (s *Simulator) Run(ctx context.Context, ready func()) (err error) {
	if err := s.install(ctx); err != nil {
		return fmt.Errorf("install OpenShift %s: %w", s.spec.Version, err)
	}
	err = s.Start(ctx, s.mirrored, slices.Concat(olm.Kinds(), []string{
		"ClusterVersion", "ClusterOperator", "MachineConfigPool", "MachineConfig", "Infrastructure", "ImageContentSourcePolicy",
		"PersistentVolumeClaim", "VolumeAttachment", "Service", "ImageDigestMirrorSet", "KubeletConfig", "ContainerRuntimeConfig",
	})...)
	if err == nil {
		err = s.Live.WatchKind(ctx, ingressControllerDefinition().APIVersion(), ingressControllerKind)
	}
	if err == nil && s.management != nil {
		err = s.management.Start(ctx, s.mirrored, "HostedCluster", "NodePool")
	}
	if err == nil && s.twin != nil {
		err = s.seatTwin(ctx)
	} else if err == nil && s.spec.Cluster.Proxy != nil {
		s.network, err = startProxiedNetwork(ctx)
	}
	if err != nil || !s.reconcileUntil(ctx, s.handedOver) {
		return err
	}
	if err := s.setUpFaults(ctx); err != nil {
		return err
	}
	ready()
	s.reconcileUntil(ctx, func() bool { return false })
	return nil
}

// reconcileUntil gives false if ctx ends first.
func (s *Simulator) reconcileUntil(ctx context.Context, done func() bool) bool {
	for ctx.Err() == nil {
		changed := s.Live.Changed()
		if s.Refresh() && s.Cluster.Version() != nil && (s.management == nil || s.management.Refresh()) {
			s.reconcile(ctx)
			if done() {
				return true
			}
		}
		time.Sleep(minPause)
		select {
		case <-changed:
		case <-time.After(maxPause - minPause):
		}
	}
	return false
}

type controller func(context.Context) []error

func (s *Simulator) reconcile(ctx context.Context) {
	controllers := []controller{s.runVersionOperator, s.runOperators, s.runPools, s.runDaemons, s.runAutoUpdater}
	if s.twin != nil {
		controllers = append(controllers, s.keepResidents)
	} else if s.management != nil {
		controllers = []controller{s.runHostedCluster, s.runNodePools, s.runVersionOperator, s.runOperators}
	}
	for _, run := range slices.Concat([]controller{s.runFaults}, controllers, []controller{s.router.Reconcile}) {
		// The snapshot lags our own writes, so these only mean "try again".
		err := utilerrors.FilterOut(utilerrors.NewAggregate(run(ctx)),
			apierrors.IsConflict, apierrors.IsAlreadyExists, apierrors.IsNotFound)
		if err != nil && ctx.Err() == nil {
			slog.Warn("a simulated controller will retry", "error", err)
		}
	}
}

// mirrored plays a mirror registry that was filled for the install and never again.
func (s *Simulator) mirrored(image string) bool {
	for _, component := range s.payload {
		if image == clusterspec.Image(component.Deployment, s.spec.Version) {
			return true
		}
		for _, operand := range component.Operands {
			if image == clusterspec.Image(operand.Name, s.spec.Version) {
				return true
			}
		}
	}
	return false
}

// chance gives a number in [0, 1) that depends only on the seed and the subject, not on timing.
func (s *Simulator) chance(subject string) float64 {
	hash := fnv.New64a()
	hash.Write([]byte(subject))
	return rand.New(rand.NewPCG(s.spec.Seed, hash.Sum64())).Float64()
}

// jitter gives between half of span and one and a half times span.
func (s *Simulator) jitter(subject string, span time.Duration) time.Duration {
	return time.Duration(float64(span) * (0.5 + s.chance(subject)))
}
