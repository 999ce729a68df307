// Package difftext writes a comparison of two clusters for people.
package difftext

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/hopcheck/hopcheck/e2e/diff"
	"github.com/hopcheck/hopcheck/internal/redact"
)

const (
	// The same difference in this many objects of a kind is listed once.
	foldedFrom = 3
	// Unless everything is asked for, a list of objects and a value are cut at these lengths.
	namesListed = 5
	valueLength = 160
)

// layout arranges a comparison for people.
type layout struct {
	diff.Result
	// all is true if nothing is to be cut or left out.
	all bool
}

// block is the differences of one object, or those that several have in common.
type block struct {
	area        diff.Area
	heading     string
	differences []diff.Difference
}

func (l layout) blocks() []block {
	identity := func(d diff.Difference) string {
		return fmt.Sprintf("%s %s %s %q %s %s %s", d.Area, d.Object.Group, d.Object.Kind, d.Field, d.Change, d.A, d.B)
	}
	sharing := map[string][]diff.Object{}
	for _, d := range l.Differences {
		sharing[identity(d)] = append(sharing[identity(d)], d.Object)
	}
	var blocks []block
	position := map[string]int{}
	for _, d := range l.Differences {
		objects := sharing[identity(d)]
		// Each object that one side lacks is worth a line.
		if len(objects) < foldedFrom || d.Field == "" {
			objects = []diff.Object{d.Object}
		}
		if objects[0] != d.Object || (d.Area == diff.Release && !l.all) {
			continue
		}
		key := fmt.Sprint(d.Area, objects)
		if _, known := position[key]; !known {
			position[key] = len(blocks)
			blocks = append(blocks, block{area: d.Area, heading: l.names(objects)})
		}
		blocks[position[key]].differences = append(blocks[position[key]].differences, d)
	}
	return blocks
}

// names takes objects of one kind.
func (l layout) names(objects []diff.Object) string {
	if len(objects) == 1 {
		return objects[0].String()
	}
	kind, _, _ := strings.Cut(objects[0].String(), "/")
	var names []string
	for _, object := range objects {
		names = append(names, strings.TrimPrefix(object.String(), kind+"/"))
	}
	return fmt.Sprintf("%d × %s (%s)", len(objects), kind, l.list(slices.Sorted(slices.Values(names))))
}

func (l layout) list(names []string) string {
	if len(names) > namesListed && !l.all {
		return strings.Join(names[:namesListed], ", ") + ", …"
	}
	return strings.Join(names, ", ")
}

func (l layout) value(value json.RawMessage) string {
	if l.all {
		return redact.Text(string(value))
	}
	return redact.Line(string(value), valueLength)
}

// values gives nothing for a list's entry that is only a name.
func (l layout) values(d diff.Difference) string {
	if d.Change == diff.Changed {
		return l.value(d.A) + " → " + l.value(d.B)
	}
	return strings.TrimPrefix(l.value(d.A)+l.value(d.B), "{}")
}

// remarks gives what was left out, a line each.
func (l layout) remarks() []string {
	var headings []string
	names := map[string][]string{}
	for _, d := range l.Unconfirmed {
		heading := fmt.Sprintf("%s %s, which the other may not have collected", areaTitle(d.Area), sideWords(d.Change))
		if names[heading] == nil {
			headings = append(headings, heading)
		}
		names[heading] = append(names[heading], d.Object.String())
	}
	var lines []string
	for _, heading := range headings {
		lines = append(lines, fmt.Sprintf("%s (%d): %s", heading, len(names[heading]), l.list(names[heading])))
	}
	return append(lines, l.Notes...)
}

func (l layout) conclusion() string {
	following := 0
	for _, d := range l.Differences {
		if d.Area == diff.Release {
			following++
		}
	}
	line := fmt.Sprintf("%s (differences: %d, objects on both sides: %d",
		strings.ToUpper(string(l.Verdict)), len(l.Differences), l.Compared)
	if len(l.Unconfirmed) > 0 {
		line += fmt.Sprintf(", not compared: %d", len(l.Unconfirmed))
	}
	line += ")"
	switch {
	case l.Reason != "":
		line += ": " + l.Reason
	case following > 0 && !l.all:
		line += fmt.Sprintf("; --all also lists the images and versions that only follow the release (%d)", following)
	}
	return line
}

func sideWords(change diff.Change) string {
	return map[diff.Change]string{diff.Removed: "only in A", diff.Added: "only in B", diff.Changed: "differs"}[change]
}

func areaTitle(area diff.Area) string {
	return map[diff.Area]string{
		diff.Configuration: "Configuration",
		diff.CRDs:          "CRDs and aggregated APIs",
		diff.Operators:     "Operators",
		diff.Workloads:     "Platform workloads",
		diff.Versions:      "Versions and nodes",
		diff.Release:       "Images and versions that follow the release",
	}[area]
}

func describeSide(side diff.Side) string {
	version := cmp.Or(side.Version, "version unknown")
	if side.Installed != "" && side.Installed != side.Version {
		version += ", installed at " + side.Installed
	}
	return fmt.Sprintf("%s (%s)", side.Source, version)
}
