package gate

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hopcheck/hopcheck/cli/internal/results"
	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/internal/exception"
)

const (
	// baselineRuns bounds the earlier runs that a figure is compared with.
	baselineRuns = 10
	// A result from further in the future than clockSlack is distrusted, since it supersedes every other.
	clockSlack = time.Hour
)

// judgeRun judges one run, beside the runs of its scenario.
func (j *judge) judgeRun(run results.Run, history []results.Run) (Status, string) {
	status, reasons := Passed, []string{}
	if run.Verdict == report.Failed {
		links := j.waivedFailure(run)
		if len(links) == 0 {
			return Failed, headline(run)
		}
		status, reasons = Waived, []string{headline(run) + " [" + strings.Join(links, " ") + "]"}
	}
	switch _, surely := j.ofCandidate(run); {
	case run.Verdict == report.Error:
		return Errored, run.Reason
	case j.age(run) < -clockSlack:
		return Stale, "it is dated in the future, at " + run.Started.Format(time.RFC3339) + "; check its machine's clock"
	case run.Partial:
		return CutShort, "a filter or an interruption left checks out"
	case !surely:
		return OtherRelease, "its failure is waived, but it ended before it was known to be for " + j.Candidate
	}
	history = keep(history, func(other results.Run) bool { return !other.Started.After(run.Started) && alike(run, other) })
	for _, trend := range [][2]string{
		{"pass-rate", j.passRate(history)},
		{"duration-regression", j.Duration.exceeded(history, durations)},
		{"disruption-regression", j.Disruption.exceeded(history, disruptions)},
	} {
		if trend[1] == "" {
			continue
		}
		link := j.waiver(run.Scenario, trend[0], "")
		if link == "" {
			return Failed, trend[0] + ": " + trend[1]
		}
		status, reasons = Waived, append(reasons, trend[1]+" ["+link+"]")
	}
	if (j.Duration != nil || j.Disruption != nil) && len(passedBefore(history)) == 0 {
		reasons = append(reasons, "no earlier run to compare with")
	}
	return status, strings.Join(reasons, "; ")
}

// alike reports whether two runs of a scenario began at the same minor, as far as is known, on the same shape.
func alike(a, b results.Run) bool {
	first, _ := release.Parse(a.Start.Version)
	second, _ := release.Parse(b.Start.Version)
	return len(a.Hops) == len(b.Hops) && a.Topology == b.Topology && a.Platform == b.Platform && (first.IsZero() || second.IsZero() || first.Minor() == second.Minor())
}

func headline(run results.Run) string {
	if len(run.Causes) == 0 {
		return run.Reason
	}
	return run.Causes[0].Headline()
}

// waiver gives the link of a waiver in force that matches, or "".
func (j *judge) waiver(scenario, rule, object string) string {
	for _, w := range j.Waivers {
		if exception.Matches(w.Scenario, scenario) && exception.Matches(w.Rule, rule) && exception.Matches(w.Object, object) && !exception.Expired(w.Expires, j.now) {
			j.used[w] = true
			return w.Link
		}
	}
	return ""
}

// waivedFailure gives nothing unless every cause that blocked is waived, so that one bug cannot hide behind another.
func (j *judge) waivedFailure(run results.Run) (links []string) {
	causes := run.Causes
	if len(causes) == 0 {
		causes = make([]diagnose.Cause, 1)
	}
	for i, cause := range causes {
		// The first stands for what ended the run, however unsure it is.
		if i == 0 || (cause.Blocking && cause.Certainty != diagnose.Suspect) {
			links = append(links, j.waiver(run.Scenario, cause.Rule, cause.Object.String()))
		}
	}
	if slices.Sort(links); links[0] == "" {
		return nil
	}
	return slices.Compact(links)
}

func (j *judge) idleWaivers() (notes []string) {
	for _, w := range j.Waivers {
		if exception.Expired(w.Expires, j.now) {
			notes = append(notes, fmt.Sprintf("the waiver %s expired on %s", w.Link, w.Expires))
		} else if !j.used[w] {
			notes = append(notes, fmt.Sprintf("the waiver %s was not needed", w.Link))
		}
	}
	return notes
}

func (j *judge) passRate(history []results.Run) string {
	rate := j.PassRate
	if rate == nil {
		return ""
	}
	last := history[max(len(history)-rate.Runs, 0):]
	passed := len(keep(last, func(run results.Run) bool {
		return !run.Partial && (run.Verdict == report.Passed || (run.Verdict == report.Failed && len(j.waivedFailure(run)) > 0))
	}))
	switch {
	case len(last) < rate.MinRuns:
		return fmt.Sprintf("there are %d runs, and %d are needed", len(last), rate.MinRuns)
	case 100*passed < rate.Percent*len(last):
		return fmt.Sprintf("%d of the last %d runs passed, and %d%% must", passed, len(last), rate.Percent)
	}
	return ""
}

