package snapshot

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hopcheck/hopcheck/e2e/internal/archive"
	"github.com/hopcheck/hopcheck/e2e/internal/dump"
	"github.com/hopcheck/hopcheck/e2e/rules"
)

const listNesting = 4

var (
	kindInText = regexp.MustCompile(`\bkind"?: *"?([A-Za-z]+)`)
	// Scripts that scrub a capture with Python's YAML write times with a space.
	spacedTime = regexp.MustCompile(`"(\d{4}-\d\d-\d\d) (\d\d:\d\d:[\d.]+(?:Z|[+-]\d\d:\d\d))"`)
)

// captured is an object from a capture, and the newest time that it records.
type captured struct {
	object Object
	newest time.Time
	// withTemplate is the YAML of a ReplicaSet that was read without its template. See restoreTemplates.
	withTemplate []byte
}

// decoded is what a capture makes of one object's text.
type decoded struct {
	// captured is zero for an object that snapshots do not hold.
	captured
	details *details
}

// fromTheFuture reports a time that comes from a node whose clock is wrong.
func (c captured) fromTheFuture() bool { return time.Until(c.newest) > 24*time.Hour }

// captureFile is what one file of a capture holds.
type captureFile struct {
	name  string
	given bool
	// rules are a user's, or nil.
	rules *rules.Set
	// promised is the kind that the file's path implies, or nil.
	promised *kind
	// detailsLater is true if the file is read again should a diagnosis need its details.
	detailsLater bool

	objects []captured
	// kinds are those that the file shows, even by an empty list.
	kinds  []*kind
	isList bool
	// Files that hold no objects have one of these.
	stamps   []time.Time
	details  details
	alerts   []Alert
	manifest *manifest

	err error
	// matters is whether what err kept from being read could change a verdict.
	matters bool
}

func (f *captureFile) parse(data []byte, printed *printedReader) {
	f.promised, _ = kindAt(archive.Uncompressed(f.name))
	if !printed.read(f, data) {
		f.parseAnyLayout(data)
	}
}

func (f *captureFile) parseAnyLayout(data []byte) {
	documents, err := dump.Documents(data)
	f.fail(err)
	for _, document := range documents {
		f.add(document, f.promised, 0)
	}
	hinted := f.promised
	if hinted == nil && f.isData() {
		hinted = kindHinted(f.name)
	}
	expected := f.promised != nil || f.given || (hinted != nil && !json.Valid(data))
	if len(f.kinds) == 0 && expected && !bytes.Contains(data, []byte("apiVersion")) && !emptyList(data) {
		f.fail(errors.New("it holds no Kubernetes object; " + dump.ErrNotData.Error()))
		if hinted == nil && json.Valid(data) {
			return // whole, and about something else: a shell pattern picks up such files
		}
	}
	if f.err == nil {
		return
	}
	named := slices.Clone(f.kinds)
	for _, match := range kindInText.FindAllSubmatch(data, 1000) {
		named = append(named, kindNamed(strings.TrimSuffix(string(match[1]), "List")))
	}
	f.matters = f.given || hinted.judged() || (f.promised == nil && slices.ContainsFunc(named, (*kind).judged))
	if !f.matters && hinted == nil && !errors.Is(f.err, dump.ErrNotData) && !bytes.Contains(data, []byte("apiVersion")) {
		f.err = nil // one of the unrelated files that lie about in captures
	}
}

// liesAbout reports text for people, such as `describe` output, that is in a capture and stands in place of no objects.
func (f *captureFile) liesAbout() bool {
	return errors.Is(f.err, dump.ErrNotData) && !f.given && f.promised == nil && (!f.isData() || !kindHinted(f.name).judged())
}

func (f *captureFile) isData() bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(archive.Uncompressed(f.name)))
}

func emptyList(data []byte) bool {
	text := string(bytes.TrimSpace(data))
	return text == "[]" || text == "null" || (json.Valid(data) && strings.Contains(text, `"items"`))
}

func (f *captureFile) fail(err error) {
	if f.err == nil {
		f.err = err
	}
}

