package diff

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

// gapsNamed keeps the note short for a user who may read few kinds.
const gapsNamed = 6

var versionSuffix = regexp.MustCompile(`[.-]v?\d+\.\d+.*$`)

// Compare gives how b differs from a.
func Compare(a, b *Cluster) Result {
	result := Result{SchemaVersion: 1, A: a.side(), B: b.side(), Differences: []Difference{}}
	scrub := newScrubber(a, b)
	objectsA, objectsB := a.matchable(scrub), b.matchable(scrub)
	fields := fieldComparison{releasesA: a.releases(), releasesB: b.releases(), zeroIsAbsent: a.retyped || b.retyped}
	for name := range sets.KeySet(objectsA).Union(sets.KeySet(objectsB)) {
		inA, inB := objectsA[name], objectsB[name]
		switch {
		case inA == nil:
			result.addOneSided(name, Added, a)
		case inB == nil:
			result.addOneSided(name, Removed, b)
		default:
			result.Compared++
			// A hop leaves most objects as they were, and scrubbing is the slow part.
			if !reflect.DeepEqual(inA, inB) {
				fields.object = name
				fields.compare("", scrub.object(place{}, sharedParts(inA, inB)), scrub.object(place{}, sharedParts(inB, inA)))
			}
		}
	}
	result.Differences = append(result.Differences, fields.found...)
	sortDifferences(result.Differences)
	sortDifferences(result.Unconfirmed)
	result.Notes = slices.Concat(a.remarks("A"), b.remarks("B"))
	switch {
	case len(result.Differences) > 0:
		result.Verdict = Different
	case result.Compared == 0:
		result.Verdict, result.Reason = Unknown, "the two have no object in common"
	case len(a.gaps) > 0 || len(b.gaps) > 0:
		result.Verdict = Unknown
		result.Reason = "no difference was found, but not everything could be read"
	case len(result.Unconfirmed) > 0:
		result.Verdict = Unknown
		result.Reason = "no difference was found, but one side holds objects that the other may not have collected"
	default:
		result.Verdict = Same
	}
	return result
}

func (r *Result) addOneSided(object Object, change Change, lacking *Cluster) {
	difference := Difference{Area: areaOf(object.kind()), Object: object, Change: change}
	if lacking.wouldHold(object) {
		r.Differences = append(r.Differences, difference)
	} else {
		r.Unconfirmed = append(r.Unconfirmed, difference)
	}
}

// matchable gives the cluster's objects under names that another cluster's would have too.
func (c *Cluster) matchable(scrub scrubber) map[Object]map[string]any {
	sharing := map[Object][]*unstructured.Unstructured{}
	for name, object := range c.objects {
		switch {
		case isNode(name.kind()):
			continue
		case name.Kind == "ClusterServiceVersion":
			name.Name = versionSuffix.ReplaceAllString(name.Name, "")
		case object.GetGenerateName() != "":
			name.Name = object.GetGenerateName() + "*"
		}
		name.Name = scrub.text(name.Name)
		sharing[name] = append(sharing[name], object)
	}
	objects := map[Object]map[string]any{}
	for name, group := range sharing {
		slices.SortFunc(group, func(a, b *unstructured.Unstructured) int { return cmp.Compare(a.GetName(), b.GetName()) })
		for i, object := range group {
			numbered := name
			if i > 0 {
				numbered.Name = fmt.Sprintf("%s (%d)", name.Name, i+1)
			}
			objects[numbered] = maps.Clone(object.Object)
			drop(objects[numbered], "apiVersion kind")
			if name.Kind == "ClusterVersion" {
				objects[numbered] = withoutHistory(objects[numbered])
			}
		}
	}
	for group, summary := range c.nodeGroups() {
		objects[Object{Ref: snapshot.Ref{Kind: "Node", Name: group}}] = summary
	}
	return objects
}

// withoutHistory drops what always sets an upgraded cluster apart. Each Side sums it up.
func withoutHistory(version map[string]any) map[string]any {
	if status, found := version["status"].(map[string]any); found {
		status = maps.Clone(status)
		delete(status, "history")
		version["status"] = status
	}
	return version
}

// sharedParts gives only the spec, if that is all that was collected of either copy.
func sharedParts(object, other map[string]any) map[string]any {
	if object[onlySpec] != nil || other[onlySpec] != nil {
		return map[string]any{"spec": object["spec"]}
	}
	return object
}

// remarks gives the cluster's notes, and one for each reason for which something could not be read.
func (c *Cluster) remarks(side string) []string {
	var remarks []string
	for _, note := range c.notes {
		remarks = append(remarks, side+": "+note)
	}
	byProblem := map[string][]string{}
	for _, missed := range c.gaps {
		byProblem[missed.Problem] = append(byProblem[missed.Problem], missed.What)
	}
	for _, problem := range slices.Sorted(maps.Keys(byProblem)) {
		missed := slices.Sorted(slices.Values(byProblem[problem]))
		named := strings.Join(missed[:min(len(missed), gapsNamed)], ", ")
		if len(missed) > gapsNamed {
			named += fmt.Sprintf(" and %d more", len(missed)-gapsNamed)
		}
		remarks = append(remarks, fmt.Sprintf("%s: could not read %s (%s)", side, named, problem))
	}
	return remarks
}
