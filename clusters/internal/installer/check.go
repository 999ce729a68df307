package installer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/tool"
	"github.com/hopcheck/hopcheck/internal/usage"
)

// checkLimit bounds all the questions that a check asks of the tool and the account.
const checkLimit = 2 * time.Minute

// Report is what can be known of an install before it begins.
type Report struct {
	// Tool is the tool's name, and its version if it tells one.
	Tool string
	// Commands make the cluster and then destroy it. Their secrets are masked.
	Commands []string
	// Notes say what of the scenario the tool cannot make.
	Notes []string
	// Problems would each make the install or the destroy fail.
	Problems []error
}

func (r *Report) add(problem error) {
	if problem != nil {
		r.Problems = append(r.Problems, problem)
	}
}

// Check looks at the tool, its version and its inputs, for a cluster that will take a path. It creates nothing.
func (c *Cluster) Check(ctx context.Context, path []scenario.Hop, progress func(step string)) Report {
	report := Report{Tool: c.Config.Tool}
	j, createErr, destroyErr := c.newJob(&tool.Log{}, progress)
	report.add(createErr)
	report.add(destroyErr)
	if len(report.Problems) > 0 {
		return report
	}
	progress(fmt.Sprintf("waiting up to %s for the checks of %s and its inputs", checkLimit, c.Config.Tool))
	ctx, cancel := context.WithTimeoutCause(ctx, checkLimit, fmt.Errorf("no answer within %s", checkLimit))
	defer cancel()
	j.vendor().check(ctx, path, &report)
	for _, command := range j.vendor().commands() {
		report.Commands = append(report.Commands, command.String())
	}
	return report
}

func needProgram(program string) error {
	if _, err := exec.LookPath(program); err != nil {
		return fmt.Errorf("%w; install it, or correct its path in the installer file", err)
	}
	return nil
}

// askVersion gives the output of the first of a tool's ways to tell its version that works. Older builds have older ways.
func askVersion(ctx context.Context, ways ...tool.Command) (string, error) {
	program := ways[0].Args[0]
	if err := needProgram(program); err != nil {
		return "", err
	}
	var failures []error
	for _, way := range ways {
		output, err := way.Output(ctx)
		if err == nil || ctx.Err() != nil {
			return output, err
		}
		failures = append(failures, err)
	}
	return "", usage.Errorf("%s does not run: %w; get a build for this machine, or correct \"program\" in the installer file",
		program, failures[0])
}

// checkPullSecret never quotes the secret.
func checkPullSecret(name string, data []byte) error {
	var secret struct {
		Auths map[string]json.RawMessage `json:"auths"`
	}
	if json.Unmarshal(data, &secret) != nil || len(secret.Auths) == 0 {
		return usage.Errorf(`%s is not a pull secret; give JSON like {"auths": {"REGISTRY": {...}}}, with at least one registry`, name)
	}
	return nil
}

// readFlagFile gives the content of the file that one of the create's flags names.
func (j job) readFlagFile(flag string) ([]byte, error) {
	data, err := os.ReadFile(j.path(j.createArgs.value(flag)))
	if err == nil && len(data) == 0 {
		err = errors.New("the file is empty")
	}
	if err != nil {
		return nil, usage.Errorf("%s: %w; correct \"create\" in the installer file, whose paths are relative to it", flag, err)
	}
	return data, nil
}

// checkFlagFiles reads the files of those flags that the create has.
func (j job) checkFlagFiles(report *Report, flags ...string) {
	for _, flag := range flags {
		if j.createArgs.value(flag) != "" {
			_, err := j.readFlagFile(flag)
			report.add(err)
		}
	}
}
