package upgrade

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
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

// mergePatch sends a JSON merge patch, and gives the generation that it led to.
func mergePatch(ctx context.Context, resource dynamic.ResourceInterface, name, format string, values ...any) (generation int64, err error) {
	encoded := make([]any, len(values))
	for i, value := range values {
		if encoded[i], err = json.Marshal(value); err != nil {
			return 0, err
		}
	}
	err = retrying(ctx, func(ctx context.Context) error {
		patched, err := resource.Patch(ctx, name, types.MergePatchType, fmt.Appendf(nil, format, encoded...), metav1.PatchOptions{})
		if err == nil {
			generation = patched.GetGeneration()
		}
		return err
	})
	return generation, err
}
