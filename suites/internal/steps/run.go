package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/tool"
	"github.com/hopcheck/hopcheck/internal/usage"
	"github.com/hopcheck/hopcheck/suites/internal/runner"
	"github.com/hopcheck/hopcheck/suites/internal/wait"
)

const noShell = "give the program and each argument as an item of the list, since no shell reads it"

// FindPrograms refuses a test whose run steps could not start, before a hop's hours have been spent.
func FindPrograms(test scenario.Test) error {
	for _, s := range test.Steps() {
		if s.Run == nil {
			continue
		}
		program := s.Run.Command[0]
		if strings.Contains(program, "/") && !filepath.IsAbs(program) {
			// filepath.Join would drop a leading "./", and the program would then be sought on PATH.
			program = cmp.Or(s.Run.Dir, ".") + "/" + program
		}
		_, err := exec.LookPath(program)
		if errors.Is(err, fs.ErrPermission) {
			return usage.Errorf("%s: %w; make the file executable", Maker(test.Name), err)
		}
		if err != nil {
			return usage.Errorf("%s: %w; install it, or %s", Maker(test.Name), err, noShell)
		}
	}
	return nil
}

func (r *Runner) run(ctx context.Context, given scenario.Run) error {
	// The user's own file may have another current context, or be a management cluster's.
	dir, err := os.MkdirTemp("", "hopcheck-run-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	kubeconfig, namespace := filepath.Join(dir, "kubeconfig"), r.Namespace()
	if err := writeKubeconfig(kubeconfig, r.Config, namespace); err != nil {
		return fmt.Errorf("write a kubeconfig: %w", err)
	}

	limit := cmp.Or(given.Timeout, r.Timings.Accept)
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	defer wait.Announce(r.Progress, limit, commandLine(given.Program))()
	got, versions := &outcome{}, r.versions()
	r.RanCommand()
	err = tool.Command{
		Args: given.Command,
		Dir:  given.Dir,
		Env: []string{
			"KUBECONFIG=" + kubeconfig,
			"NAMESPACE=" + namespace,
			fmt.Sprint("HOPCHECK_HOP=", r.Hop),
			"HOPCHECK_FROM=" + versions.OldVersion,
			"HOPCHECK_TO=" + versions.Version,
		},
		Stdout: &got.stdout,
		Stderr: &got.stderr,
	}.Run(limited)
	exit, exited := errors.AsType[tool.Failure](err)
	switch {
	case exited || err == nil:
		got.exitCode = exit.Code
		return r.judgeOutcome(given.Program, runner.TestRef(r.Test), got)
	case ctx.Err() != nil:
		return err
	case limited.Err() != nil:
		return failf(runner.TestRef(r.Test), "%s was still running after %s; %s", commandLine(given.Program), limit, got.output())
	}
	return usage.Errorf("%w; %s", err, noShell)
}

func writeKubeconfig(path string, config *rest.Config, namespace string) error {
	const name = "hopcheck"
	cluster := &clientcmdapi.Cluster{
		Server:                   config.Host,
		TLSServerName:            config.ServerName,
		InsecureSkipTLSVerify:    config.Insecure,
		CertificateAuthority:     config.CAFile,
		CertificateAuthorityData: config.CAData,
	}
	if request, err := http.NewRequest(http.MethodGet, config.Host, nil); err == nil && config.Proxy != nil {
		if proxy, err := config.Proxy(request); err == nil && proxy != nil {
			cluster.ProxyURL = proxy.String()
		}
	}
	user := &clientcmdapi.AuthInfo{
		ClientCertificate:     config.CertFile,
		ClientCertificateData: config.CertData,
		ClientKey:             config.KeyFile,
		ClientKeyData:         config.KeyData,
		Token:                 config.BearerToken,
		TokenFile:             config.BearerTokenFile,
		Username:              config.Username,
		Password:              config.Password,
		Impersonate:           config.Impersonate.UserName,
		ImpersonateUID:        config.Impersonate.UID,
		ImpersonateGroups:     config.Impersonate.Groups,
		ImpersonateUserExtra:  config.Impersonate.Extra,
		AuthProvider:          config.AuthProvider,
		Exec:                  config.ExecProvider,
	}
	return clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: cluster},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: user},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name, Namespace: namespace}},
		CurrentContext: name,
	}, path)
}