func durations(run results.Run) map[string]float64 {
	seconds := map[string]float64{}
	for _, hop := range run.Hops {
		seconds["the upgrade"] += hop.Seconds
	}
	return seconds
}

func disruptions(run results.Run) map[string]float64 {
	seconds := map[string]float64{}
	for _, hop := range run.Hops {
		for _, d := range hop.Disruption {
			if d.SampledSeconds >= hop.Seconds/2 {
				seconds[fmt.Sprintf("the outage of %s on %s connections", d.Backend, d.Connection)] += d.Seconds
			}
		}
	}
	return seconds
}

func passedBefore(history []results.Run) []results.Run {
	passed := keep(history[:len(history)-1], func(run results.Run) bool { return run.Verdict == report.Passed && !run.Partial })
	return passed[max(len(passed)-baselineRuns, 0):]
}

// exceeded compares the last run's figures with the medians of those before it.
func (g *Growth) exceeded(history []results.Run, figures func(results.Run) map[string]float64) string {
	run := history[len(history)-1]
	if g == nil || run.Verdict != report.Passed {
		return ""
	}
	earlier := map[string][]float64{}
	for _, other := range passedBefore(history) {
		for name, seconds := range figures(other) {
			earlier[name] = append(earlier[name], seconds)
		}
	}
	span := func(seconds float64) time.Duration {
		return time.Duration(seconds * float64(time.Second)).Round(100 * time.Millisecond)
	}
	for _, name := range slices.Sorted(maps.Keys(earlier)) {
		slices.Sort(earlier[name])
		count := len(earlier[name])
		median := (earlier[name][(count-1)/2] + earlier[name][count/2]) / 2
		limit := max(median*float64(100+g.Percent)/100, median+g.Slack.Seconds())
		if seconds, measured := figures(run)[name]; !measured {
			return name + " was not measured, and was in earlier runs"
		} else if seconds > limit {
			return fmt.Sprintf("%s lasted %s, against a median of %s and a limit of %s", name, span(seconds), span(median), span(limit))
		}
	}
	return ""
}

// Failure is one cause, and the rows that share it.
type Failure struct {
	Rule   string `json:"rule"`
	Object string `json:"object"`
	// Summary is that of the first row.
	Summary   string   `json:"summary"`
	Scenarios []string `json:"scenarios"`
	// FirstSeen is the start of the oldest earlier run with this cause. A new one has none.
	New       bool      `json:"new"`
	FirstSeen time.Time `json:"firstSeen,omitzero"`
}

// generated matches what differs between clusters in an object's name: a pod's suffixes, our own namespace, a node.
var generated = regexp.MustCompile(`(-[bcdfghjklmnpqrstvwxz2456789]{8,10})?-[bcdfghjklmnpqrstvwxz2456789]{5}$|(hopcheck|run|hc)-[a-z2-7]{8}\b|\bip-\d+-\d+-\d+-\d+[\w.-]*`)

func failureOf(run results.Run) (failure Failure) {
	if len(run.Causes) == 0 {
		return Failure{Rule: "unexplained", Summary: run.Reason}
	}
	cause := run.Causes[0]
	if cause.Object.Kind == "Node" {
		cause.Object.Name = "*"
	}
	return Failure{Rule: cause.Rule, Object: generated.ReplaceAllString(cause.Object.String(), "*"), Summary: cause.Summary}
}

func (f Failure) same(other Failure) bool { return f.Rule == other.Rule && f.Object == other.Object }

// group puts new causes first, and then those that fail the most.
func (j *judge) group(rows []Row) []Failure {
	failures, current := []Failure{}, map[string]bool{}
	for _, row := range rows {
		if current[row.Dir] = true; row.run == nil || row.run.Verdict != report.Failed {
			continue
		}
		failure := failureOf(*row.run)
		i := slices.IndexFunc(failures, failure.same)
		if i < 0 {
			i, failure.New = len(failures), true
			failures = append(failures, failure)
		}
		failures[i].Scenarios = append(failures[i].Scenarios, row.Scenario)
	}
	for _, run := range j.runs {
		if i := slices.IndexFunc(failures, failureOf(run).same); i >= 0 && run.Verdict == report.Failed && !current[run.Dir] && failures[i].New {
			failures[i].New, failures[i].FirstSeen = false, run.Started
		}
	}
	slices.SortStableFunc(failures, func(a, b Failure) int {
		return cmp.Or(cmp.Compare(min(a.FirstSeen.Unix(), 0), min(b.FirstSeen.Unix(), 0)), len(b.Scenarios)-len(a.Scenarios))
	})
	return failures
}
