package attach

import (
	"context"
	"errors"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
)

const readyRetry = 200 * time.Millisecond

// AwaitReady gives a starting API server its time, since it answers 403 and 404 for kinds that it will soon serve.
// One that stays unready is read as it is, for it may be what needs a diagnosis. One that does not
// answer is an error once patience is spent.
func AwaitReady(ctx context.Context, config *rest.Config, patience time.Duration) error {
	client, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return err
	}
	began := time.Now()
	limited, cancel := context.WithTimeout(ctx, max(patience, FirstContact))
	defer cancel()
	var unanswered error
	for {
		err := client.RESTClient().Get().AbsPath("/readyz").Do(limited).Error()
		status, answered := errors.AsType[*apierrors.StatusError](err)
		switch {
		case err == nil, answered && status.Status().Code < http.StatusInternalServerError && !apierrors.IsForbidden(err):
			return nil
		case answered:
			unanswered = nil
		case limited.Err() != nil: // a slow server or login is for the reader to time out
		case time.Since(began) >= patience:
			return unreadable(err)
		default:
			unanswered = err
		}
		select {
		case <-time.After(readyRetry):
		case <-limited.Done():
			if ctx.Err() != nil || unanswered == nil {
				return ctx.Err()
			}
			return unreadable(unanswered)
		}
	}
}
