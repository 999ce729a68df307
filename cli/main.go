// Package cli is the hopcheck command. Call Main to build a binary that has every command, and your own tests.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/internal/redact"
	"github.com/hopcheck/hopcheck/internal/usage"
	"github.com/hopcheck/hopcheck/suites"
	"github.com/hopcheck/hopcheck/suites/regressions"
)

// exitCode is an answer that the command has already printed.
type exitCode int

const (
	exitFailed      exitCode = 1
	exitBadInput    exitCode = 2
	exitNoAnswer    exitCode = 3
	exitProgressing exitCode = 4
)

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

func exitFor(verdict report.Verdict) exitCode {
	return map[report.Verdict]exitCode{report.Failed: exitFailed, report.Error: exitNoAnswer}[verdict]
}

// Options are what a binary of your own adds to hopcheck.
type Options struct {
	// Tests run in every `run` and `repro`, after the built-in ones.
	Tests []suites.Test
}

// Main runs the command line, and exits.
func Main(options Options) { os.Exit(int(execute(options))) }

func rootCommand(program string, options Options) *cobra.Command {
	// A team may well pass regressions.All() itself, as it does to suites.Describe.
	tests := slices.DeleteFunc(regressions.All(), func(builtIn suites.Test) bool {
		return slices.ContainsFunc(options.Tests, func(own suites.Test) bool { return own.Name == builtIn.Name })
	})
	tests = append(tests, options.Tests...)
	root := &cobra.Command{
		Use:   "hopcheck",
		Short: "Test a cluster's upgrade, and name the cause if it is stuck",
		Long: `hopcheck tests upgrades of OpenShift and Kubernetes. It upgrades a cluster and checks that it converges: the version,
the operators, the nodes and the workloads all reach the target and are healthy. If the upgrade is stuck, hopcheck
stops within minutes and names the object at fault.

A hop is one upgrade from one version to another. A scenario is a YAML file with a starting version, hops and tests.
A capture is a saved copy of a cluster's state, such as a must-gather.

Exit codes: 0 passed or converged, 1 failed or stuck, 2 bad usage or input, 3 no answer, 4 still progressing.`,
		Example: `  # Test an upgrade on a simulated cluster on this machine
  hopcheck run --from 4.16.20 --to 4.17.5

  # Find out why a cluster's upgrade is stuck
  hopcheck diagnose must-gather.tar.gz`,
		Version: versionLine(), SilenceUsage: true, SilenceErrors: true,
	}
	if host, isPlugin := strings.CutSuffix(program, "-hopcheck"); isPlugin {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: host + " hopcheck"}
	}
	root.SetVersionTemplate("{{.Version}}\n")
	addCommands(root, "Test an upgrade", runCommand(tests), preflightCommand(), planCommand(), clusterCommand())
	addCommands(root, "Investigate a failure",
		diagnoseCommand(), reproCommand(tests), replayCommand(), diffCommand(), bisectCommand(tests, options.Tests))
	addCommands(root, "Use the results", gateCommand(), historyCommand(), reportCommand())
	addCommands(root, "Write scenarios", listCommand(), showCommand(), validateCommand())
	root.AddCommand(versionCommand())
	root.SetFlagErrorFunc(explainFlagError)
	groupFlags(root)
	completeChoices(root)
	return root
}

func execute(options Options) exitCode {
	// Catching SIGPIPE lets a run whose reader has gone still clean up and write its reports.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	klog.SetLogger(logr.Discard())
	limitGarbage()

	started := false
	root := rootCommand(filepath.Base(os.Args[0]), options)
	root.PersistentPreRun = func(*cobra.Command, []string) { started = true }
	command, err := root.ExecuteContextC(ctx)
	if code, answered := errors.AsType[exitCode](err); answered || err == nil {
		return code
	}
	fmt.Fprintln(os.Stderr, "error:", redact.Text(err.Error()))
	switch {
	case !started:
		fmt.Fprintf(os.Stderr, "Run `%s --help` for usage.\n", command.CommandPath())
		return exitBadInput
	case usage.Is(err):
		return exitBadInput
	}
	return exitNoAnswer
}
