package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/remotecommand"
	"k8s.io/client-go/util/exec"
	"k8s.io/kubectl/pkg/cmd/util/podcmd"
	"k8s.io/streaming/pkg/httpstream"

	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/suites/internal/wait"
)

// exec waits for a container that runs, and tries again for as long as the command has surely not begun.
func (r *Runner) exec(ctx context.Context, given scenario.Exec) error {
	if r.Watcher.Snapshot().Simulated() {
		return skipped("no container runs on a simulated node")
	}
	pods, err := r.selectionOf(ctx, given.Pods())
	if err != nil {
		return err
	}
	limit := cmp.Or(given.Timeout, r.Timings.Accept)
	defer wait.Announce(r.Progress, limit, fmt.Sprintf("%s in %s", commandLine(given.Program), pods.ref()))()
	var pod snapshot.Ref
	var got *outcome
	var unreachable error
	err = r.poll(ctx, limit, func(ctx context.Context) (err error) {
		var container string
		unreachable = nil
		pod, container, err = r.runningContainer(ctx, pods, given.Container)
		if err != nil {
			return err
		}
		limited, cancel := context.WithTimeout(ctx, limit)
		defer cancel()
		got, err = r.stream(limited, pod, container, given.Command)
		if notBegun(err) {
			unreachable = fmt.Errorf("exec in %s: %w", pod, err)
			return failf(pod, "%v", err)
		}
		r.RanCommand()
		return err
	})
	switch {
	case unreachable != nil:
		return unreachable
	case errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil && got != nil:
		return failf(pod, "%s was still running after %s", commandLine(given.Program), limit)
	case err != nil:
		return err
	}
	return r.judgeOutcome(given.Program, pod, got)
}

func notBegun(err error) bool {
	network, _ := errors.AsType[*net.OpError](err)
	return httpstream.IsUpgradeFailure(err) || (network != nil && network.Op == "dial")
}

func (r *Runner) runningContainer(ctx context.Context, pods selection, wanted string) (pod snapshot.Ref, container string, err error) {
	objects, err := r.read(ctx, pods)
	if err != nil {
		return pod, "", err
	}
	problem := failf(pods.ref(), "there is no such pod")
	for _, object := range objects {
		typed := &corev1.Pod{}
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, typed); err != nil {
			return pod, "", err
		}
		chosen, err := podcmd.FindOrDefaultContainerByName(typed, wanted, true, io.Discard)
		if err != nil {
			return pod, "", err
		}
		runs := slices.ContainsFunc(platform.Containers(typed), func(status corev1.ContainerStatus) bool {
			return status.Name == chosen.Name && status.State.Running != nil
		})
		if runs && typed.DeletionTimestamp == nil {
			return snapshot.RefTo(typed), chosen.Name, nil
		}
		problem = failf(snapshot.RefTo(typed), "container %s is not running, and the pod is %s", chosen.Name, typed.Status.Phase)
	}
	return pod, "", problem
}

// stream speaks WebSocket, and SPDY to an API server that is older than Kubernetes 1.30, as kubectl does.
func (r *Runner) stream(ctx context.Context, pod snapshot.Ref, container string, command []string) (*outcome, error) {
	core, err := corev1client.NewForConfig(r.Config)
	if err != nil {
		return nil, err
	}
	options := &corev1.PodExecOptions{Container: container, Command: command, Stdout: true, Stderr: true}
	address := core.RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("exec").
		VersionedParams(options, scheme.ParameterCodec).URL()
	websocket, websocketErr := remotecommand.NewWebSocketExecutor(r.Config, http.MethodGet, address.String())
	spdy, spdyErr := remotecommand.NewSPDYExecutor(r.Config, http.MethodPost, address)
	if err := errors.Join(websocketErr, spdyErr); err != nil {
		return nil, err
	}
	executor, err := remotecommand.NewFallbackExecutor(websocket, spdy, func(err error) bool {
		return httpstream.IsUpgradeFailure(err) || httpstream.IsHTTPSProxyError(err)
	})
	if err != nil {
		return nil, err
	}
	got := &outcome{}
	err = executor.StreamWithContext(ctx, remotecommand.StreamOptions{Stdout: &got.stdout, Stderr: &got.stderr})
	if exit, exited := errors.AsType[exec.CodeExitError](err); exited {
		got.exitCode = exit.Code
		return got, nil
	}
	return got, err
}
