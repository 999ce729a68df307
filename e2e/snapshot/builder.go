package snapshot

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/hopcheck/hopcheck/internal/platform"
)

// Builder makes snapshots from changes, as Live does from watches.
type Builder struct {
	kinds   map[string]*liveKind
	stale   error
	silence time.Time
	details details
	// latest is nil after a change.
	latest     *Snapshot
	management *Builder
}

// NewBuilder begins with a cluster that has no objects, and serves only the named kinds.
func NewBuilder(served ...string) *Builder {
	b := &Builder{kinds: map[string]*liveKind{}}
	for _, k := range watchedKinds() {
		coverage := NotServed
		if slices.Contains(served, k.name) {
			coverage = Complete
		}
		b.setCoverage(k.name, coverage)
	}
	if slices.Contains(served, platform.KubeVirtKind) {
		b.setCoverage(platform.KubeVirtKind, Complete)
	}
	return b
}

// Apply makes one change. It passes over the objects that a Live would not hold.
func (b *Builder) Apply(change Change) error {
	if change.Management {
		if b.management == nil {
			b.management = &Builder{kinds: map[string]*liveKind{}}
		}
		change.Management = false
		return b.management.Apply(change)
	}
	b.latest = nil
	switch change.Type {
	case string(watch.Added), string(watch.Modified), string(watch.Deleted):
		return b.applyObject(change)
	case string(watch.Bookmark):
	case coverageChanged:
		b.setCoverage(change.Kind, change.Coverage)
	case stalenessChanged:
		b.stale = nil
		if change.Stale != "" {
			b.stale = errors.New(change.Stale)
		}
	case silenceFound:
		b.silence = change.Since
	case logsChanged:
		b.details = details{Logs: change.Logs, Pulls: change.Pulls, Outlines: change.Outlines}
	default:
		return fmt.Errorf("the type %q is not ADDED, MODIFIED or DELETED", change.Type)
	}
	return nil
}

func (b *Builder) setCoverage(name string, coverage Coverage) {
	switch state := b.kinds[name]; {
	case coverage == "":
		delete(b.kinds, name)
	case state == nil:
		b.kinds[name] = &liveKind{coverage: coverage, objects: map[Ref]Object{}}
	default:
		state.coverage, state.table = coverage, nil
	}
}

func (b *Builder) applyObject(change Change) error {
	var head metav1.TypeMeta
	if json.Unmarshal(change.Object, &head) != nil || head.Kind == "" {
		return errors.New("the object does not state its kind")
	}
	stated := head.GroupVersionKind()
	k := kindNamed(stated.Kind)
	if change.Untyped {
		k = untypedKind(stated.Kind, stated.Group, stated.Version)
	}
	state := b.kinds[stated.Kind]
	if k == nil || k.group != stated.Group || state == nil {
		return nil
	}
	object, err := k.decode(change.Object, stated.Version)
	if err != nil {
		return err
	}
	if event, isEvent := object.(*corev1.Event); isEvent {
		b.details.Pulls = append(b.details.Pulls, pullOf(event)...)
	}
	// Only a recording has the kinds that are read on demand, and it has only what was wanted then.
	state.set(object, change.Type != string(watch.Deleted) && (k.wanted(object) || k.onDemand))
	return nil
}

func untypedKind(name, group, version string) *kind {
	return &kind{name: name, group: group, versions: []string{version}, goType: reflect.TypeFor[unstructured.Unstructured]()}
}

// Snapshot gives the state so far, at an instant of the cluster's clock.
func (b *Builder) Snapshot(at time.Time) *Snapshot {
	if b.latest == nil {
		b.latest = &Snapshot{tables: map[string]*table{}, links: &links{}, details: b.details, stale: b.stale, silence: b.silence, origin: fromCluster}
		for name, state := range b.kinds {
			b.latest.tables[name] = state.currentTable()
		}
	}
	if b.management != nil {
		return b.latest.At(at).WithManagement(b.management.Snapshot(at))
	}
	return b.latest.At(at)
}
