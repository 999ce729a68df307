package installer

import (
	"context"
	"errors"
	"os"

	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/tool"
)

// commands are the user's own pair.
type commands struct{ job }

func (c commands) own(args arguments) tool.Command {
	return tool.Command{
		Args: append([]string{c.locate(args[0])}, args[1:]...), Dir: c.Home, Log: c.log,
		// A command that writes to the default kubeconfig must not reach the user's own.
		Env: []string{"KUBECONFIG=" + c.Facts.Kubeconfig},
	}
}

// check runs neither program, since nobody knows what they would do.
func (c commands) check(_ context.Context, _ []scenario.Hop, report *Report) {
	report.add(needProgram(c.locate(c.createArgs[0])))
	if c.destroyArgs[0] != c.createArgs[0] {
		report.add(needProgram(c.locate(c.destroyArgs[0])))
	}
}

func (c commands) commands() []tool.Command {
	return []tool.Command{c.own(c.createArgs), c.own(c.destroyArgs)}
}

func (c commands) create(ctx context.Context) error {
	if err := c.install(ctx, c.own(c.createArgs)); err != nil {
		return err
	}
	if _, err := os.Stat(c.Facts.Kubeconfig); err != nil {
		return errors.New("the create command wrote no kubeconfig; have it write one to {{.Kubeconfig}}, which is also its $KUBECONFIG")
	}
	return nil
}

func (c commands) destroy(ctx context.Context) error {
	return c.undo(ctx, c.own(c.destroyArgs), "the cluster")
}
