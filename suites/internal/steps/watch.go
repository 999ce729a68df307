package steps

import (
	"cmp"
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/suites/internal/wait"
)

const (
	// A connection can die without a sign, so each watch is given up after watchLimit, and opened again where it stopped.
	watchLimit     = 2 * time.Minute
	watchPause     = 250 * time.Millisecond
	bookmarkPeriod = 5 * time.Second
)

// brokenWatch is the error of one that may work when it is opened again.
type brokenWatch struct{ error }

// watchUntil judges each change until enough says so. Its error is a failure, or says why it can see no more.
func (a *always) watchUntil(ctx context.Context, enough func() bool) error {
	for !enough() {
		err := a.watchOnce(ctx, enough)
		broken, isBroken := errors.AsType[brokenWatch](err)
		if !isBroken {
			return err
		}
		if apierrors.IsResourceExpired(broken.error) || apierrors.IsGone(broken.error) || apierrors.IsNotFound(broken.error) {
			if err := a.listAgain(ctx); err != nil {
				return err
			}
		}
		if err := wait.Sleep(ctx, watchPause); err != nil {
			return err
		}
	}
	return nil
}

func (a *always) watchOnce(ctx context.Context, enough func() bool) error {
	ctx, cancel := context.WithTimeout(ctx, watchLimit)
	defer cancel()
	options := a.listOptions()
	options.ResourceVersion, options.AllowWatchBookmarks = a.bookmark.ResourceVersion, true
	stream, err := a.api.Watch(ctx, options)
	if err != nil {
		return brokenWatch{err}
	}
	defer stream.Stop()
	opened := time.Now()
	ended := errors.New("the watch has ended")
	for event := range stream.ResultChan() {
		object, isObject := event.Object.(*unstructured.Unstructured)
		if event.Type == watch.Error || !isObject {
			ended = apierrors.FromObject(event.Object)
			break
		}
		if err := a.judgeEvent(event.Type, object); err != nil || enough() {
			return err
		}
	}
	// A watch that was open until the server ended it has been quiet because nothing changed. client-go also
	// gives one that ends at once, for a connection that could not be made.
	if ctx.Err() == nil && time.Since(opened) > time.Second {
		a.bookmark.At = time.Now()
	}
	return brokenWatch{ended}
}

func (a *always) judgeEvent(event watch.EventType, object *unstructured.Unstructured) error {
	object.SetManagedFields(nil)
	failed := &failure{}
	switch event {
	case watch.Bookmark:
	case watch.Deleted:
		delete(a.bookmark.Revisions, nameOf(object))
		if named(a.old, object) != nil {
			failed.add(snapshot.RefTo(object), goneMessage)
		} else if len(a.bookmark.Revisions) == 0 && a.assertion != nil {
			failed = cmp.Or(a.none(), failed)
		}
	default:
		a.bookmark.Revisions[nameOf(object)] = a.revisionOf(object)
		if err := a.judgeOne(object, failed); err != nil {
			return err
		}
	}
	if len(failed.Findings) > 0 {
		failed.files = filesOf([]*unstructured.Unstructured{object}, a.old)
		return failed
	}
	a.bookmark.ResourceVersion, a.bookmark.At = object.GetResourceVersion(), time.Now()
	if time.Since(a.saved) < bookmarkPeriod {
		return nil
	}
	return a.save()
}
