package snapshot

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/hopcheck/hopcheck/internal/changed"
	"github.com/hopcheck/hopcheck/internal/mask"
	"github.com/hopcheck/hopcheck/internal/redact"
)

// The types of change, besides a watch's ADDED, MODIFIED and DELETED.
const (
	coverageChanged  = "COVERAGE"
	stalenessChanged = "STALE"
	silenceFound     = "SILENCE"
	logsChanged      = "LOGS"
)

// Change is one difference between two snapshots. In JSON, that of an object is a watch event.
type Change struct {
	// Type is ADDED, MODIFIED or DELETED for an Object. Otherwise it is COVERAGE, STALE, SILENCE or LOGS.
	Type   string          `json:"type"`
	Object json.RawMessage `json:"object,omitempty"`
	// Untyped is true for an object of a kind that Live.WatchKind added.
	Untyped bool `json:"untyped,omitempty"`
	// Kind has the new Coverage, or with none is no longer held.
	Kind     string   `json:"kind,omitempty"`
	Coverage Coverage `json:"coverage,omitempty"`
	// Stale is why the state is not current, or "" once it is again.
	Stale string `json:"stale,omitempty"`
	// Since is the new LastSilence.
	Since time.Time `json:"since,omitzero"`
	// Logs, Pulls and Outlines replace all that were held.
	Logs     []Log     `json:"logs,omitempty"`
	Pulls    []Pull    `json:"pulls,omitempty"`
	Outlines []Outline `json:"outlines,omitempty"`
	// Management is true for a change on a hosted cluster's management cluster.
	Management bool `json:"management,omitempty"`
}

// ChangesSince gives what a Builder needs to get from an earlier snapshot, which may be nil, to this one.
// Objects are masked as Save masks them.
func (s *Snapshot) ChangesSince(earlier *Snapshot) ([]Change, error) {
	if earlier == nil {
		earlier = &Snapshot{}
	}
	var changes []Change
	for _, name := range slices.Sorted(maps.Keys(earlier.tables)) {
		if s.tables[name] == nil {
			changes = append(changes, Change{Type: coverageChanged, Kind: name})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.tables)) {
		ofKind, err := tableChanges(name, earlier.tables[name], s.tables[name])
		if err != nil {
			return nil, err
		}
		changes = append(changes, ofKind...)
	}
	if reason := staleReason(s); reason != staleReason(earlier) {
		changes = append(changes, Change{Type: stalenessChanged, Stale: reason})
	}
	if !s.silence.Equal(earlier.silence) {
		changes = append(changes, Change{Type: silenceFound, Since: s.silence})
	}
	if !reflect.DeepEqual(s.details, earlier.details) {
		changes = append(changes, Change{Type: logsChanged, Logs: s.details.Logs, Pulls: s.details.Pulls, Outlines: s.details.Outlines})
	}
	if s.management == nil {
		return changes, nil
	}
	inManagement, err := s.management.ChangesSince(earlier.management)
	for i := range inManagement {
		inManagement[i].Management = true
	}
	return append(changes, inManagement...), err
}

func staleReason(s *Snapshot) string {
	if s.stale == nil {
		return ""
	}
	return redact.Secrets(s.stale.Error())
}

func tableChanges(name string, before, after *table) ([]Change, error) {
	if before == after {
		return nil, nil
	}
	var changes []Change
	if before == nil || before.coverage != after.coverage {
		changes = append(changes, Change{Type: coverageChanged, Kind: name, Coverage: after.coverage})
	}
	var earlier []Object
	if before != nil {
		earlier = before.objects
	}
	for old, object := range changed.Between(earlier, after.objects) {
		event := watch.Modified
		switch {
		case old == nil:
			event = watch.Added
		case object == nil:
			event, object = watch.Deleted, old
		case sameRevision(old, object):
			continue
		}
		change, err := objectChange(event, object)
		if err != nil {
			return nil, err
		}
		changes = append(changes, change)
	}
	return changes, nil
}

// sameRevision compares resource versions too, because a new list decodes every object again.
func sameRevision(old, object Object) bool {
	return old == object || (old.GetResourceVersion() != "" && old.GetResourceVersion() == object.GetResourceVersion())
}

func objectChange(event watch.EventType, object Object) (Change, error) {
	ref := RefTo(object)
	tree, err := mask.Copy(object)
	if err != nil {
		return Change{}, fmt.Errorf("encode %s: %w", ref, err)
	}
	encoded := unstructured.Unstructured{Object: tree}
	_, untyped := object.(*unstructured.Unstructured)
	// An object that was built in code does not state its kind.
	if k := kindNamed(ref.Kind); k != nil && !untyped {
		encoded.SetAPIVersion(k.apiVersion(k.versions[0]))
		encoded.SetKind(k.name)
	}
	data, err := json.Marshal(encoded.Object)
	return Change{Type: string(event), Object: data, Untyped: untyped}, err
}
