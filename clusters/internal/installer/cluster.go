package installer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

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

// vendor is one tool's way. Create and destroy get the user's own arguments.
type vendor interface {
	// check finds what it can before anything costs money.
	check(ctx context.Context, create []string) error
	create(ctx context.Context, create []string) error
	destroy(ctx context.Context, create, destroy []string) error
}

// job is a Cluster at work.
type job struct {
	*Cluster
	log *tool.Log
}

func (c *Cluster) vendor(log *tool.Log) vendor {
	j := job{c, log}
	return map[string]vendor{OpenShiftInstall: openShiftInstall{j}, HCP: hcp{j}, ROSA: rosa{j}, Commands: commands{j}}[c.Config.Tool]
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

func needPrograms(programs ...string) error {
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			return fmt.Errorf("%w; install it, or correct its path in the installer file", err)
		}
	}
	return nil
}

// arguments gives the create's, and makes sure that the destroy's will not fail later.
func (c *Cluster) arguments(log *tool.Log) ([]string, error) {
	create, createErr := c.renderAll("create", c.Config.Create, log)
	_, err := c.renderAll("destroy", c.Config.Destroy, log)
	return create, errors.Join(createErr, err)
}

// Check creates nothing.
func (c *Cluster) Check(ctx context.Context) error {
	log := &tool.Log{}
	create, err := c.arguments(log)
	if err != nil {
		return err
	}
	return c.vendor(log).check(ctx, create)
}

// Create leaves a kubeconfig at Facts.Kubeconfig if it gets far enough. Call Destroy whatever it returns.
func (c *Cluster) Create(ctx context.Context, log *tool.Log) error {
	create, err := c.arguments(log)
	if err = errors.Join(err, os.MkdirAll(c.Facts.Dir, 0o700)); err != nil {
		return err
	}
	return c.vendor(log).create(ctx, create)
}

// Destroy also serves after a Create that failed or was killed.
func (c *Cluster) Destroy(ctx context.Context, log *tool.Log) error {
	// Another shell may lack what only the create needed.
	create, _ := c.renderAll("create", c.Config.Create, log)
	destroy, err := c.renderAll("destroy", c.Config.Destroy, log)
	if err != nil {
		return err
	}
	return c.vendor(log).destroy(ctx, create, destroy)
}

// undo runs a command that removes something. Its error says how to run it by hand.
func undo(ctx context.Context, command tool.Command) error {
	if err := command.Run(ctx); err != nil {
		return fmt.Errorf("%w\nthe command was: cd %s && %s", err, shellescape.Quote(command.Dir), command)
	}
	return nil
}

// withDefault adds a flag unless the user has given it.
func withDefault(args []string, flag string, value ...string) []string {
	if slices.ContainsFunc(args, func(arg string) bool { return arg == flag || strings.HasPrefix(arg, flag+"=") }) {
		return args
	}
	return slices.Concat(args, []string{flag}, value)
}

// commands are the user's own pair.
type commands struct{ job }

func (c commands) own(args []string) tool.Command {
	return tool.Command{
		Args: append([]string{c.locate(args[0])}, args[1:]...), Dir: c.Home, Log: c.log,
		// A command that writes to the default kubeconfig must not reach the user's own.
		Env: []string{"KUBECONFIG=" + c.Facts.Kubeconfig},
	}
}

func (c commands) check(_ context.Context, create []string) error {
	destroy, err := c.render("destroy[0]", c.Config.Destroy[0], c.log)
	return cmp.Or(err, needPrograms(c.locate(create[0]), c.locate(destroy)))
}

func (c commands) create(ctx context.Context, create []string) error {
	if err := c.own(create).Run(ctx); err != nil {
		return err
	}
	if _, err := os.Stat(c.Facts.Kubeconfig); err != nil {
		return errors.New("the create command wrote no kubeconfig; have it write one to {{.Kubeconfig}}, which is also its $KUBECONFIG")
	}
	return nil
}

func (c commands) destroy(ctx context.Context, _, destroy []string) error {
	return undo(ctx, c.own(destroy))
}
