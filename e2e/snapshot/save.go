package snapshot

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/hopcheck/hopcheck/internal/mask"
	"github.com/hopcheck/hopcheck/internal/redact"
	"github.com/hopcheck/hopcheck/internal/runfolder"
)

// manifest keeps what a must-gather's layout cannot: which kinds are whole, and what was awaited.
type manifest struct {
	SchemaVersion int                   `json:"schemaVersion"`
	Kinds         map[string]savedTable `json:"kinds"`
	Question      json.RawMessage       `json:"question,omitempty"`
	details
	// Untyped are the objects of the kinds that WatchKind added.
	Untyped []*unstructured.Unstructured `json:"untyped,omitempty"`
}

type savedTable struct {
	Coverage Coverage `json:"coverage"`
	Count    int      `json:"count"`
}

// restore trusts a kind's coverage only if none of its objects has been lost or added since.
func (m manifest) restore(s *Snapshot) {
	s.question = m.Question
	// These are what the run went by. The files of logs are for people, and were read later.
	m.add(details{Logs: slices.DeleteFunc(s.details.Logs, m.holds)})
	s.details = m.details
	untyped := map[string]map[Ref]Object{}
	for _, object := range m.Untyped {
		if untyped[object.GetKind()] == nil {
			untyped[object.GetKind()] = map[Ref]Object{}
		}
		untyped[object.GetKind()][RefTo(object)] = object
	}
	for name, objects := range untyped {
		s.tables[name] = newTable(Complete, objects)
	}
	for name, saved := range m.Kinds {
		if t := s.tables[name]; t != nil && len(t.objects) == saved.Count {
			t.coverage = saved.Coverage
		} else if t == nil && saved.Count == 0 {
			s.tables[name] = newTable(saved.Coverage, nil)
		}
	}
}

func (m manifest) holds(log Log) bool {
	return slices.ContainsFunc(m.Logs, func(held Log) bool {
		return held.Pod == log.Pod && held.Container == log.Container && held.Previous == log.Previous
	})
}

// SavedQuestion gives what was passed to Save, for a snapshot that ReadCapture read from its folder.
func (s *Snapshot) SavedQuestion() json.RawMessage { return s.question }

// Save writes the snapshot into dir as a must-gather would, with question stored beside it.
// No snapshot holds Secrets, and literal values in containers' environments are masked.
func (s *Snapshot) Save(dir string, question json.RawMessage) error {
	saved := manifest{SchemaVersion: 1, Kinds: map[string]savedTable{}, Question: question, details: s.details}
	var failures []error
	if s.management != nil {
		failures = append(failures, s.Management().Save(filepath.Join(dir, runfolder.Management), nil))
	}
	for _, name := range slices.Sorted(maps.Keys(s.tables)) {
		for _, object := range s.tables[name].objects {
			if untyped, ok := object.(*unstructured.Unstructured); ok {
				masked, err := mask.Copy(untyped.Object)
				failures = append(failures, err)
				saved.Untyped = append(saved.Untyped, &unstructured.Unstructured{Object: masked})
			}
		}
	}
	for _, k := range knownKinds() {
		t := s.tables[k.name]
		if t == nil {
			continue
		}
		saved.Kinds[k.name] = savedTable{Coverage: t.coverage, Count: len(t.objects)}
		byNamespace := map[string][]Object{}
		for _, object := range t.objects {
			byNamespace[object.GetNamespace()] = append(byNamespace[object.GetNamespace()], object)
		}
		for namespace, objects := range byNamespace {
			failures = append(failures, k.save(dir, namespace, objects))
		}
	}
	data, err := json.MarshalIndent(saved, "", "  ")
	return errors.Join(append(failures, err,
		writeFile(filepath.Join(dir, runfolder.Manifest), data),
		writeFile(filepath.Join(dir, timestampFile), []byte(s.at.UTC().String()+"\n")))...)
}

func (k *kind) save(dir, namespace string, objects []Object) error {
	tree, err := mask.Copy(struct {
		APIVersion string   `json:"apiVersion"`
		Kind       string   `json:"kind"`
		Items      []Object `json:"items"`
	}{k.apiVersion(k.versions[0]), k.name + "List", objects})
	var data []byte
	if err == nil {
		data, err = yaml.Marshal(tree)
	}
	if err != nil {
		return fmt.Errorf("save %s: %w", k.resource, err)
	}
	folder := filepath.Join(dir, "cluster-scoped-resources")
	if namespace != "" {
		folder = filepath.Join(dir, "namespaces", filepath.Base(namespace))
	}
	return writeFile(filepath.Join(folder, k.folder(), k.resource+".yaml"), data)
}

// SaveLog writes a container's log where Save's layout has it.
func SaveLog(dir string, pod Ref, container string, previous bool, log []byte) error {
	name := "current.log"
	if previous {
		name = "previous.log"
	}
	return writeFile(filepath.Join(dir, "namespaces", pod.Namespace, "pods", pod.Name, container, container, "logs", name), []byte(redact.Secrets(string(log))))
}

func writeFile(name string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	return os.WriteFile(name, data, 0o644)
}
