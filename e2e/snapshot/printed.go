package snapshot

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"strings"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hopcheck/hopcheck/e2e/internal/dump"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// errUnusual sends a file to the reader that takes any layout, and that says what is wrong with it.
var errUnusual = errors.New("the file is not as oc prints it")

// printedReader reads the files that are exactly as oc prints YAML, as nearly all are. Parsing is most of
// the time that a capture takes, so it parses no field that would be dropped, and no text twice.
type printedReader struct {
	cuts   map[string]dump.Cuts
	common dump.Cuts

	mutex sync.Mutex
	// parsed holds objects by their text. A must-gather has most of them in two or three files.
	parsed map[parsedKey]decoded
}

type parsedKey struct {
	kind string
	sum  [sha256.Size]byte
}

func newPrintedReader() *printedReader {
	return &printedReader{cuts: cutsByKind(), common: commonCuts(), parsed: map[parsedKey]decoded{}}
}

// read reports false, and leaves the file as it was, if it is in another layout or anything is wrong with it.
func (r *printedReader) read(f *captureFile, data []byte) bool {
	document, items, ok := dump.Blocks(data)
	if !ok || !document.Has("kind") {
		return false
	}
	trial := *f
	var err error
	if len(items) > 0 {
		err = r.addList(&trial, document, items)
	} else {
		err = r.add(&trial, document, nil)
	}
	if err != nil || trial.err != nil {
		return false
	}
	*f = trial
	return true
}

func (r *printedReader) addList(f *captureFile, list dump.Block, items []dump.Block) error {
	stated, err := statedKind(list)
	if err != nil || !strings.HasSuffix(stated.Kind, "List") || list.Has("items") {
		return errUnusual
	}
	if _, err := dump.ObjectToJSON(list.Text()); err != nil {
		return err
	}
	stated.Kind = strings.TrimSuffix(stated.Kind, "List")
	implied := f.kindOf(stated, true)
	f.isList = true
	f.shows(implied)
	for _, item := range items {
		if err := r.add(f, item, implied); err != nil {
			return err
		}
	}
	return nil
}

func statedKind(block dump.Block) (schema.GroupVersionKind, error) {
	apiVersion, name := string(block.Value("apiVersion")), string(block.Value("kind"))
	if apiVersion == "" || name == "" || strings.ContainsAny(apiVersion+name, " \t\n\"'*&!#[{") {
		return schema.GroupVersionKind{}, errUnusual
	}
	return schema.FromAPIVersionAndKind(apiVersion, name), nil
}

// add takes one object. If it states no kind, it is of the implied one.
func (r *printedReader) add(f *captureFile, block dump.Block, implied *kind) error {
	k, version := implied, ""
	if block.Has("kind") || block.Has("apiVersion") {
		stated, err := statedKind(block)
		if err != nil || stated.Kind == "Table" || strings.HasSuffix(stated.Kind, "List") {
			return errUnusual
		}
		k, version = f.kindOf(stated, true), stated.Version
	}
	switch {
	case block.Has("items"):
		return errUnusual
	case k == nil:
		_, err := dump.ObjectToJSON(block.Without(r.common))
		return err
	case k == f.promised && !f.isRuled(k) && f.needless(k, block.Text()):
		f.shows(k)
		return nil
	}
	object, err := r.decode(f, k, version, block)
	if err == nil {
		f.keep(k, object)
	}
	return err
}

// decode tries the object without the fields that slim drops, and reads it again if it turns out to need them.
func (r *printedReader) decode(f *captureFile, k *kind, version string, block dump.Block) (decoded, error) {
	cuts, abridged := r.cuts[k.name]
	if !abridged || f.isRuled(k) {
		return r.parse(f, k, version, block.Without(r.cutsOfWhole(k)))
	}
	short, err := r.parse(f, k, version, block.Without(cuts))
	if err != nil {
		return short, err
	}
	switch object := short.object.(type) {
	case *corev1.Pod:
		if !isWell(object) {
			return r.parse(f, k, version, block.Without(r.common))
		}
		// The conditions that were cut tell the time of the capture too.
		if newest := newestTime(block.Value("status")); newest.After(short.newest) {
			short.newest = newest
		}
	case *appsv1.ReplicaSet:
		short.withTemplate = block.Without(r.common)
	}
	return short, nil
}

func (r *printedReader) cutsOfWhole(k *kind) dump.Cuts {
	if k.name == "MachineConfigPool" {
		return nil // its managedFields tell who paused it
	}
	return r.common
}

func (r *printedReader) parse(f *captureFile, k *kind, version string, text []byte) (decoded, error) {
	key := parsedKey{kind: k.name, sum: sha256.Sum256(text)}
	r.mutex.Lock()
	object, known := r.parsed[key]
	r.mutex.Unlock()
	if known {
		return object, nil
	}
	document, err := dump.ObjectToJSON(text)
	if err != nil {
		return decoded{}, err
	}
	object, err = f.decode(k, version, document)
	if err != nil {
		return decoded{}, err
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.parsed[key] = object
	return object, nil
}

// restoreTemplates parses the templates of the ReplicaSets in each namespace that has a pod which is not well.
// They tell what a rollout changed, and nothing else reads them.
func restoreTemplates(objects map[Ref]captured) {
	troubled := map[string]bool{}
	for ref, item := range objects {
		if pod, isPod := item.object.(*corev1.Pod); isPod && !isWell(pod) {
			troubled[ref.Namespace] = true
		}
	}
	for ref, item := range objects {
		if item.withTemplate == nil || !troubled[ref.Namespace] {
			continue
		}
		document, err := dump.ObjectToJSON(item.withTemplate)
		if err == nil {
			item.object, err = kindNamed(ref.Kind).decode(withRFC3339(document), "")
		}
		objects[ref] = item
		// With an empty template, every container of its pods would look like one that a webhook added.
		if err != nil {
			delete(objects, ref)
		}
	}
}

// needless reports, from its text alone, an object that would be dropped once it was parsed.
// Where the text leaves a doubt, the object is parsed.
func (f *captureFile) needless(k *kind, text []byte) bool {
	has := func(part string) bool { return bytes.Contains(text, []byte(part)) }
	switch k.name {
	case "Event":
		return has("\ntype: Normal\n") && !has("\ntype: Warning") && !has("pulled")
	case "ClusterServiceVersion":
		return has("\n    olm.copiedFrom: ") && has("\n  reason: Copied\n")
	case "APIRequestCount":
		return has("\n  requestCount: ") && !has("removedInRelease: ")
	case "ConfigMap":
		return f.detailsLater && has("\n  uid: ") && !has(platform.GatesName) && !has(platform.AcksName)
	}
	return false
}
