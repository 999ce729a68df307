// Package kubelet plays every node's kubelet with kwok.
package kubelet

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"
	"sigs.k8s.io/kwok/pkg/kwok/controllers"
	kwoklog "sigs.k8s.io/kwok/pkg/log"
	"sigs.k8s.io/kwok/pkg/utils/gotpl"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

const (
	// PowerLabel set to PoweredOff stops a node's kubelet: neither the node nor its pods are played.
	PowerLabel = "hopcheck.io/power"
	// PoweredOff is the value of PowerLabel for a node that is down.
	PoweredOff = "off"
	// RealLabel marks a node that has a kubelet of its own.
	RealLabel = "hopcheck.io/real"
	// LuckyTryVariable, in a container whose command fails, gives the start at which it no longer does.
	LuckyTryVariable = "HOPCHECK_LUCKY_TRY"
	// PodNetwork is the range that is reserved for benchmarks, which no network routes.
	PodNetwork = "198.18.0.0/15"
	// ProvisionerAnnotation marks a claim whose volume a CSI driver must attach.
	ProvisionerAnnotation = "volume.kubernetes.io/storage-provisioner"
)

// Kubelets are the kubelets of one cluster.
type Kubelets struct {
	Config *rest.Config
	// Port is where the API server will ask for logs.
	Port int
	// Cluster gives the present state.
	Cluster func() *snapshot.Snapshot
	// Changed gives a channel that closes when that state next changes.
	Changed func() <-chan struct{}
	// Mirrored reports whether a mirror registry holds an image.
	Mirrored func(image string) bool

	mutex sync.Mutex
	logs  map[types.UID][]logLine
}

// Start plays the nodes and pods until ctx ends.
func (k *Kubelets) Start(ctx context.Context) error {
	stages, err := loadStages(ctx)
	if err != nil {
		return fmt.Errorf("read kwok's stages: %w", err)
	}
	config, started := rest.CopyConfig(k.Config), make(chan struct{})
	defer close(started)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return heldBack{next, started} })
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	controller, err := controllers.NewController(controllers.Config{
		Clock: clock.RealClock{}, TypedClient: client, RESTClient: client.RESTClient(),
		ManageNodesWithLabelSelector: PowerLabel + "!=" + PoweredOff + ",!" + RealLabel,
		CIDR:                         strings.Replace(PodNetwork, ".0/", ".1/", 1), // kwok begins at the address itself
		NodeIP:                       "127.0.0.1", NodePort: k.Port,
		LocalStages: stages, FuncMap: gotpl.FuncMap{"RunPod": k.runPod},
		PodPlayStageParallelism: 4, NodePlayStageParallelism: 2, PodsOnNodeSyncParallelism: 2,
	})
	if err != nil {
		return fmt.Errorf("set up kwok: %w", err)
	}
	go k.terminatePods(ctx, client)
	// kwok logs an error for every pod that is deleted under it.
	return controller.Start(kwoklog.NewContext(ctx, kwoklog.NewLogger(io.Discard, kwoklog.LevelError)))
}

// heldBack keeps kwok from seeing any object until it has started: its node and pod controllers use each other without a lock.
type heldBack struct {
	next    http.RoundTripper
	started <-chan struct{}
}

func (h heldBack) RoundTrip(request *http.Request) (*http.Response, error) {
	<-h.started
	return h.next.RoundTrip(request)
}

// Serve adds the kubelet's log endpoint, which `oc logs` reaches through the API server.
func (k *Kubelets) Serve(routes *http.ServeMux) {
	routes.HandleFunc("GET /containerLogs/{namespace}/{pod}/{container}", k.serveLog)
}
