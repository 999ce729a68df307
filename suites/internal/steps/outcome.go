package steps

import (
	"errors"
	"fmt"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/apicall"
	"github.com/hopcheck/hopcheck/internal/expression"
	"github.com/hopcheck/hopcheck/internal/usage"
)

// failure is a step's finding that the cluster is not as it should be. Any other error leaves the test with no answer.
type failure struct {
	Findings []finding `json:"findings"`
	// files hold the objects that the step read, masked.
	files map[string][]byte
}

type finding struct {
	Object  snapshot.Ref `json:"object"`
	Message string       `json:"message"`
}

func (f *failure) Error() string { return f.Findings[0].Object.String() + ": " + f.Findings[0].Message }

func (f *failure) add(object snapshot.Ref, format string, args ...any) {
	f.Findings = append(f.Findings, finding{Object: object, Message: fmt.Sprintf(format, args...)})
}

func failf(object snapshot.Ref, format string, args ...any) *failure {
	f := &failure{}
	f.add(object, format, args...)
	return f
}

func isFailure(err error) bool {
	_, failed := errors.AsType[*failure](err)
	return failed
}

// skipped is why a step cannot be taken on this cluster.
type skipped string

func (s skipped) Error() string { return string(s) }

// missed is why a step cannot be judged by a run that was not there for all of the hop.
type missed string

func (m missed) Error() string { return string(m) }

// report says what a step's error means for the test. Only a failure lets the calling goroutine go on.
func (r *Runner) report(s step, err error) { r.reportIn(s.phase, s, err) }

// reportIn is for an error that may come in an earlier phase than the step's own.
func (r *Runner) reportIn(now Phase, s step, err error) {
	message := fmt.Sprintf("step %s: %v", s, err)
	failed, hasFailed := errors.AsType[*failure](err)
	_, isSkip := errors.AsType[skipped](err)
	_, isMiss := errors.AsType[missed](err)
	_, notServed := errors.AsType[*apicall.NotServed](err)
	beforeAnyHop := now == Setup || (now == Before && r.Hop == 1)
	switch {
	case hasFailed:
		r.fail(s, failed)
	case isSkip:
		r.Phase.Skip(message)
	case isMiss:
		r.Phase.Miss(message)
	case errors.Is(err, expression.ErrTooCostly), beforeAnyHop && (notServed || usage.Is(err)):
		// Hours of upgrade would be spent on a test that cannot work.
		r.Phase.Abort(usage.Errorf("%s, %s", Label(r.Test), message))
	default:
		r.Phase.GiveUp(message)
	}
}

func (r *Runner) fail(s step, failed *failure) {
	for _, f := range failed.Findings {
		r.Phase.FailAbout(f.Object, fmt.Sprintf("%s\n(step %s)", f.Message, s))
	}
	for name, data := range failed.files {
		r.Phase.Attach(fmt.Sprintf("%s-%d-%s", s.phase, s.index, name), data)
	}
}
