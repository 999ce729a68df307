package upgrade

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/kubectl/pkg/drain"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/apicall"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/tool"
	"github.com/hopcheck/hopcheck/internal/usage"
	"github.com/hopcheck/hopcheck/internal/wait"
)

const (
	// cordonAnnotation marks our own cordon, so that a resumed run can tell it from a person's.
	cordonAnnotation = "hopcheck.io/cordoned"
	// A kubelet that has not reported by then is asked why.
	kubeletGrace = 30 * time.Second
	// A node in a container has no kernel config to verify, and an image that is truly missing is diagnosed later.
	ignoredChecks   = "--ignore-preflight-errors=SystemVerification,ImagePull"
	kubeadmAttempts = 5
	// The kubeadm of a run that was killed goes on in its node, and the next must wait for it.
	alone = `exec 9<"${1%/*}"; flock 9; exec "$@"`
	// These take the folder with the new programs.
	replaceKubelet = `for program in kubeadm kubectl kubelet; do install "$1/$program" "$(command -v "$program")"; done; systemctl restart kubelet`
	kubeletStaysUp = `[ "$(systemctl show kubelet --property NRestarts --value)" -lt 3 ] || { journalctl --unit kubelet --no-pager --output cat | grep -iE 'error|unknown flag|failed' | tail -n 3; exit 1; }`
)

// Machines are the hosts of a kubeadm cluster, which no kubeconfig reaches.
type Machines interface {
	// Deliver puts a version's images on a node, and gives the folder there with its kubeadm, kubelet and kubectl.
	Deliver(ctx context.Context, node, version string) (dir string, err error)
	// Run runs a command on a node, as root.
	Run(ctx context.Context, node string, command ...string) error
}

// KubernetesPath gives the start and then each hop's version. It refuses a path that breaks the skew policy.
func KubernetesPath(from string, path []scenario.Hop) ([]release.Version, error) {
	var versions []release.Version
	for i, hop := range append([]scenario.Hop{{To: from}}, path...) {
		version, err := release.Parse(hop.To)
		if err != nil || !version.Exact() || !release.IsKubernetes(hop.To) {
			return nil, usage.Errorf("%q is not an exact Kubernetes version; give one such as 1.30.3", hop.To)
		}
		if !hop.Plain() {
			return nil, usage.Errorf("the hop to %s has settings that only OpenShift knows; give only its version", version)
		}
		if versions = append(versions, version); i == 0 {
			continue
		}
		switch previous := versions[i-1]; {
		case version.Compare(previous) <= 0:
			return nil, usage.Errorf("%s is not newer than %s, and kubeadm does not go back; reorder the path", version, previous)
		case version.Minor().Compare(previous.Minor().Next()) > 0:
			return nil, usage.Errorf("%s to %s skips a minor, which Kubernetes' skew policy forbids; add a hop to a %s release", previous, version, previous.Minor().Next())
		}
	}
	return versions, nil
}

type kubeadm struct {
	machines Machines
	core     kubernetes.Interface
	live     *snapshot.Live
	progress func(step string)

	stop  context.CancelFunc
	ended chan struct{}

	mutex sync.Mutex
	// step is nil once the hop is done, and trouble is a failure that is not the cluster's.
	step    *converge.Step
	trouble error
}

// NewKubeadm makes a driver that upgrades plain Kubernetes in place, node by node. It passes over
// the nodes that are done, so it can take up a hop that another run began.
func NewKubeadm(config *rest.Config, machines Machines, live *snapshot.Live, progress func(step string)) (Driver, error) {
	core, err := kubernetes.NewForConfig(config)
	return &kubeadm{machines: machines, core: core, live: live, progress: progress}, err
}

