// Package kubeadm drives the hops of plain Kubernetes, in place and node by node.
package kubeadm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/suites/internal/driver"
	"github.com/hopcheck/hopcheck/suites/internal/wait"
)

const (
	// cordonAnnotation marks our own cordon, so that a resumed run can tell it from a person's.
	cordonAnnotation = "hopcheck.io/cordoned"
	// A kubelet that has not reported by then is asked why.
	kubeletGrace = 30 * time.Second
)

// Machines are the hosts of a kubeadm cluster, which no kubeconfig reaches.
type Machines interface {
	// Deliver puts a version's images on a node, and gives the folder there with its kubeadm, kubelet and kubectl.
	Deliver(ctx context.Context, node, version string) (dir string, err error)
	// Run runs a command on a node, as root.
	Run(ctx context.Context, node string, command ...string) error
}

type kubeadm struct {
	machines Machines
	core     kubernetes.Interface
	source   wait.Source
	progress func(step string)

	stop  context.CancelFunc
	ended chan struct{}

	mutex sync.Mutex
	// step is nil once the hop is done, and ownError is a failure that is not the cluster's.
	step     *converge.Step
	ownError error
}

// New makes the driver. It passes over the nodes that are done, so it can take up a hop that another run began.
func New(core kubernetes.Interface, machines Machines, source wait.Source, progress func(step string)) driver.Driver {
	return &kubeadm{machines: machines, core: core, source: source, progress: progress}
}

func (d *kubeadm) Request(ctx context.Context, hop scenario.Hop, from converge.Target, _ time.Duration) (converge.Target, error) {
	versions, err := scenario.KubernetesVersions(from.Version, []scenario.Hop{hop})
	if err != nil {
		return from, err
	}
	target := from
	target.Version = versions[1].String()
	nodes := slices.Concat(from.Masters, from.Workers)
	d.report(nodes[0], "the new version is being copied to the nodes")
	target.Steps = []converge.Step{*d.step}
	// The work outlives the call that asks for it, until Withdraw.
	ctx, d.stop = context.WithCancel(context.WithoutCancel(ctx))
	d.ended = make(chan struct{})
	go func() {
		defer close(d.ended)
		d.finish(d.upgrade(ctx, nodes, target.Version))
	}()
	return target, nil
}

func (d *kubeadm) report(node, fact string) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.step = &converge.Step{Object: snapshot.Ref{Kind: "Node", Name: node}, Fact: fact}
}

func (d *kubeadm) finish(err error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if refused, ok := errors.AsType[refusal](err); ok {
		d.step = &converge.Step{Object: d.step.Object, Fact: d.step.Fact + ", and failed: " + refused.Output, Failed: true}
		return
	}
	d.ownError = err
	if err == nil {
		d.step = nil
	}
}

func (d *kubeadm) upgrade(ctx context.Context, nodes []string, version string) error {
	first := nodes[0]
	nodes = unfinished(d.source.Snapshot(), nodes, version)
	// kube-proxy rolls on every node as soon as the control plane is done.
	dirs := make([]string, len(nodes))
	for i, node := range nodes {
		var err error
		dirs[i], err = d.machines.Deliver(ctx, node, version)
		if err != nil {
			return fmt.Errorf("copy Kubernetes %s to %s: %w", version, node, err)
		}
	}
	for i, name := range nodes {
		command := append([]string{dirs[i] + "/kubeadm"}, upgradeArgs(version, name == first)...)
		if err := d.upgradeNode(ctx, name, version, dirs[i], command); err != nil {
			return err
		}
	}
	return nil
}

// upgradeArgs gives kubeadm's arguments. The first node upgrades the control plane, and the others only follow it.
func upgradeArgs(version string, first bool) []string {
	if !first {
		return []string{"upgrade", "node", ignoredChecks}
	}
	args := []string{"upgrade", "apply", "v" + version, "--yes", ignoredChecks}
	if strings.Contains(version, "-") {
		args = append(args, "--allow-experimental-upgrades")
	}
	return args
}

// unfinished leaves out the nodes that an earlier run has upgraded.
func unfinished(cluster *snapshot.Snapshot, nodes []string, version string) []string {
	return slices.DeleteFunc(slices.Clone(nodes), func(name string) bool {
		node := snapshot.Get[*corev1.Node](cluster, "", name)
		return runsKubelet(node, version) && node.Annotations[cordonAnnotation] == ""
	})
}

func runsKubelet(node *corev1.Node, version string) bool {
	return node != nil && node.Status.NodeInfo.KubeletVersion == "v"+version && platform.NodeReady(node)
}

// Reconcile only reports on the work, which goes on by itself.
func (d *kubeadm) Reconcile(context.Context, *snapshot.Snapshot, converge.Target) ([]converge.Step, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.step == nil {
		return nil, d.ownError
	}
	return []converge.Step{*d.step}, d.ownError
}

// Withdraw stops the work where it is.
func (d *kubeadm) Withdraw(ctx context.Context, _ converge.Target) (bool, error) {
	if d.stop == nil { // a resumed run that ended before it took the work up
		return false, nil
	}
	d.stop()
	select {
	case <-d.ended:
	case <-ctx.Done():
	}
	return false, nil
}
