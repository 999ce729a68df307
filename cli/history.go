package cli

import (
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hopcheck/hopcheck/cli/internal/history"
	"github.com/hopcheck/hopcheck/cli/internal/results"
	"github.com/hopcheck/hopcheck/internal/atomicfile"
	"github.com/hopcheck/hopcheck/internal/runfolder"
	"github.com/hopcheck/hopcheck/internal/usage"
)

func historyCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "history DIR...", Short: "Show results over time, and the build in which each failure began",
		Args: needsArgs(cobra.MinimumNArgs(1), "a folder of results, such as _artifacts"),
		Long: `Compare the results in each DIR and its subfolders over time. For each scenario and upgrade path, show the last good and
the first bad build, which failures are new, still failing, flaky or fixed, and the trends in duration and disruption.
It exits 0 even if runs failed; use "hopcheck gate" for a yes or no.`,
		Example: `  hopcheck history nights/
  hopcheck history nights/ --reports nights/ -o markdown`,
	}
	reports := command.Flags().String("reports", "", "also write the output to this `folder`, in every format")
	output := outputFlag(command, markdownFormat, "html")
	command.RunE = func(command *cobra.Command, dirs []string) error {
		if err := checkResultFolders(dirs); err != nil {
			return err
		}
		runs, damage := results.Find(dirs...)
		switch {
		case len(runs) == 0 && len(damage) > 0:
			return usage.Errorf("no result can be read: %w", damage[0].Err)
		case len(runs) == 0:
			return usage.Errorf("there is no %s in or below %s; name the folders that `run --artifacts` wrote",
				runfolder.Result, strings.Join(dirs, ", "))
		}
		return publish(command, history.Of(runs, damage).Render, output.value, *reports, history.Files())
	}
	return command
}

func checkResultFolders(dirs []string) error {
	for _, dir := range dirs {
		if _, err := os.Stat(dir); err != nil {
			return usage.Errorf("%w; name a folder of results", err)
		}
	}
	return nil
}

// renderer gives an answer in a format, with links that are relative to the folder base.
type renderer func(format, base string) ([]byte, error)

// publish prints an answer in one format. If there is a folder for reports, it gets a file for each format.
func publish(command *cobra.Command, render renderer, format, reports string, names map[string]string) error {
	answer, err := render(format, ".")
	if err == nil {
		_, err = command.OutOrStdout().Write(answer)
	}
	if reports != "" {
		err = errors.Join(err, writeFormats(render, reports, names))
	}
	return err
}

func writeFormats(render renderer, dir string, names map[string]string) (err error) {
	files := map[string][]byte{}
	for format, name := range names {
		if files[name], err = render(format, dir); err != nil {
			return err
		}
	}
	return atomicfile.Write(dir, files)
}
