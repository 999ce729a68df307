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

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/internal/tool"
	"github.com/hopcheck/hopcheck/internal/usage"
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

func (r rosa) check(context.Context, []string) error {
	if version, _ := release.Parse(r.Facts.Version); r.Facts.Image != "" || !version.Exact() {
		return usage.Errorf("ROSA installs by version; give --from one that `rosa list versions --hosted-cp` shows")
	}
	return needPrograms(r.Program(), "oc")
}

func (r rosa) create(ctx context.Context, args []string) error {
	args = withDefault(withDefault(args, "--version", r.Facts.Version), "--mode", "auto")
	if !slices.Contains(args, "--enable-autoscaling") {
		args = withDefault(args, "--replicas", strconv.Itoa(r.Facts.Workers))
	}
	if r.Facts.FIPS {
		args = withDefault(args, "--fips")
	}
	if proxy := r.Facts.Proxy; proxy != nil {
		for _, flag := range [][2]string{{"--http-proxy", proxy.HTTPProxy}, {"--https-proxy", proxy.HTTPSProxy}, {"--no-proxy", proxy.NoProxy}} {
			if flag[1] != "" {
				args = withDefault(args, flag[0], flag[1])
			}
		}
	}
	err := r.command(append([]string{
		"create", "cluster", "--cluster-name", r.Facts.Name, "--operator-roles-prefix", r.Facts.Name, "--hosted-cp", "--sts", "--yes", "--watch",
	}, args...)...).Run(ctx)
	if err != nil {
		return err
	}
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
		if output, failure = r.command("describe", "cluster", "--cluster", r.Facts.Name, "--output", "json").Output(ctx); failure == nil {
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
	output, err := r.command("create", "admin", "--cluster", r.Facts.Name, "--output", "json").Output(ctx)
	if err != nil {
		return err
	}
	if json.Unmarshal([]byte(output), &admin) != nil || admin.Password == "" {
		return errors.New("`rosa create admin` gave no password as JSON; update rosa")
	}
	r.log.Hide(admin.Password)
	var failure error
	err = wait.PollUntilContextTimeout(ctx, rosaPause, loginLimit, true, func(ctx context.Context) (bool, error) {
		// On standard input the password stays out of the process list.
		failure = tool.Command{
			Args:  []string{"oc", "login", admin.URL, "--username", admin.Username, "--kubeconfig", r.Facts.Kubeconfig},
			Stdin: strings.NewReader(admin.Password + "\n"), Log: r.log,
		}.Run(ctx)
		return failure == nil, nil
	})
	return errors.Join(err, failure)
}

func (r rosa) destroy(ctx context.Context, _, args []string) error {
	err := undo(ctx, r.command(append([]string{"delete", "cluster", "--cluster", r.Facts.Name, "--yes", "--watch"}, args...)...))
	if err == nil {
		_, err = r.await(ctx, "")
	}
	if err != nil && !tool.Said(err, noSuchCluster) {
		return err
	}
	// Deleting a cluster leaves its roles. The OIDC configuration is the user's, and stays.
	return undo(ctx, r.command("delete", "operator-roles", "--prefix", r.Facts.Name, "--mode", "auto", "--yes"))
}
