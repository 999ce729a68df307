// Package manager gives the simulated controllers what they share of one Kubernetes cluster: its
// state, a client, its kubelets, and the means to run workloads on it.
package manager

import (
	"context"
	"errors"
	"net/http"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	routev1 "github.com/openshift/api/route/v1"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/hopcheck/hopcheck/clusters/internal/simulator/kubelet"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

// Kubernetes is a running control plane.
type Kubernetes interface {
	Config() *rest.Config
	Kubelets() (port int, routes *http.ServeMux)
}

// Manager is used from one goroutine.
type Manager struct {
	Client    client.Client
	Clientset kubernetes.Interface
	Live      *snapshot.Live
	Kubelets  *kubelet.Kubelets
	// Cluster is the state that the present pass works on.
	Cluster *snapshot.Snapshot
	Timers  Timers
	// SingleNode leaves each workload one replica.
	SingleNode bool

	kubernetes   Kubernetes
	stopKubelets context.CancelFunc
	// drains holds those that are under way, by node.
	drains map[string]*nodeDrain
}

// New connects to a control plane.
func New(plane Kubernetes) (*Manager, error) {
	known := runtime.NewScheme()
	err := errors.Join(scheme.AddToScheme(known), apiextensionsv1.AddToScheme(known), configv1.Install(known), mcfgv1.Install(known),
		olmv1alpha1.AddToScheme(known), hyperv1.AddToScheme(known), routev1.Install(known), operatorv1.Install(known))
	if err != nil {
		return nil, err
	}
	s := &Manager{kubernetes: plane, Timers: Timers{}, drains: map[string]*nodeDrain{}}
	s.Client, err = client.New(plane.Config(), client.Options{Scheme: known})
	if err != nil {
		return nil, err
	}
	s.Clientset, err = kubernetes.NewForConfig(plane.Config())
	return s, err
}

// Start follows the workloads and the given kinds, and plays the kubelets, until ctx ends.
// Mirrored reports whether a mirror registry holds an image.
func (s *Manager) Start(ctx context.Context, mirrored func(image string) bool, kinds ...string) (err error) {
	kinds = append(kinds, "Node", "Pod", "Deployment", "DaemonSet", "StatefulSet", "Job", "PodDisruptionBudget")
	s.Live, err = snapshot.Watch(ctx, s.kubernetes.Config(), kinds...)
	if err != nil {
		return err
	}
	port, routes := s.kubernetes.Kubelets()
	s.Kubelets = &kubelet.Kubelets{
		Config:   s.kubernetes.Config(),
		Port:     port,
		Cluster:  s.Live.Snapshot,
		Changed:  s.Live.Changed,
		Mirrored: mirrored,
	}
	s.Kubelets.Serve(routes)
	return s.RestartKubelets(ctx)
}

// RestartKubelets serves after an API restart, when kwok's own watches would back off for seconds.
func (s *Manager) RestartKubelets(ctx context.Context) error {
	if s.stopKubelets != nil {
		s.stopKubelets()
	}
	ctx, s.stopKubelets = context.WithCancel(ctx)
	return s.Kubelets.Start(ctx)
}

// Refresh begins a pass, and reports whether the state is current.
func (s *Manager) Refresh() bool {
	s.Cluster = s.Live.Snapshot()
	return s.Cluster.Stale() == nil
}

// Timers remember when each named state began. Like the real controllers', they live in memory.
type Timers map[string]time.Time

// Held gives how long a state has lasted, and restarts its timer when it does not hold.
func (t Timers) Held(name string, holds bool) time.Duration {
	if !holds {
		delete(t, name)
		return 0
	}
	if _, running := t[name]; !running {
		t[name] = time.Now()
	}
	return time.Since(t[name])
}