// add takes an object, a List or a bare array. Objects that do not state their kind are of kind implied.
func (f *captureFile) add(document json.RawMessage, implied *kind, depth int) {
	var head struct {
		APIVersion string            `json:"apiVersion"`
		Kind       string            `json:"kind"`
		Items      []json.RawMessage `json:"items"`
	}
	if depth > listNesting || (json.Unmarshal(document, &head) != nil && json.Unmarshal(document, &head.Items) != nil) {
		return
	}
	k, version := implied, ""
	if head.Kind != "" {
		groupVersion, _ := schema.ParseGroupVersion(head.APIVersion) // a malformed one matches no kind
		version = groupVersion.Version
		k = f.kindOf(groupVersion.WithKind(strings.TrimSuffix(head.Kind, "List")), head.APIVersion != "")
	}
	switch {
	case head.Kind == "Table":
		f.fail(dump.ErrTable)
	case head.Items != nil || strings.HasSuffix(head.Kind, "List"):
		// oc writes a list's kind after its items, so a list without one has lost its end.
		if head.Kind == "" && head.APIVersion != "" {
			f.fail(errors.New("the list is cut short"))
		}
		f.isList = true
		f.shows(k)
		for _, item := range head.Items {
			f.add(item, k, depth+1)
		}
	case k != nil:
		f.addObject(k, version, document)
	case head.Kind == "" && head.APIVersion != "":
		f.fail(errors.New("an object has no kind, so it is cut short"))
	}
}

// kindOf gives nil for a kind that snapshots do not hold.
func (f *captureFile) kindOf(stated schema.GroupVersionKind, hasGroup bool) *kind {
	known := kindNamed(stated.Kind)
	if known != nil && (!hasGroup || known.group == stated.Group) && (!known.untyped() || f.rules == nil) {
		return known
	}
	for _, k := range f.kinds {
		if k.name == stated.Kind && k.group == stated.Group {
			return k
		}
	}
	if stated.Kind == "" {
		return nil
	}
	return customKind(stated, f.rules)
}

// shows records a kind, which may be nil.
func (f *captureFile) shows(k *kind) {
	if k != nil && !slices.Contains(f.kinds, k) {
		f.kinds = append(f.kinds, k)
	}
}

// isRuled reports whether a user's rule may read any field of a kind's objects.
func (f *captureFile) isRuled(k *kind) bool {
	return slices.ContainsFunc(f.rules.Kinds(), func(kind schema.GroupKind) bool { return kind.Kind == k.name })
}

func (f *captureFile) addObject(k *kind, version string, document json.RawMessage) {
	object, err := f.decode(k, version, document)
	if err != nil {
		f.fail(err)
		return
	}
	f.keep(k, object)
}

func withRFC3339(document []byte) []byte {
	return spacedTime.ReplaceAll(document, []byte(`"${1}T${2}"`))
}

func (f *captureFile) decode(k *kind, version string, document json.RawMessage) (decoded, error) {
	object, err := k.decode(document, version)
	if _, badTime := errors.AsType[*time.ParseError](err); badTime {
		document = withRFC3339(document)
		object, err = k.decode(document, version)
	}
	if err != nil {
		return decoded{}, err
	}
	if object.GetName() == "" {
		return decoded{}, fmt.Errorf("a %s has no name, so it is cut short", k.name)
	}
	result := decoded{details: detailsOf(object)}
	whole := ruled(RefTo(object), f.rules)
	if !whole {
		slim(object)
	}
	wanted := k.wanted(object) || (whole && k.onDemand)
	if !wanted {
		return result, nil
	}
	if len(f.objects) > 0 {
		share(object, f.objects[len(f.objects)-1].object)
	}
	result.captured = captured{object: object, newest: newestTime(document)}
	return result, nil
}

func (f *captureFile) keep(k *kind, item decoded) {
	if node, ok := item.object.(*corev1.Node); ok && f.promised != nil && len(node.Status.Conditions) == 0 {
		f.fail(fmt.Errorf("node %s has no conditions, so it is cut short", node.Name))
	}
	f.shows(k)
	if item.details != nil {
		f.details.add(*item.details)
	}
	if item.object != nil {
		f.objects = append(f.objects, item.captured)
	}
}

// judged reports whether a goal reads the kind, so that missing one of its objects could give a false pass.
func (k *kind) judged() bool {
	return k != nil && slices.Contains([]string{
		"ClusterVersion", "ClusterOperator", "Infrastructure", "MachineConfigPool", "MachineConfig", "Node", "Pod", "Deployment", "DaemonSet",
		"StatefulSet", "Job", "Subscription", "InstallPlan", "ClusterServiceVersion", "ClusterExtension", "HostedCluster", "NodePool",
		"APIService",
	}, k.name)
}
