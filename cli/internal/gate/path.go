package gate

import (
	"cmp"
	"strings"

	"github.com/hopcheck/hopcheck/cli/internal/results"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/report"
)

// beginsAt reports whether a run is known to have begun at a version or a minor. Every run begins at "".
func beginsAt(run results.Run, from string) bool {
	wanted, fromErr := release.Parse(from)
	began, err := release.Parse(cmp.Or(run.Start.Version, run.Start.Requested))
	return fromErr != nil || (err == nil && wanted.Covers(began))
}

// mayBeginAt is also true of a run that ended before its start was known.
func mayBeginAt(run results.Run, from string) bool {
	wanted, _ := release.Parse(from) // beginsAt is true if there is none
	began, err := release.Parse(cmp.Or(run.Start.Version, run.Start.Requested))
	return beginsAt(run, from) || err != nil || began.Covers(wanted)
}

func (j *judge) mayBeOfCandidate(run results.Run) bool {
	maybe, _ := j.ofCandidate(run)
	return maybe
}

// ofCandidate reports whether a run may be for the candidate, and whether it surely is. The
// doubt is that of a run which did not get to its last hop, and must only ever close the gate.
func (j *judge) ofCandidate(run results.Run) (maybe, surely bool) {
	last := run.Start
	for _, hop := range run.Hops {
		if hop.Operator == "" && len(hop.Unpaused) == 0 {
			last = hop
		}
	}
	wanted := j.candidate
	asked, _ := release.ParseRelease(last.Requested) // "latest" names none
	version, _ := release.Parse(last.Version)
	rolledBack := last.Version == last.From && asked.String() != "" && !release.SameImage(asked.Image, last.Image)
	switch {
	case j.Candidate == "":
		return true, true
	case last.Version != "" && !rolledBack:
		surely = release.SameImage(wanted.Image, last.Image) || (wanted.Image == "" && wanted.Version.Covers(version))
		return surely, surely
	}
	surely = release.SameImage(wanted.Image, asked.Image) ||
		(wanted.Image == "" && asked.Version.Exact() && wanted.Version.Covers(asked.Version))
	open := asked.Version.IsZero() || wanted.Version.IsZero() ||
		asked.Version.Covers(wanted.Version) || wanted.Version.Covers(asked.Version)
	return surely || (open && run.Verdict != report.Passed), surely
}

// pathOf gives the releases that a run went through, and askedPath the scenario's words for them.
func pathOf(run results.Run) string {
	return joinPath(run, func(hop report.Hop) string { return cmp.Or(hop.Version, hop.Requested) })
}

func askedPath(run results.Run) string {
	return joinPath(run, func(hop report.Hop) string { return cmp.Or(hop.Requested, hop.Version) }) + " on " + run.Topology + run.Platform
}

func joinPath(run results.Run, name func(report.Hop) string) string {
	words := []string{cmp.Or(name(run.Start), "?")}
	for _, hop := range run.Hops {
		if len(hop.Unpaused) == 0 {
			words = append(words, strings.TrimSpace(hop.Operator+" "+name(hop)))
		}
	}
	return strings.Join(words, " → ")
}
