package upgrade

import (
	"context"
	"errors"
	"fmt"
	"time"

	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/apicall"
	"github.com/hopcheck/hopcheck/internal/lookup"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/usage"
)

const releasePatch = `{"spec":{"release":{"image":%s}}}`

type hosted struct {
	offers
	name            string
	clusters, pools dynamic.ResourceInterface
	// previous is the image from before the present hop, and patched the NodePools that it has reached.
	previous string
	patched  map[string]bool
}

func getHostedCluster(ctx context.Context, clusters dynamic.ResourceInterface, name string) (*hyperv1.HostedCluster, error) {
	object, err := clusters.Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	var cluster hyperv1.HostedCluster
	return &cluster, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &cluster)
}

// GuestConfig fetches a hosted cluster's own kubeconfig from its management cluster. It stays in memory.
func GuestConfig(ctx context.Context, management *rest.Config, namespace, name string) (*rest.Config, error) {
	client, dynamicErr := dynamic.NewForConfig(management)
	core, err := kubernetes.NewForConfig(management)
	if err = errors.Join(dynamicErr, err); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, apicall.AttemptLimit)
	defer cancel()
	cluster, err := getHostedCluster(ctx, resourceOf(client, hyperv1.GroupVersion.String(), "HostedCluster", namespace), name)
	switch {
	case apierrors.IsNotFound(err):
		return nil, usage.Errorf("the cluster has no HostedCluster %s/%s; give the management cluster's kubeconfig, and a name from `oc get hostedclusters -A`", namespace, name)
	case err != nil:
		return nil, fmt.Errorf("read HostedCluster %s/%s: %w", namespace, name, err)
	case cluster.Status.KubeConfig == nil:
		return nil, fmt.Errorf("HostedCluster %s/%s has no kubeconfig yet; wait for its install", namespace, name)
	}
	secret, err := core.CoreV1().Secrets(namespace).Get(ctx, cluster.Status.KubeConfig.Name, metav1.GetOptions{})
	if err != nil {
		return nil, fmt.Errorf("read the guest's kubeconfig: %w", err)
	}
	config, err := clientcmd.RESTConfigFromKubeConfig(secret.Data["kubeconfig"])
	// The parser's own message could quote the Secret. A plugin would be a program from the cluster, run here.
	if err != nil || config.ExecProvider != nil || config.AuthProvider != nil {
		return nil, fmt.Errorf("the Secret %s/%s does not hold a kubeconfig with its credentials inside", namespace, secret.Name)
	}
	// Whoever needs a proxy to reach the management cluster needs it for the guest too.
	config.Proxy, config.UserAgent, config.WarningHandler = management.Proxy, management.UserAgent, management.WarningHandler
	config.QPS, config.Burst = management.QPS, management.Burst
	return config, nil
}

// NewHosted makes a driver that upgrades a hosted cluster through its management cluster: the
// control plane first, and then each NodePool in turn. Live follows both clusters.
func NewHosted(management, guest *rest.Config, namespace, name string, live *snapshot.Live, progress func(step string)) (Driver, error) {
	client, dynamicErr := dynamic.NewForConfig(management)
	core, err := kubernetes.NewForConfig(guest)
	if err = errors.Join(dynamicErr, err); err != nil {
		return nil, err
	}
	api := hyperv1.GroupVersion.String()
	d := &hosted{name: name, patched: map[string]bool{}, clusters: resourceOf(client, api, "HostedCluster", namespace), pools: resourceOf(client, api, "NodePool", namespace)}
	d.offers = offers{core: core, live: live, progress: progress, setChannel: func(ctx context.Context, channel string) error {
		_, err := mergePatch(ctx, d.clusters, name, `{"spec":{"channel":%s}}`, channel)
		return err
	}}
	return d, nil
}

