package kubeadm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hopcheck/hopcheck/internal/apicall"
	"github.com/hopcheck/hopcheck/internal/tool"
)

const (
	// A node in a container has no kernel config to verify, and an image that is truly missing is diagnosed later.
	ignoredChecks   = "--ignore-preflight-errors=SystemVerification,ImagePull"
	kubeadmAttempts = 5
	// The kubeadm of a run that was killed goes on in its node, and the next must wait for it.
	withLock = `exec 9<"${1%/*}"; flock 9; exec "$@"`
	// These take the folder with the new programs.
	replaceKubelet = `for program in kubeadm kubectl kubelet; do install "$1/$program" "$(command -v "$program")"; done; systemctl restart kubelet`
	kubeletStaysUp = `[ "$(systemctl show kubelet --property NRestarts --value)" -lt 3 ] || { journalctl --unit kubelet --no-pager --output cat | grep -iE 'error|unknown flag|failed' | tail -n 3; exit 1; }`
)

// refusal is the failure of a command that did run on its node, and so says something about the cluster.
type refusal struct{ tool.Failure }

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
	// Newer releases say "[upgrade] FATAL" where older ones say "[upgrade/config] FATAL". Later phases have longer prefixes.
	signs := []string{"unable to fetch the kubeadm-config ConfigMap", "config] FATAL", "[upgrade] FATAL", "Some fatal errors occurred"}
	return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(r.Output, sign) })
}

// runKubeadm retries a kubeadm that stopped before it changed anything, as it can on a healthy cluster. The
// control plane's new kubelet may restart the API server seconds after it has reported ready,
// and kubeadm gives its trial Job only 15 seconds.
func (d *kubeadm) runKubeadm(ctx context.Context, node string, command []string) error {
	command = append([]string{"sh", "-ec", withLock, "sh"}, command...)
	for attempt := 1; ; attempt++ {
		err := d.run(ctx, node, command...)
		if refused, _ := errors.AsType[refusal](err); attempt == kubeadmAttempts || !refused.neverBegan() {
			return err
		}
		d.progress(fmt.Sprintf("%s: kubeadm stopped before it changed anything, and runs again; waiting up to %s for the API server",
			node, apicall.RetryLimit))
		// If the server stays away, the next attempt says so in kubeadm's words.
		_ = apicall.Retry(ctx, func(ctx context.Context) error {
			return d.core.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error()
		})
	}
}
