// Package apicall calls a cluster's API, and retries through the errors that an upgrade causes.
package apicall

import (
	"context"
	"errors"
	"net"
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

// RetryThroughOutage is Retry, but goes on for up to limit while the API server is away. That of a single node is for many minutes.
func RetryThroughOutage(ctx context.Context, limit time.Duration, call func(context.Context) error) error {
	deadline := time.Now().Add(limit)
	for {
		err := Retry(ctx, call)
		if !IsOutage(err) || ctx.Err() != nil || time.Now().After(deadline) {
			return err
		}
	}
}

// IsOutage reports an error that comes from no API server, or from one that is not ready.
func IsOutage(err error) bool {
	_, unreached := errors.AsType[net.Error](err)
	return unreached || apierrors.IsServiceUnavailable(err) || apierrors.IsTooManyRequests(err)
}
