package kind

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/hopcheck/hopcheck/internal/tool"
)

// exportImages runs in a node image, whose images lie in containerd's store. Its arguments are a
// version and a pattern. It writes those of kubeadm's images that match and that the store holds.
// Without --local, which containerd 1 may lack, containerd 2's export can exit 0 before it has written all.
const exportImages = `containerd >/dev/null 2>&1 &
timeout 60 sh -c 'until ctr version; do sleep 0.2; done' >/dev/null 2>&1
wanted=$(kubeadm config images list --kubernetes-version "$1" 2>/dev/null | grep -E "$2")
held=$(ctr --namespace=k8s.io images list --quiet | grep -Fx "$wanted")
local_flag=$(ctr images export --help | grep -o -m 1 -e --local || true)
ctr --namespace=k8s.io images export $local_flag - $held`

// copyAttempts is how often a copy to a node is tried. One that is cut short does no harm, and the next replaces it.
const copyAttempts = 3

// Machines are a kind cluster's nodes, for upgrade.Machines.
type Machines struct {
	Cluster *Cluster
	Log     *tool.Log
}

// Run runs a command on a node, and gives its output.
func (m Machines) Run(ctx context.Context, node string, command ...string) error {
	// A name comes from the cluster's API, and must not lead to another container.
	if !strings.HasPrefix(node, m.Cluster.Name+"-") {
		return fmt.Errorf("node %s is not one of kind's", node)
	}
	return m.Cluster.exec(m.Log, node, command...).Run(ctx)
}

// Deliver copies a version's programs and images from its node image to a node, and gives the programs' folder.
func (m Machines) Deliver(ctx context.Context, node, version string) (string, error) {
	image, dir := m.Cluster.Images.Of(version), "/var/lib/hopcheck/"+version
	if err := errors.Join(m.Cluster.Fetch(ctx, image, m.Log, func(string) {}), m.Run(ctx, node, "mkdir", "-p", dir)); err != nil {
		return "", err
	}
	inImage := func(program string, args ...string) tool.Command {
		return m.Cluster.engine(m.Log, append([]string{
			"run", "--rm", "--network=none", "--log-driver=none", "--security-opt=seccomp=unconfined", "--entrypoint=" + program, image,
		}, args...)...)
	}
	held, err := inImage("cat", "/kind/version").Output(ctx)
	if err == nil && held != "v"+version {
		err = fmt.Errorf("%s holds Kubernetes %s, not %s; correct --node-image", image, held, version)
	}
	if err != nil {
		return "", err
	}
	needed := "kube-proxy|coredns|pause"
	if node == m.Cluster.controlPlane() {
		needed = "."
	}
	return dir, errors.Join(
		pipe(ctx, inImage("tar", "-cC", "/usr/bin", "kubeadm", "kubelet", "kubectl"), m.Cluster.exec(m.Log, node, "tar", "-xC", dir)),
		pipe(ctx, inImage("bash", "-ec", exportImages, "export", "v"+version, needed),
			m.Cluster.exec(m.Log, node, "ctr", "--namespace=k8s.io", "images", "import", "--no-unpack", "-")))
}

func pipe(ctx context.Context, from, to tool.Command) error {
	for attempt := 1; ; attempt++ {
		err := pipeOnce(ctx, from, to)
		if err == nil || attempt == copyAttempts || ctx.Err() != nil {
			return err
		}
		to.Log.Print("the copy failed, and is being retried: " + err.Error())
	}
}

func pipeOnce(ctx context.Context, from, to tool.Command) error {
	reader, writer := io.Pipe()
	from.Stdout, to.Stdin = writer, reader
	sent := make(chan error, 1)
	go func() {
		sent <- from.Run(ctx)
		writer.Close()
	}()
	err := to.Run(ctx)
	_, _ = io.Copy(io.Discard, reader) // an archive can end in padding that its reader never asks for
	return errors.Join(<-sent, err)
}
