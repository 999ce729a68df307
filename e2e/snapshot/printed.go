package snapshot

import (
	"bytes"
	"errors"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hopcheck/hopcheck/e2e/internal/dump"
)

// errUnusual sends a file to the reader that takes any layout, and that says what is wrong with it.
var errUnusual = errors.New("the file is not as oc prints it")

// printedReader reads the files that are exactly as oc prints YAML, as nearly all are. Parsing is most of
// the time that a capture takes, so it parses no field that would be dropped, and no text twice.
type printedReader struct {
	cuts cuts
	// objects spares the second and third copy that a must-gather has of most.
	objects memo[*decoded]
	// podSpecs spares what the replicas of a workload have in common, in time and in memory.
	podSpecs memo[*corev1.PodSpec]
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
		_, err := dump.ObjectToJSON(block.Without(r.cuts.common))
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

// decode leaves out the fields that slim would drop, unless a user's rule may read them.
func (r *printedReader) decode(f *captureFile, k *kind, version string, block dump.Block) (decoded, error) {
	cuts, abridged := r.cuts.byKind[k.name]
	switch {
	case k.name == "MachineConfigPool": // its managedFields tell who paused it
		return r.parse(f, k, version, block.Text())
	case !abridged || f.isRuled(k):
		return r.parse(f, k, version, block.Without(r.cuts.common))
	case k.name == "Pod":
		return r.decodePod(f, k, block)
	}
	item, err := r.parse(f, k, version, block.Without(cuts))
	if k.name == "ReplicaSet" {
		item.withTemplate = bytes.Clone(block.Without(r.cuts.common))
	}
	return item, err
}

func (r *printedReader) parse(f *captureFile, k *kind, version string, text []byte) (decoded, error) {
	return r.once(k, func() (decoded, error) { return f.decodeYAML(k, version, text) }, text)
}

func (r *printedReader) once(k *kind, parse func() (decoded, error), texts ...[]byte) (decoded, error) {
	item, err := r.objects.get(func() (*decoded, error) {
		item, err := parse()
		return &item, err
	}, append(texts, []byte(k.name))...)
	return *item, err
}

func (f *captureFile) decodeYAML(k *kind, version string, text []byte) (decoded, error) {
	document, err := dump.ObjectToJSON(text)
	if err != nil {
		return decoded{}, err
	}
	return f.decode(k, version, document)
}

// decodePod takes a pod to be well, as nearly all are, and reads the whole of it if it is not.
func (r *printedReader) decodePod(f *captureFile, k *kind, block dump.Block) (decoded, error) {
	own := block.Without(r.cuts.byKind[k.name])
	shared := block.Without(r.cuts.sharedByReplicas)
	return r.once(k, func() (decoded, error) {
		item, err := f.decodeYAML(k, "", own)
		if err != nil {
			return item, err
		}
		pod, isPod := item.object.(*corev1.Pod)
		if !isPod || !isWell(pod) {
			return f.decodeYAML(k, "", block.Without(r.cuts.common))
		}
		spec, err := r.podSpecs.get(func() (*corev1.PodSpec, error) { return slimSpecOf(k, shared) }, shared)
		if err != nil {
			return item, err
		}
		pod.Spec.Containers, pod.Spec.InitContainers = spec.Containers, spec.InitContainers
		pod.Spec.Tolerations, pod.Spec.NodeSelector = spec.Tolerations, spec.NodeSelector
		// The conditions that were cut tell the time of the capture too.
		if newest := newestTime(block.Value("status")); newest.After(item.newest) {
			item.newest = newest
		}
		return item, nil
	}, own, shared)
}

func slimSpecOf(podKind *kind, text []byte) (*corev1.PodSpec, error) {
	document, err := dump.ObjectToJSON(text)
	if err != nil {
		return nil, err
	}
	object, err := podKind.decode(document, "")
	pod, isPod := object.(*corev1.Pod)
	if !isPod {
		return nil, err
	}
	slimSpec(&pod.Spec)
	return new(pod.Spec), nil
}
