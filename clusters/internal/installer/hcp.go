package installer

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/tool"
	"github.com/hopcheck/hopcheck/internal/usage"
)

type hcp struct{ job }

// Hosted names the HostedCluster of a cluster that hcp makes, and is otherwise nil.
func (c *Cluster) Hosted() *types.NamespacedName {
	if c.Config.Tool != HCP {
		return nil
	}
	return &types.NamespacedName{Namespace: cmp.Or(c.Config.Namespace, platform.HostedNamespace), Name: c.Facts.Name}
}

// on gives an infrastructure ID of our own, since a destroy needs one if no HostedCluster was made.
func (h hcp) on(verb string, args []string) tool.Command {
	command := h.command(append([]string{
		verb, "cluster", h.Config.Platform, "--name", h.Facts.Name, "--namespace", h.Hosted().Namespace, "--infra-id", h.Facts.Name,
	}, args...)...)
	command.Env = []string{"KUBECONFIG=" + h.path(h.Config.ManagementKubeconfig)} // older builds have no flag for it
	return command
}

func (h hcp) check(context.Context, []string) error {
	if version, _ := release.Parse(h.Facts.Version); h.Facts.Image == "" && !version.Exact() {
		return usage.Errorf("hcp needs a release to install; give --from an exact version or a release image")
	}
	if _, err := os.Stat(h.path(h.Config.ManagementKubeconfig)); err != nil {
		return usage.Errorf("%w; correct managementKubeconfig in the installer file", err)
	}
	return needPrograms(h.Program())
}

func (h hcp) create(ctx context.Context, args []string) error {
	args = withDefault(args, "--release-image", cmp.Or(h.Facts.Image, "quay.io/openshift-release-dev/ocp-release:"+h.Facts.Version+"-multi"))
	args = withDefault(args, "--node-pool-replicas", strconv.Itoa(h.Facts.Workers))
	// Without a timeout it waits for ever.
	args = withDefault(withDefault(args, "--wait"), "--timeout", "1h")
	if h.Facts.NodeUpgrade != "" {
		args = withDefault(args, "--node-upgrade-type", h.Facts.NodeUpgrade)
	}
	if h.Facts.FIPS {
		args = withDefault(args, "--fips")
	}
	if err := os.Symlink(h.path(h.Config.ManagementKubeconfig), h.Facts.Kubeconfig); err != nil {
		return err
	}
	return h.on("create", args).Run(ctx)
}

// destroy passes on the create's flags that say where the infrastructure is, and how to reach it.
func (h hcp) destroy(ctx context.Context, create, args []string) error {
	shared := map[string][]string{
		"aws":   {"--region", "--base-domain", "--base-domain-prefix", "--secret-creds", "--role-arn", "--sts-creds"},
		"azure": {"--azure-creds", "--location", "--dns-zone-rg-name"},
	}[h.Config.Platform]
	for i, arg := range create {
		switch flag, value, joined := strings.Cut(arg, "="); {
		case !slices.Contains(shared, flag):
		case joined:
			args = withDefault(args, flag, value)
		case i+1 < len(create):
			args = withDefault(args, flag, create[i+1])
		}
	}
	return undo(ctx, h.on("destroy", args))
}
