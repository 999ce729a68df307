package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hopcheck/hopcheck/cli/internal/minimize"
	"github.com/hopcheck/hopcheck/clusters"
	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/redact"
	"github.com/hopcheck/hopcheck/internal/usage"
)

// examplePath is the built-in scenario whose path serves for a capture that names no release.
const examplePath = "minor-upgrade"

// checkMinimizeFlags refuses those that are about a twin.
func checkMinimizeFlags(command *cobra.Command) error {
	for _, name := range []string{"scenario-only", "twin-only", "apply", "keep"} {
		if command.Flags().Changed(name) {
			return usage.Errorf("--minimize builds no twin and keeps no cluster, so --%s does not go with it; leave out one of them", name)
		}
	}
	return nil
}

// minimizeBase gives the captured cluster's shape, and a path that a real cluster can take.
func minimizeBase(twin clusters.Twin, targets []string) (*scenario.Scenario, error) {
	s, err := twin.Scenario(targets)
	if twin.Capture.Version() == nil {
		example, err := scenario.Load(examplePath)
		if err == nil {
			s.From = example.From
			s.Path = example.Path
		}
		return s, err
	}
	// A rehearsal of the next minor goes to its first release, which a real cluster is seldom offered.
	_, leaving := converge.Underway(twin.Capture)
	if err == nil && len(targets) == 0 && !leaving && diagnose.SavedQuestion(twin.Capture).Intent == nil {
		s.Path[0].To = strings.TrimSuffix(s.Path[0].To, ".0")
	}
	return s, err
}

// runMinimize keeps the runs' reports only if a folder is named for them.
func runMinimize(command *cobra.Command, format *choice, search minimize.Search, artifacts string) (err error) {
	runs := &minimize.LocalRuns{Dir: artifacts}
	runs.Program, err = os.Executable()
	if err != nil {
		return err
	}
	if artifacts == "" {
		runs.Dir, err = os.MkdirTemp("", "hopcheck-minimize-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(runs.Dir)
	}
	for _, name := range []string{"kube-dir", "junit-suite", "settle", "confirm", "accept", "stall", "timeout"} {
		if flag := command.Flags().Lookup(name); flag.Changed {
			runs.Flags = append(runs.Flags, fmt.Sprintf("--%s=%s", name, flag.Value))
		}
	}
	search.Run = runs.Run
	search.Progress = func(line string) { fmt.Fprintln(command.ErrOrStderr(), redact.Text(line)) }
	answer, err := search.Minimize(command.Context())
	if err != nil {
		return err
	}
	if answer.Reason != "" {
		search.Progress(answer.Reason)
	}
	if err := printAnswer(command.OutOrStdout(), format, answer, answer.Scenario); err != nil {
		return err
	}
	return exitFor(answer.Verdict)
}
