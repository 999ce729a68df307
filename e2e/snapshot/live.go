package snapshot

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"

	"github.com/hopcheck/hopcheck/e2e/rules"
)

var errNotListed = errors.New("the API server has not answered the first list request")

// Live follows a cluster and hands out snapshots of it. It only reads.
type Live struct {
	api *api
	// sign is the last time that any watch showed life.
	sign atomic.Pointer[time.Time]
	// judges is true if it follows all that a judgement reads.
	judges bool
	// listing keeps an older list of the custom kinds from replacing a newer one.
	listing sync.Mutex

	mutex   sync.Mutex
	kinds   []*kind
	state   map[*kind]*liveKind
	latest  *Snapshot // nil after a change
	changed chan struct{}
	details details
	rules   *rules.Set
	// custom holds the kinds that are listed now and then. A nil table is of one that could not be.
	custom  map[string]*table
	silence time.Time
	// gates is nil unless followGates has need of them.
	gates *table
	// management is set for a hosted cluster.
	management *Live
}

// Watch follows a cluster until ctx ends, through API restarts and expired watches. It follows
// the named kinds, or with none every kind that a judgement reads. Snapshots are Stale until
// each kind has been listed.
func Watch(ctx context.Context, config *rest.Config, kinds ...string) (*Live, error) {
	return watchKinds(ctx, config, slices.DeleteFunc(watchedKinds(), func(k *kind) bool {
		return len(kinds) > 0 && !slices.Contains(kinds, k.name)
	}))
}

func watchKinds(ctx context.Context, config *rest.Config, kinds []*kind) (*Live, error) {
	client, err := newAPI(config)
	if err != nil {
		return nil, err
	}
	live := &Live{api: client, state: map[*kind]*liveKind{}, changed: make(chan struct{}), judges: len(kinds) == len(watchedKinds())}
	live.noteSign()
	live.mutex.Lock()
	defer live.mutex.Unlock()
	for _, k := range kinds {
		live.follow(ctx, k)
	}
	go live.checkPulse(ctx)
	go live.followGates(ctx)
	if live.judges {
		go live.followCustom(ctx)
	}
	return live, nil
}

// follow needs the mutex held.
func (l *Live) follow(ctx context.Context, k *kind) {
	l.kinds = append(l.kinds, k)
	l.state[k] = &liveKind{coverage: NotCaptured, trouble: errNotListed}
	l.latest = nil
	go (&follower{live: l, kind: k}).run(ctx)
}

// Changed gives a channel that closes at the next change. Take it before the snapshot.
func (l *Live) Changed() <-chan struct{} {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.changed
}

// Snapshot gives the cluster as it is now.
func (l *Live) Snapshot() *Snapshot {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.latest == nil {
		l.latest = &Snapshot{tables: map[string]*table{}, links: &links{}, details: l.details, rules: l.rules, silence: l.silence, origin: fromCluster}
		l.latest.addCustom(l.custom)
		if l.gates != nil {
			l.latest.tables["ConfigMap"] = joined(l.custom["ConfigMap"], l.gates)
		}
		for _, k := range l.kinds {
			state := l.state[k]
			l.latest.tables[k.name] = state.currentTable()
			if state.trouble != nil && (l.latest.stale == nil || errors.Is(l.latest.stale, errNotListed)) {
				l.latest.stale = state.trouble
			}
		}
	}
	if l.management != nil {
		return l.latest.At(l.api.now()).WithManagement(l.management.Snapshot())
	}
	return l.latest.At(l.api.now())
}

func (l *Live) update(k *kind, change func(*liveKind)) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	change(l.state[k])
	l.announceChange()
}

// announceChange needs the mutex held.
func (l *Live) announceChange() {
	l.latest = nil
	l.wake()
}

// wake needs the mutex held.
func (l *Live) wake() {
	close(l.changed)
	l.changed = make(chan struct{})
}

// noteWatch takes a watch that has opened. One that only follows another leaves the snapshot as it is, with nothing to judge again.
func (l *Live) noteWatch(k *kind, version string, end context.CancelCauseFunc) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	state := l.state[k]
	if state.trouble != nil {
		l.latest = nil
	}
	state.trouble, state.version, state.end = nil, version, end
	state.watches++
	l.wake()
}

func (l *Live) replace(k *kind, coverage Coverage, objects map[Ref]Object) {
	l.update(k, func(state *liveKind) { state.coverage, state.objects, state.table = coverage, objects, nil })
}

func (l *Live) apply(k *kind, object Object, exists bool) {
	l.update(k, func(state *liveKind) { state.set(object, exists) })
}

func (l *Live) setTrouble(k *kind, trouble error) {
	if k.optional {
		trouble = nil
	}
	l.update(k, func(state *liveKind) { state.trouble = trouble })
}

// covers reports whether a failed request makes the kind stale. A failed recheck of a kind that
// is known to be unreadable does not.
func (l *Live) covers(k *kind) bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.state[k].coverage != NotServed && l.state[k].coverage != Forbidden
}
