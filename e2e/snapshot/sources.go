package snapshot

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/redact"
)

// inBundledInsights reports the place where a must-gather keeps the Insights operator's archives, which are hours or days older.
func inBundledInsights(name string) bool { return strings.Contains(name, "insights-data/") }

// source is the files that one tool wrote at one time. A file in no known layout is a source by itself.
type source struct {
	collector collector
	files     []*captureFile
	newest    time.Time
	kinds     map[string]bool
	// lists holds the kinds, by namespace, of which the source has every object. Its refs have no name.
	lists map[Ref]bool
	// later are the newer sources that have such lists.
	later []*source
}

// sourcesOf gives the oldest first.
func sourcesOf(files []*captureFile) (sources []*source) {
	byRoot := map[string]*source{}
	for _, file := range files {
		if len(file.kinds) == 0 {
			continue
		}
		root, tool := rootOf(file.name)
		if byRoot[root] == nil {
			byRoot[root] = &source{collector: tool, kinds: map[string]bool{}, lists: map[Ref]bool{}}
			sources = append(sources, byRoot[root])
		}
		byRoot[root].add(file)
	}
	// Of two that show the same moment, an Insights archive is the less complete.
	slices.SortStableFunc(sources, func(a, b *source) int {
		return cmp.Or(a.newest.Compare(b.newest), cmp.Compare(a.collector, b.collector))
	})
	var listing []*source
	for _, s := range slices.Backward(sources) {
		for _, other := range listing {
			if other.newest.After(s.newest) || (s.collector == insightsOperator && other.collector != insightsOperator) {
				s.later = append(s.later, other)
			}
		}
		if s.whole() || len(s.lists) > 0 {
			listing = append(listing, s)
		}
	}
	return sources
}

func (s *source) add(file *captureFile) {
	s.files = append(s.files, file)
	for _, k := range file.kinds {
		s.kinds[k.name] = true
	}
	for _, item := range file.objects {
		if item.newest.After(s.newest) && !item.fromTheFuture() {
			s.newest = item.newest
		}
	}
	// Any other list may have been narrowed by a selector. If nodes were, the pools' counts show it.
	if namespace, listsAll := listedAt(file.name); listsAll && file.promised != nil && file.err == nil {
		s.lists[Ref{Kind: file.promised.name, Namespace: namespace}] = true
	} else if file.isList && file.err == nil && slices.Contains(file.kinds, kindNamed("Node")) {
		s.lists[Ref{Kind: "Node"}] = true
	}
}

// whole reports a gather of the entire cluster, unlike `oc adm inspect` of a few objects.
func (s *source) whole() bool {
	return s.kinds["ClusterVersion"] && s.kinds["ClusterOperator"] && s.kinds["Node"]
}

// outdated reports whether a newer source has a complete list in which the object would be.
func (s *source) outdated(ref Ref) bool {
	return slices.ContainsFunc(s.later, func(later *source) bool {
		// Insights holds only the pods that were unwell at the time.
		ofWhole := (ref.Namespace == "" && later.kinds[ref.Kind]) || (ref.Kind == "Pod" && s.collector == insightsOperator)
		return later.lists[Ref{Kind: ref.Kind, Namespace: ref.Namespace}] || (later.whole() && ofWhole)
	})
}

// withoutBundledInsights leaves out the old archives in a must-gather, unless they are all that there is.
func withoutBundledInsights(files []*captureFile) []*captureFile {
	own := slices.DeleteFunc(slices.Clone(files), func(file *captureFile) bool { return inBundledInsights(file.name) })
	if slices.ContainsFunc(own, func(file *captureFile) bool { return slices.Contains(file.kinds, kindNamed("ClusterVersion")) }) {
		return own
	}
	return files
}

// identityOf gives what an object that lasts as long as its cluster says about which cluster that is.
func identityOf(object Object) map[string]string {
	ref := RefTo(object)
	uid := "the UID of " + ref.String()
	switch o := object.(type) {
	case *configv1.ClusterVersion:
		return map[string]string{uid: string(o.UID), "the cluster ID": string(o.Spec.ClusterID)}
	case *configv1.Infrastructure:
		return map[string]string{"the infrastructure name": o.Status.InfrastructureName}
	}
	lasting := []Ref{
		{Kind: "Namespace", Name: "kube-system"},
		{Kind: "Service", Namespace: "default", Name: "kubernetes"},
		{Kind: "ClusterOperator", Name: "kube-apiserver"},
		{Kind: "MachineConfigPool", Name: platform.Master},
	}
	if slices.Contains(lasting, ref) {
		return map[string]string{uid: string(object.GetUID())}
	}
	return nil
}

// mixedClusters finds files of two clusters. Merged, one's healthy objects would hide the other's faults.
func mixedClusters(files []*captureFile) (damage Damage, mixed bool) {
	type sighting struct{ value, file string }
	first := map[string]sighting{}
	for _, file := range files {
		for _, item := range file.objects {
			for mark, value := range identityOf(item.object) {
				known, seen := first[mark]
				switch {
				case value == "" || value == known.value:
				case !seen:
					first[mark] = sighting{value, file.name}
				default:
					problem := fmt.Sprintf(
						"it comes from a different cluster than %s, so neither was judged; give one cluster's files at a time", known.file)
					if known.file == file.name {
						problem = "it holds more than one cluster, so none was judged; give one cluster's objects at a time"
					}
					return Damage{File: redact.Text(file.name), Problem: redact.Text(problem), Matters: true}, true
				}
			}
		}
	}
	return Damage{}, false
}
