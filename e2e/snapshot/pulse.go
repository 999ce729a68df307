package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"time"
)

const (
	// The API server is asked to end a watch of nothing after pulsePeriod, and has pulsePatience more to do so.
	pulsePeriod   = 4 * time.Second
	pulsePatience = 4 * time.Second
	pulseRetry    = time.Second
)

var errDeadConnection = errors.New("the connection to the API server went dead")

// LastSilence gives the last sign of life, by our own clock, before the latest time that a live
// cluster's watches were found dead. What happened from then until they were back was not seen.
func (s *Snapshot) LastSilence() time.Time { return s.silence }

// checkPulse finds connections that a NAT or a proxy has dropped without a word. They look like a
// quiet cluster, so it keeps one watch open beside the others whose end it knows when to expect.
// Unlike an HTTP/2 ping, that works over HTTP/1.1 and through a proxy that answers pings itself.
func (l *Live) checkPulse(ctx context.Context) {
	// A server that never ends a watch when asked gives no pulse to go by.
	endsWatches := false
	for ctx.Err() == nil {
		began, pause := time.Now(), pulseRetry
		ended, overdue := l.pulse(ctx)
		switch {
		case ended:
			endsWatches = true
			pause = pulsePeriod/2 - time.Since(began)
		case overdue && endsWatches && !l.lastSign().After(began.Add(pulsePeriod+pulseRetry)):
			l.reconnect()
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

// pulse opens one watch, and waits for its end.
func (l *Live) pulse(ctx context.Context) (ended, overdue bool) {
	k, version := l.pulseKind()
	if k == nil {
		return false, false
	}
	limited, cancel := context.WithTimeout(ctx, pulsePeriod+pulsePatience)
	defer cancel()
	body, err := l.api.open(limited, k, version, url.Values{
		"watch": {"true"}, "resourceVersion": {"0"}, "timeoutSeconds": {fmt.Sprint(pulsePeriod.Seconds())},
	})
	if err == nil {
		defer body.Close()
		l.noteSign()
		_, err = io.Copy(io.Discard, body)
	}
	if err == nil {
		l.noteSign()
	}
	return err == nil, err != nil && limited.Err() != nil && ctx.Err() == nil
}

// pulseKind gives a kind that is being watched, narrowed to no object. It gives nil while the watches are known to be broken.
func (l *Live) pulseKind() (*kind, string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	i := slices.IndexFunc(l.kinds, func(k *kind) bool { return l.state[k].coverage == Complete && !k.optional && !k.untyped() })
	if i < 0 || l.state[l.kinds[i]].trouble != nil {
		return nil, ""
	}
	k := *l.kinds[i]
	k.fieldSelector = "metadata.name=hopcheck-pulse"
	return &k, l.state[l.kinds[i]].version
}

func (l *Live) noteSign() { l.sign.Store(new(time.Now())) }

func (l *Live) lastSign() time.Time { return *l.sign.Load() }

// reconnect makes every kind begin again with a list, on new connections.
func (l *Live) reconnect() {
	l.noteSilence(l.lastSign())
	l.mutex.Lock()
	for k, state := range l.state {
		if state.end == nil || state.coverage != Complete {
			continue
		}
		state.end(errDeadConnection)
		if !k.optional {
			state.trouble = errDeadConnection
		}
	}
	l.announceChange()
	l.mutex.Unlock()
	l.api.connections.CloseAll()
}

func (l *Live) noteSilence(lastSign time.Time) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.silence = lastSign.Round(0).UTC()
}
