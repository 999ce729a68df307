package gate

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hopcheck/hopcheck/internal/exception"
)

// rows gives what the policy requires, and then the rest.
func (j *judge) rows(hasPolicy bool) (rows []Row) {
	for _, selector := range j.Required {
		for _, row := range j.required(selector) {
			repeats := func(known Row) bool {
				return known.sameSubject(row) && known.Status == row.Status && known.Required == row.Required
			}
			if !slices.ContainsFunc(rows, repeats) {
				rows = append(rows, row)
			}
		}
	}
	for _, name := range j.names() {
		var rest []Row
		switch i := slices.IndexFunc(j.Informing, func(s Selector) bool { return s.takesAllOf(name) }); {
		case !hasPolicy:
			rest = j.eachRun(name)
		case i >= 0:
			rest = j.scenarioRows(name, j.Informing[i], false)
		default:
			rest = j.scenarioRows(name, Selector{}, len(j.Required) == 0)
		}
		for _, row := range rest {
			if !slices.ContainsFunc(rows, row.sameSubject) {
				rows = append(rows, row)
			}
		}
	}
	return rows
}

func (r Row) sameSubject(other Row) bool {
	return r.Scenario == other.Scenario && r.Path == other.Path && r.Dir == other.Dir
}

func (s Selector) takesAllOf(name string) bool {
	return s.From == "" && exception.Matches(s.Scenario, name)
}

func (j *judge) isInforming(name string) bool {
	return slices.ContainsFunc(j.Informing, func(s Selector) bool { return s.takesAllOf(name) })
}

// names gives the scenarios that have results, and those whose shard is lost.
func (j *judge) names() []string {
	names := maps.Clone(j.lost)
	for _, run := range j.runs {
		names[run.Scenario] = true
	}
	return slices.Sorted(maps.Keys(names))
}

// required gives the rows that a selector requires. A lost result matches any starting version, since its own is unknown.
func (j *judge) required(selector Selector) (rows []Row) {
	for _, name := range j.names() {
		// A scenario that is named outright stays required.
		excepted := selector.Scenario != name && j.isInforming(name)
		if exception.Matches(selector.Scenario, name) && !excepted {
			rows = append(rows, j.scenarioRows(name, selector, true)...)
		}
	}
	matched := slices.ContainsFunc(rows, func(row Row) bool { return row.Blocks() || row.run == nil || beginsAt(*row.run, selector.From) })
	if !matched {
		missing := Row{
			Scenario: cmp.Or(selector.Scenario, "*"),
			Path:     selector.From,
			Required: true,
			Status:   Missing,
			Reason:   "no result matches",
		}
		rows = append(rows, missing)
	}
	return rows
}
