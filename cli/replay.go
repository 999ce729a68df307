package cli

import (
	"cmp"
	"runtime"
	"slices"

	"github.com/spf13/cobra"

	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/suites"
)

type replayFlags struct {
	to               []string
	controlPlaneOnly bool
	limits           string
	knownIssues      string
	timings          scenario.Timings
	options          suites.Options
}

func replayCommand() *cobra.Command {
	f := &replayFlags{}
	command := &cobra.Command{
		Use:   "replay PATH",
		Short: "Judge a recorded upgrade again, with no cluster",
		Long: `Judge a recorded upgrade again, with this version's rules or with other time limits, and write the usual reports.
It needs no cluster and does not wait, since it uses the times in the recording.

PATH is the folder of a run, or a file with one watch event on each line.

Exit codes: 0 passed, 1 failed, 2 bad usage or input, 3 no answer, as when the recording ends before a verdict.`,
		Example: `  hopcheck replay _artifacts/adhoc
  hopcheck replay _artifacts/adhoc --stall 10m --known-issues known.yaml
  hopcheck replay events.jsonl --to 4.17.5`,
		Args: needsArgs(cobra.ExactArgs(1), "one run's folder, such as _artifacts/adhoc, or one file of watch events"),
	}
	flags := command.Flags()
	flags.StringSliceVar(&f.to, "to", nil,
		"the hops in a file of watch events, as `versions` of the cluster or its operator (default: the one that is asked for in it)")
	flags.BoolVar(&f.controlPlaneOnly, "control-plane-only", false, "for a file of watch events, do not wait for paused pools to update")
	flags.StringVar(&f.limits, "scenario", "",
		"a scenario `file` whose timings, limits, namespaces and known issues replace the recorded ones")
	flags.StringVar(&f.knownIssues, "known-issues", "", "a `file` of known failures to count as flakes, in place of the recorded ones")
	timingFlags(command, &f.timings)
	flags.StringVar(&f.options.Artifacts, "artifacts", "",
		"the `folder` for reports (default: the subfolder \"replays\" of run's default folder)")
	flags.StringVar(&f.options.JUnitSuite, "junit-suite", "", "the suite's `name` in JUnit (default: the recorded one)")
	output := outputFlag(command)

	command.RunE = func(command *cobra.Command, args []string) error {
		// A replay makes garbage quickly and keeps little, so the collector would otherwise run hundreds of times.
		defer runtime.KeepAlive(make([]byte, spareHeap))
		recording, err := suites.OpenRecording(args[0])
		if err != nil {
			return err
		}
		s, err := recording.Scenario()
		if err != nil {
			return err
		}
		if err := f.apply(s); err != nil {
			return err
		}
		f.options.Progress = command.ErrOrStderr()
		outcome, err := recording.Replay(command.Context(), s, f.options)
		if err != nil {
			return err
		}
		return printOutcomes(command.OutOrStdout(), output, []suites.Outcome{outcome})
	}
	return command
}

func (f *replayFlags) apply(s *scenario.Scenario) error {
	if f.limits != "" {
		limits, err := scenario.Load(f.limits)
		if err != nil {
			return err
		}
		s.Timings = limits.Timings
		s.Invariants = limits.Invariants
		s.Disruption = limits.Disruption
		s.Namespaces, s.KnownIssues = limits.Namespaces, limits.KnownIssues
	}
	if len(f.to) > 0 && !goesTo(s, f.to) {
		// A file of events shows what kind of hop it holds: an operator's, the control plane's or the whole cluster's.
		shown := s.Path[0]
		s.Path = nil
		for _, to := range f.to {
			s.Path = append(s.Path, scenario.Hop{Operator: shown.Operator, To: to, ControlPlaneOnly: shown.ControlPlaneOnly})
		}
	}
	for i := range s.Path {
		s.Path[i].ControlPlaneOnly = s.Path[i].ControlPlaneOnly || f.controlPlaneOnly
	}
	s.KnownIssues = cmp.Or(f.knownIssues, s.KnownIssues)
	s.Timings = overrideTimings(f.timings, s.Timings)
	return nil
}

func goesTo(s *scenario.Scenario, to []string) bool {
	return slices.EqualFunc(s.Path, to, func(hop scenario.Hop, to string) bool { return hop.To == to })
}
