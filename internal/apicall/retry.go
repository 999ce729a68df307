// Package apicall makes writes to a cluster that bear the errors of an upgrade.
package apicall

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

const (
	// AttemptLimit bounds one request.
	AttemptLimit = 30 * time.Second
	retryLimit   = 5 * time.Minute
	refusalLimit = 3
	retryPause   = 250 * time.Millisecond
)

// Retry repeats an idempotent call through the API errors that come and go in a healthy cluster.
func Retry(ctx context.Context, call func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, retryLimit)
	defer cancel()
	refusals := 0
	for pause := retryPause; ; pause = min(2*pause, 5*time.Second) {
		attempt, done := context.WithTimeout(ctx, AttemptLimit)
		err := call(attempt)
		done()
		// A credential plugin is asked for a new token only after the old one is refused.
		if apierrors.IsUnauthorized(err) && refusals < refusalLimit {
			refusals++
		} else if err == nil || !passing(err) {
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
