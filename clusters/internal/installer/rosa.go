package installer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/hopcheck/hopcheck/internal/tool"
)

const (
	noSuchCluster = "There is no cluster with identifier or name"
	rosaPause     = 20 * time.Second
	rosaLimit     = 2 * time.Hour
	// A new administrator works once the OAuth server has rolled out.
	loginLimit = 20 * time.Minute
)

// rosa makes clusters with hosted control planes.
type rosa struct{ job }

func (r rosa) commands() []tool.Command {
	return []tool.Command{
		r.createCommand(), r.adminCommand(), r.loginCommand("API_URL", "cluster-admin"), r.deleteCommand(), r.rolesCommand(),
	}
}

func (r rosa) createCommand() tool.Command {
	args := r.createArgs.withDefault("--version", r.Facts.Version).withDefault("--mode", "auto")
	if !args.has("--enable-autoscaling") {
		args = args.withDefault("--replicas", strconv.Itoa(r.Facts.Workers))
	}
	if r.Facts.FIPS {
		args = args.withDefault("--fips")
	}
	if r.Facts.EncryptEtcd {
		args = args.withDefault("--etcd-encryption")
	}
	if proxy := r.Facts.Proxy; proxy != nil {
		for _, flag := range [][2]string{
			{"--http-proxy", proxy.HTTPProxy}, {"--https-proxy", proxy.HTTPSProxy}, {"--no-proxy", proxy.NoProxy},
		} {
			if flag[1] != "" {
				args = args.withDefault(flag[0], flag[1])
			}
		}
	}
	return r.command(append([]string{
		"create", "cluster", "--cluster-name", r.Facts.Name, "--operator-roles-prefix",
		r.Facts.Name, "--hosted-cp", "--sts", "--yes", "--watch",
	}, args...)...)
}

func (r rosa) adminCommand() tool.Command {
	return r.command("create", "admin", "--cluster", r.Facts.Name, "--output", "json")
}

func (r rosa) loginCommand(url, user string) tool.Command {
	return tool.Command{Args: []string{"oc", "login", url, "--username", user, "--kubeconfig", r.Facts.Kubeconfig}, Log: r.log}
}

func (r rosa) deleteCommand() tool.Command {
	return r.command(append([]string{"delete", "cluster", "--cluster", r.Facts.Name, "--yes", "--watch"}, r.destroyArgs...)...)
}

func (r rosa) rolesCommand() tool.Command {
	return r.command("delete", "operator-roles", "--prefix", r.Facts.Name, "--mode", "auto", "--yes")
}

func (r rosa) create(ctx context.Context) error {
	if err := r.install(ctx, r.createCommand()); err != nil {
		return err
	}
	r.progress(fmt.Sprintf("waiting up to %s for ROSA to call the cluster ready", rosaLimit))
	// --watch can end before the cluster is ready.
	if state, err := r.await(ctx, "ready", "error", "uninstalling", ""); err != nil || state != "ready" {
		return errors.Join(fmt.Errorf("the cluster's state is %q; see `rosa logs install --cluster %s`", state, r.Facts.Name), err)
	}
	return r.logIn(ctx)
}

// await waits for one of the states. A cluster that does not exist has the state "".
func (r rosa) await(ctx context.Context, states ...string) (string, error) {
	var cluster struct {
		State string `json:"state"`
	}
	var failure error
	err := wait.PollUntilContextTimeout(ctx, rosaPause, rosaLimit, true, func(ctx context.Context) (bool, error) {
		var output string
		output, failure = r.command("describe", "cluster", "--cluster", r.Facts.Name, "--output", "json").Output(ctx)
		if failure == nil {
			failure = json.Unmarshal([]byte(output), &cluster)
		} else if tool.Said(failure, noSuchCluster) {
			cluster.State, failure = "", nil
		}
		return failure == nil && slices.Contains(states, cluster.State), nil
	})
	return cluster.State, errors.Join(err, failure)
}

func (r rosa) logIn(ctx context.Context) error {
	var admin struct {
		URL      string `json:"api_url"`
		Username string `json:"username"`
		Password string `json:"password"`
	}
	output, err := r.adminCommand().Output(ctx)
	if err != nil {
		return err
	}
	if json.Unmarshal([]byte(output), &admin) != nil || admin.Password == "" {
		return errors.New("`rosa create admin` gave no password as JSON; update rosa")
	}
	r.log.Hide(admin.Password)
	r.progress(fmt.Sprintf("waiting up to %s for the new administrator to be able to log in", loginLimit))
	var failure error
	err = wait.PollUntilContextTimeout(ctx, rosaPause, loginLimit, true, func(ctx context.Context) (bool, error) {
		// On standard input the password stays out of the process list.
		login := r.loginCommand(admin.URL, admin.Username)
		login.Stdin = strings.NewReader(admin.Password + "\n")
		failure = login.Run(ctx)
		return failure == nil, nil
	})
	return errors.Join(err, failure)
}

func (r rosa) destroy(ctx context.Context) error {
	err := r.undo(ctx, r.deleteCommand(), "the cluster")
	if err == nil {
		r.progress(fmt.Sprintf("waiting up to %s for ROSA to stop listing the cluster", rosaLimit))
		_, err = r.await(ctx, "")
	}
	if err != nil && !tool.Said(err, noSuchCluster) {
		return err
	}
	// Deleting a cluster leaves its roles. The OIDC configuration is the user's, and stays.
	return r.undo(ctx, r.rolesCommand(), "the cluster's operator roles")
}
