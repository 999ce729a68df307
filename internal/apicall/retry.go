// Package apicall calls a cluster's API, and retries through the errors that an upgrade causes.
package apicall

import (
	"context"
	"errors"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hopcheck/hopcheck/internal/platform"
)

const (
	// AttemptLimit bounds one request.
	AttemptLimit = 30 * time.Second
	// RetryLimit bounds all the attempts of one call.
	RetryLimit   = 5 * time.Minute
	refusalLimit = 3
	retryPause   = 250 * time.Millisecond
)

// Retry repeats an idempotent call through the API errors that come and go in a healthy cluster.
func Retry(ctx context.Context, call func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, RetryLimit)
	defer cancel()
	refusals, lastOutage := 0, time.Time{}
	for pause := retryPause; ; pause = min(2*pause, 5*time.Second) {
		attempt, done := context.WithTimeout(ctx, AttemptLimit)
		err := call(attempt)
		done()
		status, answered := errors.AsType[*apierrors.StatusError](err)
		refused := apierrors.IsUnauthorized(err) || apierrors.IsForbidden(err)
		switch {
		case err == nil:
			return nil
		case !answered || status.Status().Code >= http.StatusInternalServerError:
			lastOutage = time.Now()
		case apierrors.IsTooManyRequests(err) || apierrors.IsConflict(err):
		case refused && time.Since(lastOutage) < platform.APIServerStart:
		// A credential plugin is asked for a new token only after the old one is refused.
		case refused && refusals < refusalLimit:
			refusals++
		default:
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(pause):
		}
	}
}
