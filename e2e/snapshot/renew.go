package snapshot

import (
	"context"
	"errors"
	"slices"
	"time"
)

const (
	renewLimit = 30 * time.Second
	// A new watch replays what was missed at once, and does not say when it is done.
	replayTime = 250 * time.Millisecond
)

var errRenewed = errors.New("the watch is being renewed")

// Renew opens every watch again from where it stood, and lists what is not watched. A dead watch looks like a quiet cluster until
// it is found, so call this before acting on the lack of a change.
func (l *Live) Renew(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, renewLimit)
	defer cancel()
	pending := l.endWatches()
	for {
		changed := l.Changed()
		if pending = slices.DeleteFunc(pending, func(reopened func() bool) bool { return reopened() }); len(pending) == 0 {
			break
		}
		select {
		case <-ctx.Done():
			return errors.Join(errSilent, context.Cause(ctx))
		case <-changed:
		case <-time.After(replayTime): // the management cluster's changes are not signalled here
		}
	}
	time.Sleep(replayTime)
	l.refreshCustom(ctx)
	return nil
}

// endWatches gives a function for each watch that it has ended, which reports whether that is over.
func (l *Live) endWatches() (pending []func() bool) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for k, state := range l.state {
		// Events get no bookmarks, so theirs would have to begin with a list.
		if state.end == nil || k.optional || k.name == "Event" {
			continue
		}
		watches := state.watches
		state.end(errRenewed)
		pending = append(pending, func() bool {
			l.mutex.Lock()
			defer l.mutex.Unlock()
			return state.watches > watches || state.coverage != Complete
		})
	}
	if l.management != nil {
		pending = append(pending, l.management.endWatches()...)
	}
	return pending
}
