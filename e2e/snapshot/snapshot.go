// Package snapshot holds everything known about a cluster at an instant as one immutable value,
// and reads it from a live cluster or from a capture.
package snapshot

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"sort"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/rules"
)

// Coverage says how much of a kind a snapshot has seen.
type Coverage string

const (
	// Complete means that an object which the snapshot lacks does not exist.
	Complete Coverage = "complete"
	// Partial means that a capture holds some objects. One that it lacks may still exist.
	Partial Coverage = "partial"
	// NotServed means that the cluster has no such API.
	NotServed Coverage = "not served"
	// Forbidden means that the credentials may not read the kind.
	Forbidden Coverage = "forbidden"
	// NotCaptured means that nothing is known about the kind.
	NotCaptured Coverage = "not captured"
)

// Seen reports whether any objects of the kind could be read.
func (c Coverage) Seen() bool { return c == Complete || c == Partial }

// table holds one kind. Consecutive snapshots share the tables that did not change.
type table struct {
	coverage Coverage
	objects  []Object // by namespace, then name

	typedOnce sync.Once
	typed     any // objects as a slice of the kind's own type

	// Only the tables of pods and of events have one of these indexes, which is made on first use.
	indexOnce  sync.Once
	podsOnNode map[string][]*corev1.Pod
	warnings   map[Ref][]*corev1.Event
}

func newTable(coverage Coverage, objects map[Ref]Object) *table {
	return &table{coverage: coverage, objects: slices.SortedFunc(maps.Values(objects), func(a, b Object) int {
		return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	})}
}

// updated gives a copy in which the touched objects are as they now are.
func (t *table) updated(touched []Ref, now map[Ref]Object) *table {
	next := &table{coverage: t.coverage, objects: slices.Clone(t.objects)}
	for _, ref := range touched {
		place, held := next.search(ref.Namespace, ref.Name)
		switch object, exists := now[ref]; {
		case exists && held:
			next.objects[place] = object
		case exists:
			next.objects = slices.Insert(next.objects, place, object)
		case held:
			next.objects = slices.Delete(next.objects, place, place+1)
		}
	}
	return next
}

// search gives the place that an object has, or would have.
func (t *table) search(namespace, name string) (place int, found bool) {
	return sort.Find(len(t.objects), func(i int) int {
		if order := strings.Compare(namespace, t.objects[i].GetNamespace()); order != 0 {
			return order
		}
		return strings.Compare(name, t.objects[i].GetName())
	})
}

// find gives nil for an object that the table lacks, and for a nil table.
func (t *table) find(namespace, name string) Object {
	if t == nil {
		return nil
	}
	i, found := t.search(namespace, name)
	if !found {
		return nil
	}
	return t.objects[i]
}

// origin says where a snapshot's objects came from, and so which kinds it could hold.
type origin int

const (
	fromCapture origin = iota
	fromCluster
	fromCode
)

// Snapshot is a cluster at an instant.
type Snapshot struct {
	at      time.Time
	tables  map[string]*table
	stale   error
	silence time.Time
	links   *links
	details details
	// rules are a user's, and say what more to hold. They may be nil.
	rules  *rules.Set
	origin origin
	// management is set for a hosted cluster whose management cluster was read too.
	management *Snapshot

	// Only captures have these.
	captured time.Time
	damage   []Damage
	notes    []string
	question json.RawMessage
	alerts   []Alert
	// paths can be read again for details. Unread counts the files of those by whose they are, and
	// detailed lists the objects for which they have been read.
	paths    []string
	unread   map[Ref]int
	detailed []Ref
}

// New makes a snapshot of exactly these objects, with every kind Complete.
func New(at time.Time, objects ...Object) *Snapshot {
	byKind := map[string]map[Ref]Object{}
	for _, k := range knownKinds() {
		byKind[k.name] = map[Ref]Object{}
	}
	for _, object := range objects {
		ref := RefTo(object)
		if byKind[ref.Kind] == nil {
			byKind[ref.Kind] = map[Ref]Object{}
		}
		byKind[ref.Kind][ref] = object
	}
	s := &Snapshot{at: at, tables: map[string]*table{}, links: &links{}, origin: fromCode}
	for name, ofKind := range byKind {
		s.tables[name] = newTable(Complete, ofKind)
	}
	return s
}

// Time is the instant by the cluster's clock.
func (s *Snapshot) Time() time.Time { return s.at }

// At gives the same state at another instant.
func (s *Snapshot) At(instant time.Time) *Snapshot {
	moved := *s
	moved.at = instant
	return &moved
}

// Unchanged reports whether an earlier snapshot, which may be nil, has the very same objects.
func (s *Snapshot) Unchanged(earlier *Snapshot) bool {
	if earlier == nil || s.links != earlier.links {
		return false
	}
	return s.management == nil || s.management.Unchanged(earlier.management)
}

// Stale gives the reason why a live snapshot may be out of date, or nil. A stale one must not be judged.
func (s *Snapshot) Stale() error { return s.stale }

// Coverage says how much of a kind, such as "Pod", the snapshot has seen.
func (s *Snapshot) Coverage(kind string) Coverage {
	if t := s.tables[kind]; t != nil {
		return t.coverage
	}
	return NotCaptured
}

// Forbidden lists the kinds that the credentials may not read.
func (s *Snapshot) Forbidden() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.tables)), func(kind string) bool { return s.Coverage(kind) != Forbidden })
}

// OfKind gives the objects of a kind, such as "Pod", in a slice that the caller may change.
func (s *Snapshot) OfKind(kind string) []Object {
	if t := s.tables[kind]; t != nil {
		return slices.Clone(t.objects)
	}
	return nil
}

// Find gives the object that ref names, or nil.
func (s *Snapshot) Find(ref Ref) Object { return s.tables[ref.Kind].find(ref.Namespace, ref.Name) }
