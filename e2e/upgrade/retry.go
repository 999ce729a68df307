package upgrade

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

const (
	attemptLimit = 30 * time.Second
	retryLimit   = 5 * time.Minute
	retryPause   = 250 * time.Millisecond
	// cleanUpLimit fits into the 15 s that Prow gives after SIGTERM.
	cleanUpLimit = 5 * time.Second
)

// retrying repeats an idempotent call through the API errors that come and go in a healthy cluster.
func retrying(ctx context.Context, call func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, retryLimit)
	defer cancel()
	for pause := retryPause; ; pause = min(2*pause, 5*time.Second) {
		attempt, done := context.WithTimeout(ctx, attemptLimit)
		err := call(attempt)
		done()
		if err == nil || !passing(err) {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(pause):
		}
	}
}

func passing(err error) bool {
	status, answered := errors.AsType[*apierrors.StatusError](err)
	return !answered || status.Status().Code >= 500 || apierrors.IsTooManyRequests(err) || apierrors.IsConflict(err)
}
