package probe

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/hopcheck/hopcheck/suites/internal/wait"
)

// reach gives the first of the ways that answers. If none does, it gives the last that it found, which may have no URL.
func reach(ctx context.Context, ways []way, waits *wait.Announcer) (last Backend, err error) {
	for _, w := range ways {
		done := waits.Announce(w.patience, w.what+" to answer")
		backend, failure := w.await(ctx)
		done()
		if failure == nil {
			return backend, nil
		}
		if backend.Client != nil {
			last = backend
		}
		if _, lacked := errors.AsType[absentError](failure); err == nil || !lacked {
			err = failure
		}
	}
	return last, err
}

func (w way) await(ctx context.Context) (Backend, error) {
	if w.patience == 0 {
		return w.find(ctx)
	}
	ctx, cancel := context.WithTimeout(ctx, w.patience)
	defer cancel()
	var backend Backend
	var failure error
	for streak := 0; ; {
		err := w.try(ctx, &backend)
		if err == nil {
			streak++
		} else {
			streak = 0
		}
		// The last try is cut short, and an earlier one says more.
		if err != nil && (failure == nil || ctx.Err() == nil) {
			failure = err
		}
		switch {
		case streak >= max(w.streak, 1):
			return backend, nil
		case w.isFinal(err):
			return backend, err
		case wait.Sleep(ctx, time.Second) != nil:
			return backend, fmt.Errorf("it did not answer before the hop: %w", errors.Join(failure, tooFew(streak)))
		}
	}
}

func tooFew(streak int) error {
	if streak == 0 {
		return nil
	}
	return fmt.Errorf("only its last %d answers were good", streak)
}

// try finds the backend unless that has been done, and asks it once.
func (w way) try(ctx context.Context, backend *Backend) error {
	if backend.Client == nil {
		found, err := w.find(ctx)
		if err != nil {
			return err
		}
		*backend = found
	}
	client, err := backend.Client(false)
	if err != nil {
		return err
	}
	err = get(ctx, client, backend.URL, backend.Expect)
	if status, _ := errors.AsType[badStatus](err); w.optional && status.code == http.StatusNotFound {
		return absentf("the cluster does not serve %s", w.what)
	}
	return err
}

func (w way) isFinal(err error) bool {
	_, lacked := errors.AsType[absentError](err)
	status, _ := errors.AsType[badStatus](err)
	return lacked || apierrors.IsForbidden(err) || (w.optional && status.code == http.StatusForbidden)
}
