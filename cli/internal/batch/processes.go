package batch

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/hopcheck/hopcheck/cli/internal/results"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/internal/runfolder"
	"github.com/hopcheck/hopcheck/internal/tool"
	"github.com/hopcheck/hopcheck/suites"
)

// badInput is hopcheck's exit code for what no retry can fix.
const badInput = 2

// Processes runs each scenario in a process of its own, since Ginkgo allows one suite in each.
type Processes struct {
	Parallel, Retries int
	// Artifacts is where the scenarios' folders are. Each must hold a result that says "not begun".
	Artifacts string
	// Command gives the command line that runs one scenario.
	Command  func(name string) []string
	Progress io.Writer

	printing sync.Mutex
}

// Run gives the outcomes in the order of the names.
func (p *Processes) Run(ctx context.Context, names []string) []suites.Outcome {
	outcomes := make([]suites.Outcome, len(names))
	var running errgroup.Group
	running.SetLimit(p.Parallel)
	for i, name := range names {
		running.Go(func() error {
			outcomes[i] = p.attempts(ctx, name)
			return nil
		})
	}
	_ = running.Wait() // the outcomes carry the errors
	return outcomes
}

func (p *Processes) print(name, line string) {
	p.printing.Lock()
	defer p.printing.Unlock()
	fmt.Fprintf(p.Progress, "[%s] %s\n", name, line)
}

func (p *Processes) attempts(ctx context.Context, name string) suites.Outcome {
	dir := filepath.Join(p.Artifacts, name)
	for attempt := 1; ; attempt++ {
		err := p.once(ctx, name)
		exit, _ := errors.AsType[*exec.ExitError](err)
		result, readErr := results.Read(dir)
		if readErr != nil {
			result = report.Result{SchemaVersion: 1, Scenario: name, Verdict: report.Error, Reason: cmp.Or(err, readErr).Error()}
		}
		outcome := suites.Outcome{Result: result, BadInput: exit != nil && exit.ExitCode() == badInput}
		if result.Verdict != report.Error || outcome.BadInput || attempt > p.Retries || ctx.Err() != nil {
			return outcome
		}
		p.print(name, fmt.Sprintf("attempt %d gave no answer, so it is retried: %s", attempt, result.Reason))
		if err := saveAttempt(dir, attempt); err != nil {
			p.print(name, "the attempt's reports could not be saved, so it is not retried: "+err.Error())
			return outcome
		}
	}
}

// saveAttempt moves an attempt's files aside.
func saveAttempt(dir string, attempt int) error {
	kept := filepath.Join(dir, runfolder.Attempts, strconv.Itoa(attempt))
	entries, err := os.ReadDir(dir)
	err = cmp.Or(err, os.MkdirAll(kept, 0o755))
	for _, entry := range entries {
		name := entry.Name()
		if name == runfolder.JUnit {
			name = runfolder.AttemptJUnit
		}
		if name != runfolder.Attempts {
			err = cmp.Or(err, os.Rename(filepath.Join(dir, entry.Name()), filepath.Join(kept, name)))
		}
	}
	return err
}

func (p *Processes) once(ctx context.Context, name string) error {
	args := p.Command(name)
	command := exec.CommandContext(ctx, args[0], args[1:]...)
	// In a group of its own it gets our signal and not also the terminal's. A second would skip its clean-up.
	command.SysProcAttr, command.Cancel = &syscall.SysProcAttr{Setpgid: true}, func() error {
		return command.Process.Signal(syscall.SIGTERM)
	}
	said, stderr := io.Pipe()
	command.Stderr = stderr
	var relaying sync.WaitGroup
	relaying.Go(func() {
		lines := bufio.NewScanner(said)
		for lines.Scan() {
			p.print(name, lines.Text())
		}
		_, _ = io.Copy(io.Discard, said) // a line that was too long must not block the process
	})
	ended, err := tool.Start(command, syscall.SIGTERM)
	if err == nil {
		err = <-ended
	}
	stderr.Close()
	relaying.Wait()
	return err
}
