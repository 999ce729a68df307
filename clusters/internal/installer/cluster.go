package installer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/tool"
)

// Facts are what templates can use.
type Facts struct {
	// Name is random, so that it cannot be that of someone else's cluster.
	Name string `json:"name"`
	// Version or Image may be empty.
	Version string `json:"version"`
	Image   string `json:"image"`
	// Dir is a folder for the tool, and Kubeconfig is where the cluster's kubeconfig belongs.
	Dir        string          `json:"dir"`
	Kubeconfig string          `json:"kubeconfig"`
	Masters    int             `json:"masters"`
	Arbiters   int             `json:"arbiters,omitempty"`
	Workers    int             `json:"workers"`
	FIPS       bool            `json:"fips"`
	Proxy      *scenario.Proxy `json:"proxy"`
	// NodeUpgrade and EncryptEtcd are the scenario's.
	NodeUpgrade string `json:"nodeUpgrade"`
	EncryptEtcd bool   `json:"encryptEtcd"`
}

// Cluster is all that is needed to make a cluster, and later to destroy it.
type Cluster struct {
	Config Config `json:"config"`
	// Home is the installer file's folder, where the tools run.
	Home  string `json:"home"`
	Facts Facts  `json:"facts"`
}

// vendor is one tool's way.
type vendor interface {
	// check finds what it can before anything costs money. It changes nothing.
	check(ctx context.Context, path []scenario.Hop, report *Report)
	// commands gives those that create and then destroy run when all goes well.
	commands() []tool.Command
	create(ctx context.Context) error
	destroy(ctx context.Context) error
}

// job is a Cluster at work.
type job struct {
	*Cluster
	// createArgs and destroyArgs are the user's own, filled in.
	createArgs, destroyArgs arguments
	log                     *tool.Log
	progress                func(step string)
}

func (j job) vendor() vendor {
	return map[string]vendor{OpenShiftInstall: openShiftInstall{j}, HCP: hcp{j}, ROSA: rosa{j}, Commands: commands{j}}[j.Config.Tool]
}

// newJob also fills in the destroy's arguments, so that those cannot fail once there is a cluster.
func (c *Cluster) newJob(log *tool.Log, progress func(string)) (j job, createErr, destroyErr error) {
	j = job{Cluster: c, log: log, progress: progress}
	j.createArgs, createErr = c.renderAll("create", c.Config.Create, log)
	j.destroyArgs, destroyErr = c.renderAll("destroy", c.Config.Destroy, log)
	return j, createErr, destroyErr
}

// Program gives the tool's executable.
func (c *Cluster) Program() string { return c.locate(cmp.Or(c.Config.Program, c.Config.Tool)) }

func (c *Cluster) locate(program string) string {
	if strings.Contains(program, "/") {
		return c.path(program)
	}
	return program
}

func (j job) command(args ...string) tool.Command {
	return tool.Command{Args: append([]string{j.Program()}, args...), Dir: j.Home, Log: j.log}
}

// Create leaves a kubeconfig at Facts.Kubeconfig if it gets far enough. Call Destroy whatever it returns.
func (c *Cluster) Create(ctx context.Context, log *tool.Log, progress func(step string)) error {
	j, createErr, destroyErr := c.newJob(log, progress)
	if err := errors.Join(createErr, destroyErr, os.MkdirAll(c.Facts.Dir, 0o700)); err != nil {
		return err
	}
	return j.vendor().create(ctx)
}

// Destroy also serves after a Create that failed or was killed.
func (c *Cluster) Destroy(ctx context.Context, log *tool.Log, progress func(step string)) error {
	// Another shell may lack what only the create needed.
	j, _, err := c.newJob(log, progress)
	if err != nil {
		return err
	}
	return j.vendor().destroy(ctx)
}

// runFor runs a slow command, having said what it is for and its limit.
func (j job) runFor(ctx context.Context, command tool.Command, purpose string, limit time.Duration) error {
	j.progress(fmt.Sprintf("waiting up to %s for %s to %s", limit, filepath.Base(command.Args[0]), purpose))
	late := fmt.Errorf("it has not finished after %s; give it longer with \"timeout\" in the installer file", limit)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, late)
	defer cancel()
	return command.Run(ctx)
}

func (j job) install(ctx context.Context, command tool.Command) error {
	return j.runFor(ctx, command, "install the cluster", j.Config.limit())
}

// undo runs a command that removes something. Its error says how to run it by hand.
func (j job) undo(ctx context.Context, command tool.Command, what string) error {
	// A short timeout is meant for the install. A destroy that is cut short leaks what is left.
	if err := j.runFor(ctx, command, "destroy "+what, max(j.Config.limit(), defaultLimit)); err != nil {
		return fmt.Errorf("%w\nthe command was: cd %s && %s", err, shellescape.Quote(command.Dir), command)
	}
	return nil
}
