package snapshot

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/hopcheck/hopcheck/internal/platform"
)

const (
	firstRetry = 100 * time.Millisecond
	lastRetry  = 5 * time.Second
	// An API that a release or an operator adds is noticed within this time.
	recheckUnreadable = 45 * time.Second
	// The API server sends a bookmark every minute, so a watch that is silent for longer is dead.
	silenceLimit = 90 * time.Second
)

var errSilent = errors.New("the watch went silent")

// follower keeps one kind of a Live current, with one list and then one watch.
type follower struct {
	live *Live
	kind *kind

	version         string
	resourceVersion string // "" means that a list is needed
	lastHealthy     time.Time
	sawOutage       bool
	// sawBookmark is false on the oldest servers, whose quiet watches are all silent.
	sawBookmark bool
}

func (f *follower) run(ctx context.Context) {
	// A refusal is timed apart from the outage before it, since a server's start begins when that ends.
	var troubleSince, refusedSince time.Time
	for ctx.Err() == nil {
		started := time.Now()
		// A kind that was never read is believed to be unreadable at once, unless the server may be starting.
		credible := f.lastHealthy.IsZero() && (!f.sawOutage || !refusedSince.IsZero() && f.live.api.ready(ctx))
		err := f.listAndWatch(ctx)
		if errors.Is(err, errRenewed) {
			continue
		}
		if troubleSince.IsZero() || f.lastHealthy.After(started) {
			troubleSince = time.Now()
		}
		// The pause grows with the outage, so a short one is over for us soon after it ends.
		pause := wait.Jitter(min(firstRetry+time.Since(troubleSince)/10, lastRetry), 0.2)
		coverage, isUnreadable := unreadable(err)
		if !isUnreadable {
			refusedSince, f.sawOutage = time.Time{}, true
		} else if refusedSince.IsZero() {
			refusedSince = time.Now()
		}
		switch {
		case isUnreadable && !f.live.covers(f.kind) && !f.kind.untyped():
			f.sawOutage = false
			pause = f.recheck() // the first answer stands, or a starting server's 403 would replace a 404
		case isUnreadable && (credible && f.lastHealthy.IsZero() || time.Since(refusedSince) > platform.APIServerStart):
			f.resourceVersion, f.sawOutage = "", false
			f.live.replace(f.kind, coverage, nil)
			f.live.setTrouble(f.kind, nil)
			pause = f.recheck()
		case err != nil && f.live.covers(f.kind):
			f.live.setTrouble(f.kind, fmt.Errorf("watch %s: %w", f.kind.name, err))
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

func (f *follower) recheck() time.Duration {
	if f.kind.untyped() {
		return time.Second // it was asked for, so its operator is about to bring it
	}
	return wait.Jitter(recheckUnreadable, 0.2)
}

func (f *follower) listAndWatch(ctx context.Context) error {
	if f.kind.resource == "" {
		resource, err := f.live.api.discover(ctx, f.kind)
		if err != nil {
			return err
		}
		f.kind.resource = resource.Name
	}
	if f.resourceVersion == "" {
		all, err := f.live.api.list(ctx, f.kind)
		if err != nil {
			return err
		}
		f.version, f.resourceVersion = all.version, all.resourceVersion
		return f.watch(ctx, func() { f.live.replace(f.kind, Complete, all.objects) })
	}
	return f.watch(ctx, nil)
}

// watch returns nil when the server ends the watch in good order. publish runs once the watch is open.
func (f *follower) watch(ctx context.Context, publish func()) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(silenceLimit, func() { cancel(errSilent) })
	defer silence.Stop()
	body, err := f.live.api.open(ctx, f.kind, f.version, url.Values{
		"watch": {"true"}, "allowWatchBookmarks": {"true"}, "resourceVersion": {f.resourceVersion},
	})
	if err != nil {
		// What was missed may be long, and a resumed watch does not say when it has caught up.
		f.resourceVersion = ""
		return err
	}
	defer body.Close()
	if publish != nil {
		publish()
	}
	f.live.noteWatch(f.kind, f.version, cancel)
	f.lastHealthy = time.Now()
	for events := json.NewDecoder(body); ; silence.Reset(silenceLimit) {
		err := f.applyNext(events)
		switch {
		case err != nil && errors.Is(context.Cause(ctx), errRenewed):
			return errRenewed
		case errors.Is(err, io.EOF):
			return nil
		case err != nil && errors.Is(context.Cause(ctx), errSilent) && f.kind.name == "Event":
			// Events are served without the watch cache, which is what sends bookmarks.
			return nil
		case err != nil:
			f.resourceVersion = ""
			if errors.Is(context.Cause(ctx), errSilent) && f.sawBookmark && !f.kind.optional {
				f.live.noteSilence(time.Now().Add(-silenceLimit))
			}
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			return err
		}
	}
}

func (f *follower) applyNext(events *json.Decoder) error {
	var event struct {
		Type   watch.EventType `json:"type"`
		Object json.RawMessage `json:"object"`
	}
	if err := events.Decode(&event); err != nil {
		return err
	}
	f.live.noteSign()
	f.sawBookmark = f.sawBookmark || event.Type == watch.Bookmark
	if event.Type == watch.Error {
		return statusError(http.StatusInternalServerError, f.kind, event.Object)
	}
	object, err := f.kind.decode(event.Object, f.version)
	if err != nil {
		return err
	}
	f.resourceVersion = object.GetResourceVersion()
	if event.Type != watch.Bookmark {
		f.live.apply(f.kind, object, event.Type != watch.Deleted && f.kind.wanted(object))
	}
	return nil
}
