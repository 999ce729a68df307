package installer

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/tool"
)

const (
	// hcpLimit is the default for a create, which would otherwise wait for ever.
	hcpLimit = time.Hour
	// hcpGrace is how long a HostedCluster has to go. After its own 10 minutes hcp gives up, and leaves the cloud's resources.
	hcpGrace = time.Hour
)

type hcp struct{ job }

// Hosted names the HostedCluster of a cluster that hcp makes, and is otherwise nil.
func (c *Cluster) Hosted() *types.NamespacedName {
	if c.Config.Tool != HCP {
		return nil
	}
	return &types.NamespacedName{Namespace: cmp.Or(c.Config.Namespace, platform.HostedNamespace), Name: c.Facts.Name}
}

func (h hcp) managementKubeconfig() string { return h.path(h.Config.ManagementKubeconfig) }

func (h hcp) onManagement(args ...string) tool.Command {
	command := h.command(args...)
	command.Env = []string{"KUBECONFIG=" + h.managementKubeconfig()} // older builds have no flag for it
	return command
}

// onCluster gives an infrastructure ID of our own, since a destroy needs one if no HostedCluster was made.
func (h hcp) onCluster(verb string, args arguments) tool.Command {
	return h.onManagement(append([]string{
		verb, "cluster", h.Config.Platform, "--name", h.Facts.Name, "--namespace", h.Hosted().Namespace, "--infra-id", h.Facts.Name,
	}, args...)...)
}

func (h hcp) commands() []tool.Command {
	return []tool.Command{h.onCluster("create", h.createFlags()), h.onCluster("destroy", h.destroyFlags())}
}

// createFlags has none for encryptEtcd, since hcp encrypts etcd in every cluster.
func (h hcp) createFlags() arguments {
	args := h.createArgs.
		withDefault("--release-image", cmp.Or(h.Facts.Image, "quay.io/openshift-release-dev/ocp-release:"+h.Facts.Version+"-multi")).
		withDefault("--node-pool-replicas", strconv.Itoa(h.Facts.Workers)).
		withDefault("--wait").
		withDefault("--timeout", cmp.Or(h.Config.Timeout, hcpLimit.String()))
	if h.Facts.NodeUpgrade != "" {
		args = args.withDefault("--node-upgrade-type", h.Facts.NodeUpgrade)
	}
	if h.Facts.FIPS {
		args = args.withDefault("--fips")
	}
	return args
}

// destroyFlags passes on the create's flags that say where the infrastructure is, and how to reach it.
func (h hcp) destroyFlags() arguments {
	shared := map[string][]string{
		"aws":   {"--region", "--base-domain", "--base-domain-prefix", "--secret-creds", "--role-arn", "--sts-creds"},
		"azure": {"--azure-creds", "--location", "--dns-zone-rg-name"},
	}[h.Config.Platform]
	args := h.destroyArgs.withShared(h.createArgs, shared...).withDefault("--cluster-grace-period", hcpGrace.String())
	// Without the first flag hcp leaves our resources in the user's group. Without the second it deletes the group.
	if h.createArgs.has("--resource-group-name") && !args.has("--resource-group-name") {
		args = args.withShared(h.createArgs, "--resource-group-name").withDefault("--preserve-resource-group")
	}
	return args
}

func (h hcp) create(ctx context.Context) error {
	if err := os.Symlink(h.managementKubeconfig(), h.Facts.Kubeconfig); err != nil {
		return err
	}
	args := h.createFlags()
	h.progress(fmt.Sprintf("waiting up to %s for hcp to install the cluster", args.value("--timeout")))
	return h.onCluster("create", args).Run(ctx)
}

// destroy always runs hcp on a cloud, where the network and the roles are made before the HostedCluster is.
// On KubeVirt and Agent there are only Secrets before it, and hcp would wait out its grace period and fail.
func (h hcp) destroy(ctx context.Context) error {
	if h.Config.Platform == "kubevirt" || h.Config.Platform == "agent" {
		exists, err := h.exists(ctx)
		if err != nil {
			return err
		}
		if !exists {
			return h.deleteSecrets(ctx)
		}
	}
	return h.undo(ctx, h.onCluster("destroy", h.destroyFlags()), "the cluster")
}