func (d *hosted) Request(ctx context.Context, hop scenario.Hop, from converge.Target, grace time.Duration) (converge.Target, error) {
	cluster := from.HostedCluster(d.live.Snapshot())
	if cluster == nil {
		return from, errors.New("the HostedCluster has gone")
	}
	if cluster.Spec.ControlPlaneRelease != nil {
		return from, usage.Errorf("the HostedCluster's spec.controlPlaneRelease pins its management side, which a hop would leave behind; remove it first")
	}
	update, target, err := d.prepare(ctx, hop, from, grace)
	if err != nil {
		return from, err
	}
	target.Hosted = &converge.HostedTarget{Namespace: cluster.Namespace, Name: cluster.Name, Requested: update.Image, NodePools: !hop.ControlPlaneOnly}
	if release.Digest(update.Image) == "" {
		target.Image = "" // the guest will report the digest that the tag resolves to
	}
	if d.patched = map[string]bool{}; cluster.Spec.Release.Image != update.Image {
		d.previous = cluster.Spec.Release.Image
	}
	var forced *string // null removes an earlier hop's, which would block this one
	if hop.Force {
		forced = &update.Image
	}
	generation, err := mergePatch(ctx, d.clusters, d.name, `{"metadata":{"annotations":{%s:%s}},"spec":{"release":{"image":%s}}}`,
		hyperv1.ForceUpgradeToAnnotation, forced, update.Image)
	if err != nil {
		return target, fmt.Errorf("request the update: %w", err)
	}
	d.progress("requested " + update.Image + " for the control plane")
	return target, await(ctx, d.live, grace, func(now *snapshot.Snapshot) bool {
		cluster := target.HostedCluster(now)
		return cluster != nil && cluster.Generation >= generation
	})
}

func (*hosted) Accepted(cluster *snapshot.Snapshot, target converge.Target) bool {
	return accepted(cluster, target)
}

// Steer patches the next NodePool once all before it is done. Pools never follow by themselves.
func (d *hosted) Steer(ctx context.Context, cluster *snapshot.Snapshot, target converge.Target) error {
	hostedCluster, version := target.HostedCluster(cluster), target.Release(cluster).Version
	if hostedCluster == nil || !target.Hosted.NodePools {
		return nil
	}
	if newest, completed := platform.HostedNewest(hostedCluster); !completed || newest.Version != version {
		return nil
	}
	for _, pool := range lookup.NodePools(cluster, hostedCluster) {
		if pool.Spec.Release.Image != target.Hosted.Requested && !d.patched[pool.Name] {
			if _, err := mergePatch(ctx, d.pools, pool.Name, releasePatch, target.Hosted.Requested); err != nil {
				return fmt.Errorf("upgrade NodePool %s: %w", pool.Name, err)
			}
			d.patched[pool.Name] = true
			d.progress(fmt.Sprintf("requested %s for NodePool %s (%s)", version, pool.Name, pool.Spec.Management.UpgradeType))
		}
		if !converge.NodePoolDone(pool, version) {
			break
		}
	}
	return nil
}

// Withdraw acts only on a refusal. Once HyperShift has begun, going back would be a downgrade.
func (d *hosted) Withdraw(ctx context.Context, target converge.Target) (bool, error) {
	if d.previous == "" { // an earlier run made the request
		newest, _ := platform.Newest(d.live.Snapshot().Version())
		d.previous = newest.Image
	}
	cluster, err := getHostedCluster(ctx, d.clusters, d.name)
	if err == nil {
		_, refused := platform.HostedRefusal(cluster)
		if newest, _ := platform.HostedNewest(cluster); !refused || cluster.Spec.Release.Image != target.Hosted.Requested || newest.Version == target.Version {
			return false, nil
		}
		_, err = mergePatch(ctx, d.clusters, d.name, releasePatch, d.previous)
	}
	if err != nil {
		return false, fmt.Errorf("withdraw the request: %w; it may start by itself, so set the HostedCluster's release back to %s", err, d.previous)
	}
	return true, nil
}
