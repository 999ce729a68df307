package cli

import (
	"context"
	"errors"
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
		Use: "plan --to V", Short: "Find upgrade paths to a release in the update graph",
		Long: `With --from, find the shortest upgrade path between two releases. Without it, list the paths on which the --to release
should be tested. The graph comes from Red Hat's update service, unless --graph names another.`,
		Args: needsArgs(cobra.NoArgs, "only flags, such as --from 4.14.10 --to 4.17"),
		Example: `  hopcheck plan --from 4.14.10 --to 4.17
  hopcheck plan --graph stable-4.17.json --to 4.17.5 -o scenario > planned.yaml
  hopcheck plan --to 4.18.0-0.nightly-2025-03-04-101530`,
	}
	flags := command.Flags()
	flags.StringArrayVar(&query.Sources, "graph", []string{updategraph.Official}, "an update graph, as a `file or URL`; several are merged")
	flags.StringVar(&query.Channel, "channel", "stable", "stable, fast, candidate or eus, or one channel such as fast-4.18")
	flags.StringVar(&query.Architecture, "arch", "amd64", "the architecture to request from the update service")
	from := flags.String("from", "", "the starting `version`; a minor such as 4.16 means its newest release")
	to := flags.String("to", "",
		"the target: a `version`, a minor such as 4.17 for its newest release, \"latest\", a nightly, or a release image")
	version := flags.String("version", "", "the `version` of the image in --to, if its tag does not say")
	accepted := flags.StringSlice("accept-risks", nil, "also use conditional updates that carry only the risks with these `names`")
	output := outputFlag(command, scenarioFormat)
	command.RunE = func(command *cobra.Command, _ []string) error {
		target, err := planTarget(*to, *version)
		if err != nil {
			return err
		}
		query.To = target.Version
		query.From, err = release.Parse(*from)
		if err != nil && *from != "" {
			return usage.Errorf("--from: %w", err)
		}
		graph, err := readGraphFor(command.Context(), query, &target)
		if err != nil {
			return err
		}
		plan := graph.ToTest(target.Version, *accepted)
		if *from != "" {
			plan = graph.Between(query.From, target.Version, *accepted)
		}
		return printPlan(command, output, plan)
	}
	return command
}

// planTarget gives the zero release for the latest one.
func planTarget(to, version string) (target release.Release, err error) {
	if to == "" {
		return target, usage.Errorf("--to is missing; give the target release, as in --to 4.17.5 or --to 4.17")
	}
	if to != scenario.Latest {
		target, err = release.ParseRelease(to)
	}
	if err != nil {
		return target, usage.Errorf("--to: %w", err)
	}
	if version == "" {
		return target, nil
	}
	target.Version, err = release.Parse(version)
	if err != nil || target.Image == "" || !target.Version.Exact() {
		return target, usage.Errorf("--version says which exact version an image is; give an image in --to, and a version like 4.17.5")
	}
	return target, nil
}

// readGraphFor gives a graph that plans can end at the target in, and fills in the version of an image that it holds.
func readGraphFor(ctx context.Context, query updategraph.Query, target *release.Release) (*updategraph.Graph, error) {
	const advice = "give its version too, as in --version 4.17.5"
	unnamed := target.Image != "" && target.Version.IsZero()
	graph, err := updategraph.Read(ctx, query)
	if unnamed && errors.Is(err, updategraph.ErrNoChannel) {
		return nil, usage.Errorf("--to is an image; " + advice)
	} else if err != nil {
		return nil, err
	}
	if unnamed {
		target.Version = graph.VersionOf(target.Image)
	}
	if unnamed && target.Version.IsZero() {
		return nil, usage.Errorf("--to is an image that the graph does not hold; " + advice)
	}
	graph.AddCandidate(*target)
	return graph, nil
}

func printPlan(command *cobra.Command, format *choice, plan updategraph.Plan) (err error) {
	switch out := command.OutOrStdout(); {
	case format.value == jsonFormat:
		fmt.Fprint(command.ErrOrStderr(), plan.Remarks())
		err = render.JSON(out, plan)
	case format.value == textFormat:
		_, err = fmt.Fprint(out, plan.Text())
	case len(plan.Paths) == 0 || len(plan.Paths[0].Hops) == 0:
		fmt.Fprint(command.ErrOrStderr(), plan.Text())
		return exitFailed
	default:
		fmt.Fprint(command.ErrOrStderr(), plan.Remarks())
		var file []byte
		file, err = plan.Scenario()
		if err == nil {
			_, err = out.Write(file)
		}
	}
	if err == nil && len(plan.Paths) == 0 {
		return exitFailed
	}
	return err
}