func (d *kubeadm) Request(ctx context.Context, hop scenario.Hop, from converge.Target, _ time.Duration) (converge.Target, error) {
	versions, err := KubernetesPath(from.Version, []scenario.Hop{hop})
	if err != nil {
		return from, err
	}
	target := from
	target.Version = versions[1].String()
	nodes := slices.Concat(from.Masters, from.Workers)
	d.report(nodes[0], "the new version is being copied to the nodes")
	// The work outlives the spec that asks for it, until Withdraw.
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

// refusal is a command's "no" about the cluster itself.
type refusal struct{ tool.Failure }

func (d *kubeadm) finish(err error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if refused, ok := errors.AsType[refusal](err); ok {
		d.step = &converge.Step{Object: d.step.Object, Fact: d.step.Fact + ", and failed: " + refused.Output, Failed: true}
	} else if d.trouble = err; err == nil {
		d.step = nil
	}
}

func (d *kubeadm) run(ctx context.Context, node string, command ...string) error {
	err := d.machines.Run(ctx, node, command...)
	// From 125 up it is the container engine or the shell that could not run the command.
	if failure, refused := errors.AsType[tool.Failure](err); refused && failure.Code > 0 && failure.Code < 125 {
		return refusal{failure}
	}
	return err
}

// neverBegan is true when kubeadm stopped while reading its settings or in its own checks, and so changed nothing.
func (r refusal) neverBegan() bool {
	return slices.ContainsFunc([]string{"unable to fetch the kubeadm-config ConfigMap", "config] FATAL", "Some fatal errors occurred"},
		func(sign string) bool { return strings.Contains(r.Output, sign) })
}

// runKubeadm bears the false starts that a healthy cluster gives. The control plane's new kubelet may restart
// the API server seconds after it has reported ready, and kubeadm gives its trial Job only 15 seconds.
func (d *kubeadm) runKubeadm(ctx context.Context, node string, command []string) error {
	command = append([]string{"sh", "-ec", alone, "sh"}, command...)
	for attempt := 1; ; attempt++ {
		err := d.run(ctx, node, command...)
		if refused, _ := errors.AsType[refusal](err); attempt == kubeadmAttempts || !refused.neverBegan() {
			return err
		}
		d.progress(node + ": kubeadm stopped before it changed anything, and runs again")
		// If the server stays away, the next attempt says so in kubeadm's words.
		_ = apicall.Retry(ctx, func(ctx context.Context) error {
			return d.core.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error()
		})
	}
}

func (d *kubeadm) upgrade(ctx context.Context, nodes []string, version string) error {
	first, cluster := nodes[0], d.live.Snapshot()
	nodes = slices.DeleteFunc(slices.Clone(nodes), func(name string) bool {
		node := snapshot.Get[*corev1.Node](cluster, "", name)
		return runsKubelet(node, version) && node.Annotations[cordonAnnotation] == ""
	})
	// kube-proxy rolls on every node as soon as the control plane is done.
	dirs := make([]string, len(nodes))
	for i, node := range nodes {
		var err error
		if dirs[i], err = d.machines.Deliver(ctx, node, version); err != nil {
			return fmt.Errorf("copy Kubernetes %s to %s: %w", version, node, err)
		}
	}
	for i, name := range nodes {
		command := []string{dirs[i] + "/kubeadm", "upgrade", "node", ignoredChecks}
		if name == first {
			command = []string{dirs[i] + "/kubeadm", "upgrade", "apply", "v" + version, "--yes", ignoredChecks}
			if strings.Contains(version, "-") {
				command = append(command, "--allow-experimental-upgrades")
			}
		}
		if err := d.upgradeNode(ctx, name, version, dirs[i], command); err != nil {
			return err
		}
	}
	return nil
}

func runsKubelet(node *corev1.Node, version string) bool {
	return node != nil && node.Status.NodeInfo.KubeletVersion == "v"+version && platform.NodeReady(node)
}

func (d *kubeadm) upgradeNode(ctx context.Context, node, version, dir string, command []string) error {
	for _, stage := range []struct {
		fact string
		do   func() error
	}{
		{"kubeadm upgrade " + command[2] + " is running", func() error { return d.runKubeadm(ctx, node, command) }},
		{"it is being drained", func() error { return errors.Join(d.cordon(ctx, node, true), d.drain(ctx, node)) }},
		{"its new kubelet is starting", func() error {
			if err := d.run(ctx, node, "sh", "-ec", replaceKubelet, "sh", dir); err != nil {
				return err
			}
			return d.awaitKubelet(ctx, node, version)
		}},
		{"it is being uncordoned", func() error { return d.cordon(ctx, node, false) }},
	} {
		d.report(node, stage.fact)
		d.progress(node + ": " + stage.fact)
		if err := stage.do(); err != nil {
			return fmt.Errorf("%s: %s: %w", node, stage.fact, err)
		}
	}
	return nil
}

func (d *kubeadm) cordon(ctx context.Context, node string, cordoned bool) error {
	mark := "null"
	if cordoned {
		mark = `"true"`
	}
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%s}},"spec":{"unschedulable":%t}}`, cordonAnnotation, mark, cordoned)
	return apicall.Retry(ctx, func(ctx context.Context) error {
		_, err := d.core.CoreV1().Nodes().Patch(ctx, node, types.MergePatchType, patch, metav1.PatchOptions{})
		return err
	})
}

// drain never gives up: it is for the referee to say that a drain is stuck, and on what.
func (d *kubeadm) drain(ctx context.Context, node string) error {
	helper := &drain.Helper{
		Ctx: ctx, Client: d.core, Force: true, IgnoreAllDaemonSets: true, DeleteEmptyDirData: true, GracePeriodSeconds: -1,
		EvictErrorRetryDelay: 2 * time.Second, Timeout: time.Minute, Out: io.Discard, ErrOut: io.Discard,
	}
	for drain.RunNodeDrain(helper, node) != nil {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(time.Second):
		}
	}
	return nil
}

func (d *kubeadm) awaitKubelet(ctx context.Context, name, version string) (failure error) {
	asked := time.Now()
	err := wait.Until(ctx, d.live, func(cluster *snapshot.Snapshot) bool {
		if cluster.Stale() == nil && runsKubelet(snapshot.Get[*corev1.Node](cluster, "", name), version) {
			return true
		}
		if time.Since(asked) > kubeletGrace {
			asked, failure = time.Now(), d.run(ctx, name, "sh", "-c", kubeletStaysUp)
		}
		return failure != nil
	})
	return errors.Join(err, failure)
}

// Accepted is always true: there is nobody to ask.
func (*kubeadm) Accepted(*snapshot.Snapshot, converge.Target) bool { return true }

func (d *kubeadm) Steer(context.Context, *snapshot.Snapshot, converge.Target) error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return d.trouble
}

func (d *kubeadm) Steps() []converge.Step {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.step == nil {
		return nil
	}
	return []converge.Step{*d.step}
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
