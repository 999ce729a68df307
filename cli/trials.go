package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/hopcheck/hopcheck/cli/internal/batch"
	"github.com/hopcheck/hopcheck/cli/internal/bisect"
	"github.com/hopcheck/hopcheck/cli/internal/results"
	"github.com/hopcheck/hopcheck/clusters"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/redact"
	"github.com/hopcheck/hopcheck/suites"
)

// trialFlags turn a bisect command into one of its runs. Each run is that command again, so it has the same scenario,
// flags and tests, and is a process of its own, since Ginkgo allows one suite in each.
type trialFlags struct{ version, image, cluster, artifacts string }

func (f *trialFlags) register(command *cobra.Command) {
	for name, value := range map[string]*string{
		"trial-version": &f.version, "trial-image": &f.image, "trial-cluster": &f.cluster, "trial-artifacts": &f.artifacts,
	} {
		command.Flags().StringVar(value, name, "", "")
		command.Flags().Lookup(name).Hidden = true
	}
}

func (f trialFlags) arguments() []string {
	return []string{
		"--trial-version=" + f.version, "--trial-image=" + f.image, "--trial-cluster=" + f.cluster, "--trial-artifacts=" + f.artifacts,
	}
}

func (f *bisectFlags) runTrial(command *cobra.Command, target bisect.Target) error {
	hold, err := f.folder().HoldCluster(f.trial.cluster)
	if err != nil {
		return err
	}
	defer hold.Close()
	version, _ := release.Parse(f.trial.version) // an image may have none
	options := f.run.options
	aimed, err := target.Aimed(release.Release{Version: version, Image: f.trial.image}, options.Provider.Check)
	if err != nil {
		return err
	}
	options.Artifacts = f.trial.artifacts
	options.Progress = command.ErrOrStderr()
	outcomes, err := suites.Execute(command.Context(), []*scenario.Scenario{aimed}, options, suites.Filter{})
	if err != nil {
		return err
	}
	return printOutcomes(io.Discard, &choice{}, outcomes)
}

// trials makes the runs of a search, and sees their clusters gone.
type trials struct {
	folder bisect.Folder
	// dir has the artifacts of each run, under a name. Those that are taken hold a result which must stay.
	dir      string
	taken    []string
	scenario string
	bad      release.Release
	stderr   io.Writer
	// badInput is set once the run of the bad build has been refused, as that of any other would be.
	badInput bool
}

func (t *trials) say(line string) { fmt.Fprintln(t.stderr, redact.Text(line)) }

// nameOf gives the name of the run whose reports are in a folder, or "" if it is not one of this search's.
func (t *trials) nameOf(reports string) string {
	artifacts := filepath.Dir(reports)
	if filepath.Dir(artifacts) != t.dir {
		return ""
	}
	return filepath.Base(artifacts)
}

// run is a bisect.Runner.
func (t *trials) run(ctx context.Context, builds []release.Release) ([]results.Run, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	var folders []string
	commands := map[string][]string{}
	for _, build := range builds {
		flags, err := t.prepare(build)
		if err != nil {
			return nil, err
		}
		folder := filepath.Join(filepath.Base(flags.artifacts), t.scenario)
		folders = append(folders, folder)
		commands[folder] = ownCommandLine(self, flags.arguments()...)
	}
	processes := batch.Processes{
		Parallel: len(builds), Artifacts: t.dir, Progress: t.stderr,
		Command: func(folder string) []string { return commands[folder] },
	}
	var runs []results.Run
	for i, outcome := range processes.Run(ctx, folders) {
		runs = append(runs, results.Run{Result: outcome.Result, Dir: filepath.Join(t.dir, folders[i])})
		t.badInput = t.badInput || (outcome.BadInput && results.SameBuild(builds[i], t.bad))
	}
	err = t.removeClusters(context.WithoutCancel(ctx))
	if t.badInput {
		err = errors.Join(err, errors.New("the run of the bad build could not start; fix the error that it printed above"))
	}
	return runs, err
}

// prepare clears the run's folder, so that what a killed run left there is not taken for its result.
func (t *trials) prepare(build release.Release) (flags trialFlags, err error) {
	name := bisect.RunName(build, t.taken)
	t.taken = append(t.taken, name)
	flags = trialFlags{version: build.Version.String(), image: build.Image, artifacts: filepath.Join(t.dir, name)}
	if err := os.RemoveAll(flags.artifacts); err != nil {
		return flags, err
	}
	flags.cluster, err = t.folder.NewCluster()
	return flags, err
}

// removeClusters finishes the job of any run that was killed, or could not destroy its cluster.
func (t *trials) removeClusters(ctx context.Context) error {
	return t.folder.RemoveClusters(ctx, func(name string) error {
		if gone, err := isGone(name); gone || err != nil {
			return err
		}
		t.say("removing cluster " + name + ", which a run has left behind")
		failure := clusters.RemoveWithProgress(ctx, name, t.say)
		// A local cluster whose run was killed removes itself, and may be in the middle of that.
		const interval, grace = 100 * time.Millisecond, 3 * time.Second
		if wait.PollUntilContextTimeout(ctx, interval, grace, true, func(context.Context) (bool, error) { return isGone(name) }) == nil {
			return nil
		}
		return failure
	}, t.say)
}

func isGone(cluster string) (bool, error) {
	entries, err := clusters.List()
	return err == nil && !slices.ContainsFunc(entries, func(entry clusters.Entry) bool { return entry.Name == cluster }), err
}
