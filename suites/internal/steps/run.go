package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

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
			return usage.Errorf("%s: %w; make the file executable", Label(test.Name), err)
		}
		if err != nil {
			return usage.Errorf("%s: %w; install it, or %s", Label(test.Name), err, noShell)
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
