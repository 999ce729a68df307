package runner

import (
	"context"
	"errors"
	"fmt"

	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

// ErrInterrupted is a phase's error once its context has ended.
var ErrInterrupted = errors.New("the run was interrupted")

// Failure is the error for a cluster that did not do what it should. Any other error leaves a run with no answer.
type Failure struct {
	Reason string
	Causes []diagnose.Cause
	// NoAnswer is true if what failed was the run's own preparation, which says nothing about an upgrade.
	NoAnswer bool

	cluster  *snapshot.Snapshot
	question diagnose.Question
}

func (f *Failure) Error() string { return f.Reason }

// diagnosed gives the failure of a cluster that is in this state.
func diagnosed(cluster *snapshot.Snapshot, question diagnose.Question, reason string) *Failure {
	return &Failure{Reason: reason, Causes: diagnose.Diagnose(cluster, question).Causes, cluster: cluster, question: question}
}

// orInterrupted replaces the errors that a signal causes, whichever call they surface in.
func orInterrupted(ctx context.Context, err error) error {
	if _, failed := errors.AsType[*Failure](err); err != nil && !failed && ctx.Err() != nil {
		return ErrInterrupted
	}
	return err
}

func failureText(err error) string {
	if failure, failed := errors.AsType[*Failure](err); failed {
		return withFirstCause(failure.Causes, failure.Reason)
	}
	return err.Error()
}

// withFirstCause puts the cause before the reason, since some viewers show only a failure's first line.
func withFirstCause(causes []diagnose.Cause, reason string) string {
	if len(causes) == 0 {
		return reason
	}
	return fmt.Sprintf("%s\n\n%s\n\n%s", causes[0].Headline(), causes[0], reason)
}
