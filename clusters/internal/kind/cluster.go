// Package kind makes kind clusters, and gives an upgrade access to their nodes.
package kind

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"
	kindcluster "sigs.k8s.io/kind/pkg/cluster"
	kindexec "sigs.k8s.io/kind/pkg/exec"

	"github.com/hopcheck/hopcheck/clusters/internal/simulator/kubelet"
	"github.com/hopcheck/hopcheck/internal/redact"
	"github.com/hopcheck/hopcheck/internal/tool"
)

const (
	// Simulated nodes send no heartbeat, and their controllers are quicker than the default rate allows.
	simulationPatch = `kind: ClusterConfiguration
controllerManager:
  extraArgs: {node-monitor-grace-period: 87600h, node-monitor-period: 300ms, node-eviction-rate: "100", kube-api-qps: "500", kube-api-burst: "1000"}
scheduler:
  extraArgs: {kube-api-qps: "500", kube-api-burst: "1000"}
`
	// kind's own network plugin would try to route to the simulated nodes. One real node needs no routes.
	loneNetwork = `{"cniVersion":"0.3.1","name":"lone","plugins":[{"type":"ptp","ipam":{"type":"host-local","dataDir":"/run/cni-ipam",
"ranges":[[{"subnet":"10.244.255.0/24"}]],"routes":[{"dst":"0.0.0.0/0"}]}}]}`
	adminKubeconfig = "--kubeconfig=/etc/kubernetes/admin.conf"
)

// Cluster is what is stored about a kind cluster.
type Cluster struct {
	// Name is kind's name for it. It is random, so that it cannot be that of someone else's cluster.
	Name   string `json:"name"`
	Engine string `json:"engine"`
	Images Images `json:"images"`
}

// Shape is what Create makes.
type Shape struct {
	Image   string
	Workers int
	// Simulated readies the cluster for simulated nodes, and keeps its own node for the control plane.
	Simulated bool
}

func (c *Cluster) controlPlane() string { return c.Name + "-control-plane" }

// CreateLimit bounds Create, which usually takes a minute or two.
const CreateLimit = 20 * time.Minute

// Create makes the cluster, and writes no kubeconfig but the given one. Call Delete whatever it returns.
func (c *Cluster) Create(ctx context.Context, shape Shape, kubeconfig string, log *tool.Log) error {
	ctx, cancel := context.WithTimeoutCause(ctx, CreateLimit, fmt.Errorf("kind has not created the cluster after %s", CreateLimit))
	defer cancel()
	config := &v1alpha4.Cluster{Nodes: []v1alpha4.Node{{Role: v1alpha4.ControlPlaneRole}}}
	config.Nodes = append(config.Nodes, slices.Repeat([]v1alpha4.Node{{Role: v1alpha4.WorkerRole}}, shape.Workers)...)
	if shape.Simulated {
		config.Nodes[0].Labels = map[string]string{kubelet.RealLabel: "true"}
		config.KubeadmConfigPatches = []string{simulationPatch}
		config.Networking.DisableDefaultCNI = true
	}
	create := func() error {
		return c.provider(log).Create(c.Name, kindcluster.CreateWithV1Alpha4Config(config), kindcluster.CreateWithNodeImage(shape.Image),
			kindcluster.CreateWithKubeconfigPath(kubeconfig), kindcluster.CreateWithRetain(true))
	}
	created := make(chan error, 1)
	go func() {
		err := create()
		// Clusters that start together race to make kind's one network. The loser has made nothing yet.
		if err != nil && strings.Contains(err.Error(), "failed to ensure podman network") {
			err = create()
		}
		created <- err
	}()
	select {
	case err := <-created:
		if err != nil {
			return fmt.Errorf("kind could not create the cluster: %w", explained(err, log))
		}
	case <-ctx.Done():
		c.abandon(created, kubeconfig)
		return context.Cause(ctx)
	}
	if !shape.Simulated {
		return nil
	}
	network := c.exec(log, c.controlPlane(), "install", "-D", "/dev/stdin", "/etc/cni/net.d/00-lone.conflist")
	network.Stdin = strings.NewReader(loneNetwork)
	return errors.Join(network.Run(ctx),
		// Simulated pods' addresses are made up, and the API server must not dial them.
		c.exec(log, c.controlPlane(), "ip", "route", "add", "unreachable", kubelet.PodNetwork).Run(ctx),
		c.exec(log, c.controlPlane(), "kubectl", adminKubeconfig, "taint", "node", c.controlPlane(),
			"node-role.kubernetes.io/control-plane:NoSchedule").Run(ctx))
}

// abandon stops a Create, which takes no context, by deleting the nodes under it.
func (c *Cluster) abandon(created <-chan error, kubeconfig string) {
	for {
		_ = c.Delete(kubeconfig, nil) // the caller deletes again, and reports that
		select {
		case <-created:
			return
		case <-time.After(time.Second):
		}
	}
}

func explained(err error, log *tool.Log) error {
	failed := kindexec.RunErrorForError(err)
	if failed == nil {
		return err
	}
	output := redact.Secrets(string(failed.Output))
	log.Print(output)
	return fmt.Errorf("%w: %s", err, redact.Line(output[max(len(output)-600, 0):], 600))
}

// Delete removes the cluster's nodes, if it has any.
func (c *Cluster) Delete(kubeconfig string, log *tool.Log) error {
	if err := c.provider(log).Delete(c.Name, kubeconfig); err != nil {
		return explained(err, log)
	}
	return nil
}

// DeleteCommand gives what a person would type for Delete.
func (c *Cluster) DeleteCommand(kubeconfig string) string {
	return tool.Command{
		Env:  []string{engineVariable + "=" + c.Engine},
		Args: []string{"kind", "delete", "cluster", "--name", c.Name, "--kubeconfig", kubeconfig},
	}.String()
}

func (c *Cluster) exec(log *tool.Log, node string, command ...string) tool.Command {
	return c.engine(log, append([]string{"exec", "--interactive", node}, command...)...)
}

// IdleImage gives an image on the nodes that runs and does nothing.
func (c *Cluster) IdleImage(ctx context.Context) (string, error) {
	listed, err := c.exec(nil, c.controlPlane(), "ctr", "--namespace=k8s.io", "images", "list", "--quiet").Output(ctx)
	for image := range strings.FieldsSeq(listed) {
		if strings.Contains(image, "/pause:") {
			return image, nil
		}
	}
	return "", errors.Join(errors.New("the node image holds no pause image"), err)
}
