package diff

import (
	"bytes"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

const thisRelease = "<release>"

var (
	plainKey = regexp.MustCompile(`^[\w-]+$`)
	// builtWithRelease matches an image's digest, and the commit that a controller was built from.
	builtWithRelease = regexp.MustCompile(`sha256:[0-9a-f]{64}$|^[0-9a-f]{40}$`)
	// hidden matches what Insights, OpenShift CI and hopcheck put in the place of a private value.
	hidden     = regexp.MustCompile(`^(?i:x{5,})$`)
	imageField = regexp.MustCompile(`(?i)image(URL)?$`)
)

// fieldComparison finds the differences between two copies of one object.
type fieldComparison struct {
	object Object
	// releasesA and releasesB have each cluster's version first, and then its earlier ones.
	releasesA, releasesB []string
	// zeroIsAbsent is true if a field that is false or 0 may have been added or dropped by a tool.
	zeroIsAbsent bool
	found        []Difference
}

func (c *fieldComparison) compare(path string, a, b any) {
	objectA, isObjectA := a.(map[string]any)
	objectB, isObjectB := b.(map[string]any)
	listA, isListA := a.([]any)
	listB, isListB := b.([]any)
	switch {
	case isObjectA && isObjectB, (isObjectA || isObjectB) && isContainer(path) && (a == nil || b == nil):
		for _, key := range sets.List(sets.KeySet(objectA).Union(sets.KeySet(objectB))) {
			c.compare(fieldPath(path, key), objectA[key], objectB[key])
		}
	case isListA && isListB:
		c.compareLists(path, listA, listB)
	case c.zeroIsAbsent && isZero(a) && isZero(b):
	case a == nil && b == nil:
	case a != nil && b != nil && (isHidden(a) || isHidden(b)):
	case a == nil:
		c.report(path, Added, a, b)
	case b == nil:
		c.report(path, Removed, a, b)
	case isObjectA || isListA || a != b:
		c.report(path, Changed, a, b)
	}
}

// isContainer reports a field that only holds others. If one side lacks it, each of those is listed.
func isContainer(path string) bool {
	return slices.Contains([]string{"spec", "status", "metadata", "labels", "annotations"}, path[strings.LastIndexByte(path, '.')+1:])
}

// isHidden reports a value that a tool has overwritten, of which only its presence is known.
func isHidden(value any) bool {
	text, _ := value.(string)
	return hidden.MatchString(text)
}

func isZero(value any) bool {
	fields, isObject := value.(map[string]any)
	if !isObject {
		return value == nil || value == false || value == int64(0)
	}
	for _, field := range fields {
		if !isZero(field) {
			return false
		}
	}
	return true
}

func fieldPath(parent, key string) string {
	if !plainKey.MatchString(key) {
		return parent + "[" + key + "]"
	}
	return strings.TrimPrefix(parent+"."+key, ".")
}

// compareLists takes no account of order. It matches entries by a field that names them, or else by their whole value.
func (c *fieldComparison) compareLists(path string, a, b []any) {
	for _, key := range []string{"name", "type", "version"} {
		namedA, uniqueA := byKey(a, key, c.releasesA)
		namedB, uniqueB := byKey(b, key, c.releasesB)
		if !uniqueA || !uniqueB {
			continue
		}
		for _, name := range sets.List(sets.KeySet(namedA).Union(sets.KeySet(namedB))) {
			c.compare(path+"["+name+"]", namedA[name], namedB[name])
		}
		return
	}
	onlyA, onlyB := without(a, b), without(b, a)
	if len(onlyA) == 1 && len(onlyB) == 1 {
		c.compare(path+"[]", onlyA[0], onlyB[0])
		return
	}
	for _, item := range onlyA {
		c.report(path+"[]", Removed, item, nil)
	}
	for _, item := range onlyB {
		c.report(path+"[]", Added, nil, item)
	}
}

// byKey gives a list's entries, without their key, if each has one of its own. Those that are kept for an earlier release are history.
func byKey(list []any, key string, releases []string) (named map[string]any, unique bool) {
	named = map[string]any{}
	for _, item := range list {
		entry, _ := item.(map[string]any)
		name := text(entry, key)
		switch {
		case name == "":
			return nil, false
		case name == releases[0]:
			name = thisRelease
		case slices.Contains(releases, name):
			continue
		}
		if named[name] != nil {
			return nil, false
		}
		entry = maps.Clone(entry)
		delete(entry, key)
		named[name] = entry
	}
	return named, true
}

// without gives each item once that is not among the others.
func without(items, others []any) []any {
	seen := sets.New[string]()
	for _, other := range others {
		seen.Insert(string(encode(other)))
	}
	var left []any
	for _, item := range items {
		if encoded := string(encode(item)); !seen.Has(encoded) {
			seen.Insert(encoded)
			left = append(left, item)
		}
	}
	return left
}

func (c *fieldComparison) report(path string, change Change, a, b any) {
	area := areaOf(c.object.kind())
	if area != Versions && c.followsRelease(path, a, b) {
		area = Release
	}
	c.found = append(c.found, Difference{Area: area, Object: c.object, Field: path, Change: change, A: encode(a), B: encode(b)})
}

// followsRelease reports two values that differ as they must between two releases. Between clusters of one release nothing does.
func (c *fieldComparison) followsRelease(path string, a, b any) bool {
	textA, isTextA := a.(string)
	textB, isTextB := b.(string)
	releaseA, releaseB := c.releasesA[0], c.releasesB[0]
	if !isTextA || !isTextB || releaseA == releaseB || releaseA == "" || releaseB == "" {
		return false
	}
	if strings.ReplaceAll(textA, releaseA, thisRelease) == strings.ReplaceAll(textB, releaseB, thisRelease) {
		return true
	}
	return imageField.MatchString(path) || (builtWithRelease.MatchString(textA) && builtWithRelease.MatchString(textB))
}

// encode gives nil for what is absent.
func encode(value any) json.RawMessage {
	if value == nil {
		return nil
	}
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it was decoded from JSON
	return bytes.TrimSpace(encoded.Bytes())
}
