// Package tool runs other people's programs: never through a shell, and never past our own end.
package tool

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/hopcheck/hopcheck/internal/redact"
)

// stopGrace is how long a program has to act on SIGTERM.
const stopGrace = 8 * time.Second

// Command is one call of a program.
type Command struct {
	Args []string
	// Env adds to this process's environment.
	Env   []string
	Dir   string
	Stdin io.Reader
	// Stdout and Stderr, if set, take those streams, which then stay out of the log.
	Stdout, Stderr io.Writer
	// Log takes the command line and the output. It may be nil.
	Log *Log
}

// Failure is a program's own "no".
type Failure struct {
	Program string
	Code    int
	// Output is the end of what it wrote, without credentials.
	Output string
}

func (f Failure) Error() string {
	return fmt.Sprintf("%s exited with code %d: %s", f.Program, f.Code, redact.Line(f.Output, 600))
}

// String gives the command for a person to type.
func (c Command) String() string {
	var words []string
	for _, variable := range c.Env {
		name, value, _ := strings.Cut(variable, "=")
		words = append(words, name+"="+shellescape.Quote(value))
	}
	for i, word := range c.Args {
		if i > 0 && strings.HasPrefix(c.Args[i-1], "-") && redact.IsSecretName(c.Args[i-1]) {
			word = redact.Mask
		}
		words = append(words, shellescape.Quote(c.Log.mask(word)))
	}
	return strings.Join(words, " ")
}

// Run returns when the program has ended. If ctx ends first, the program and its children are stopped.
func (c Command) Run(ctx context.Context) error {
	output := &lines{log: c.Log}
	c.Log.Print("$ " + c.String())
	command := exec.CommandContext(ctx, c.Args[0], c.Args[1:]...)
	command.Env, command.Dir, command.Stdin = append(os.Environ(), c.Env...), c.Dir, c.Stdin
	command.Stdout = cmp.Or[io.Writer](c.Stdout, output)
	command.Stderr = cmp.Or[io.Writer](c.Stderr, output)
	// In a session of its own it cannot prompt, and a Ctrl-C cannot cut a clean-up short.
	command.SysProcAttr, command.WaitDelay = &syscall.SysProcAttr{Setsid: true}, stopGrace
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGTERM) }
	ended, err := Start(command, syscall.SIGTERM)
	if err != nil {
		return fmt.Errorf("start %s: %w", c.Args[0], err)
	}
	err = <-ended
	output.flush()
	exit, refused := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil || errors.Is(err, exec.ErrWaitDelay): // a daemon that it started holds the output open
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("%s was stopped: %w", filepath.Base(c.Args[0]), context.Cause(ctx))
	case refused:
		return Failure{Program: filepath.Base(c.Args[0]), Code: exit.ExitCode(), Output: strings.Join(output.tail, "\n")}
	}
	return err
}

// Output is Run, and gives the standard output.
func (c Command) Output(ctx context.Context) (string, error) {
	var output bytes.Buffer
	c.Stdout = &output
	err := c.Run(ctx)
	return strings.TrimSpace(output.String()), err
}

// Said reports whether err is a program's failure whose output holds text.
func Said(err error, text string) bool {
	failure, refused := errors.AsType[Failure](err)
	return refused && strings.Contains(failure.Output, text)
}
