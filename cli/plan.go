package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/hopcheck/hopcheck/cli/internal/updategraph"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/render"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/usage"
)

func planCommand() *cobra.Command {
	const scenarioFormat = "scenario"
	var query updategraph.Query
	command := &cobra.Command{
		Use: "plan --to V", Short: "Find the shortest path between two releases, or the paths to test one on", Args: cobra.NoArgs,
		Example: `  hopcheck plan --from 4.14.10 --to 4.17
  hopcheck plan --graph stable-4.17.json --to 4.17.5 -o scenario > planned.yaml`,
	}
	flags := command.Flags()
	flags.StringArrayVar(&query.Sources, "graph", []string{updategraph.Official}, "an update graph, as a `file or URL`; several are merged")
	flags.StringVar(&query.Channel, "channel", "stable", "stable, fast, candidate or eus, or one channel such as fast-4.18")
	flags.StringVar(&query.Architecture, "arch", "amd64", "the architecture to ask a URL for")
	from := flags.String("from", "", "the starting `version`, or a minor for its newest (default: the paths to test --to on)")
	to := flags.String("to", "", "the target `version`, a minor for its newest, or latest")
	accepted := flags.StringSlice("accept-risks", nil, "use conditional edges that carry only the risks with these `names`")
	output := outputFlag(command, scenarioFormat)
	command.RunE = func(command *cobra.Command, _ []string) (err error) {
		if query.To, err = release.Parse(*to); err != nil && *to != scenario.Latest {
			return usage.Errorf("--to: %w", err)
		}
		if query.From, err = release.Parse(*from); err != nil && *from != "" {
			return usage.Errorf("--from: %w", err)
		}
		graph, err := updategraph.Read(command.Context(), query)
		if err != nil {
			return err
		}
		plan := graph.ToTest(query.To, *accepted)
		if *from != "" {
			plan = graph.Between(query.From, query.To, *accepted)
		}
		switch out := command.OutOrStdout(); {
		case output.value == jsonFormat:
			err = render.JSON(out, plan)
		case output.value == textFormat:
			_, err = fmt.Fprint(out, plan.Text())
		case len(plan.Paths) == 0 || len(plan.Paths[0].Hops) == 0:
			fmt.Fprint(command.ErrOrStderr(), plan.Text())
			return exitFailed
		default:
			var file []byte
			if file, err = plan.Scenario(); err == nil {
				_, err = out.Write(file)
			}
		}
		if err == nil && len(plan.Paths) == 0 {
			return exitFailed
		}
		return err
	}
	return command
}
