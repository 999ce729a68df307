package steps

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/expression"
	"github.com/hopcheck/hopcheck/internal/redact"
	"github.com/hopcheck/hopcheck/internal/tool"
)

const (
	outputLimit = 4 << 20
	outputShown = 600
)

// stream holds the beginning of a command's output.
type stream struct {
	kept     bytes.Buffer
	overflow bool
}

func (s *stream) Write(data []byte) (int, error) {
	room := outputLimit - s.kept.Len()
	s.overflow = s.overflow || len(data) > room
	s.kept.Write(data[:min(len(data), room)])
	return len(data), nil
}

// outcome is what came of a command.
type outcome struct {
	stdout, stderr stream
	exitCode       int
}

func commandLine(program scenario.Program) string {
	return redact.Line(tool.Command{Args: program.Command}.String(), expressionLimit)
}

// judgeOutcome gives a failure about an object if a command did not give what the step asks for.
func (r *Runner) judgeOutcome(program scenario.Program, about snapshot.Ref, got *outcome) error {
	var problem string
	if got.exitCode != 0 {
		problem = fmt.Sprintf("exited with code %d", got.exitCode)
	}
	if program.Expression != "" {
		assertion, err := expression.CompileAssertion(program.Expression)
		if err != nil {
			return err
		}
		if got.stdout.overflow || got.stderr.overflow {
			return errors.New("the command wrote more than the 4 MiB that an expression can read; have it write less")
		}
		input := r.versions()
		input.Self = map[string]any{"stdout": got.stdout.kept.String(), "stderr": got.stderr.kept.String(), "exitCode": got.exitCode}
		readsCode := slices.ContainsFunc(assertion.Reads, func(path expression.Path) bool { return path.Begins("exitCode") })
		switch err := assertion.Holds(input); {
		case errors.Is(err, expression.ErrTooCostly):
			return err
		case err != nil:
			problem = fmt.Sprintf("exited with code %d, and %s does not hold",
				got.exitCode, redact.Line(program.Expression, expressionLimit))
		case readsCode:
			problem = ""
		}
	}
	if problem == "" {
		return nil
	}
	return failf(about, "%s %s; %s", commandLine(program), problem, got.output())
}

func (o *outcome) output() string {
	var parts []string
	for i, s := range []*stream{&o.stdout, &o.stderr} {
		if text := redact.Line(s.kept.String(), outputShown); text != "" {
			parts = append(parts, []string{"stdout: ", "stderr: "}[i]+text)
		}
	}
	if parts == nil {
		return "it wrote nothing"
	}
	return strings.Join(parts, "; ")
}
