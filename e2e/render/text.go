package render

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/internal/redact"
	"github.com/hopcheck/hopcheck/internal/wrap"
)

// causesInFull keeps a diagnosis short. The rest get a line each, up to causesListed.
const (
	causesInFull = 3
	causesListed = 12
)

// ResultText summarises a run for a terminal. The first cause comes last, where the eye is.
func ResultText(r *report.Result) string {
	var text strings.Builder
	for _, hop := range r.Hops {
		if hop.Ending != "" {
			fmt.Fprintf(&text, "  %s: %s after %s%s\n", hop, endingOf(hop), seconds(hop.Seconds), onKubernetes(hop))
		}
		if hop.UnobservedSeconds > 0 {
			fmt.Fprintf(&text, "    hopcheck could not watch the cluster for %s, so the checks during the upgrade are incomplete\n",
				briefSeconds(hop.UnobservedSeconds))
		}
		for _, d := range hop.Disruption {
			if d.Outages > 0 {
				fmt.Fprintf(&text, "    %s was unreachable for %s on %s connections\n", d.Backend, briefSeconds(d.Seconds), d.Connection)
			}
		}
		text.WriteString(changesText(hop.Configuration))
	}
	for _, check := range r.Checks {
		if check.Status == report.CheckFlaked {
			fmt.Fprintf(&text, "  flake: %s\n", redact.Line(check.Message, 200))
		}
	}
	for _, issue := range r.KnownIssues {
		switch {
		case issue.BuiltIn:
			fmt.Fprintf(&text, "  used built-in known issue: %s (%s)\n", issue.Link, strings.TrimSuffix(issue.Reason, "."))
		case issue.State != report.IssueUsed:
			fmt.Fprintf(&text, "  %s known issue: %s (until %s)\n", issue.State, issue.Link, issue.Expires)
		}
	}
	for _, note := range r.Notes {
		fmt.Fprintf(&text, "  note: %s\n", note)
	}
	if len(r.Causes) > 1 {
		text.WriteString(headlines(r.Causes[1:]))
	}
	evidence := string(cmp.Or(r.Evidence, "none"))
	if r.Replayed {
		evidence += ", replayed"
	}
	fmt.Fprintf(&text, "%s: %s in %s (evidence: %s)\n", strings.ToUpper(string(r.Verdict)), r.Scenario, seconds(r.Seconds), evidence)
	if r.Reason != "" {
		text.WriteString(r.Reason + "\n")
	}
	if len(r.Causes) > 0 {
		fmt.Fprintf(&text, "\n%s\ncause: %s\n", r.Causes[0], r.Causes[0].Headline())
	}
	return redact.Text(text.String())
}

// endingOf replaces the endings whose names mislead: "proven after 52s" reads like a success.
func endingOf(hop report.Hop) string {
	switch hop.Ending {
	case report.Proven:
		return "failed"
	case report.Blind:
		return "no answer"
	}
	return string(hop.Ending)
}

func seconds(count float64) time.Duration {
	return time.Duration(count * float64(time.Second)).Round(time.Second)
}

// briefSeconds is for a span that is reported because it is not zero, and so must not be rounded to "0s".
func briefSeconds(count float64) string {
	if count < 1 {
		return "less than 1s"
	}
	return seconds(count).String()
}

func headlines(causes []diagnose.Cause) string {
	var text strings.Builder
	for _, cause := range causes[:min(len(causes), causesListed)] {
		label := string(cause.Certainty)
		if !cause.Blocking {
			label += ", not blocking"
		}
		text.WriteString(wrap.Paragraph("  ", "    ", "also ("+label+"): "+redact.Line(cause.Headline(), 200)))
	}
	if len(causes) > causesListed {
		fmt.Fprintf(&text, "  and %d more, which -o json lists\n", len(causes)-causesListed)
	}
	return text.String()
}

func heading(d diagnose.Diagnosis) string {
	text := string(d.Verdict)
	if d.Version != "" {
		text += " (" + d.Version + ")"
	}
	if !d.Time.IsZero() {
		text += " at " + d.Time.Format(time.RFC3339)
	}
	return text
}

// remarks gives what qualifies a verdict, a line each.
func remarks(d diagnose.Diagnosis) []string {
	var lines, unchecked []string
	if d.Reason != "" {
		lines = append(lines, d.Reason)
	}
	for _, goal := range d.Goals.In(converge.Unmet) {
		// Causes say more, except where the cluster is simply at work.
		if d.Verdict == diagnose.Progressing {
			lines = append(lines, awaited(goal))
		}
	}
	for _, goal := range d.Goals.In(converge.Unknown) {
		unchecked = append(unchecked, string(goal.Goal))
	}
	if len(unchecked) > 0 {
		lines = append(lines, "goals not checked, for lack of data: "+strings.Join(unchecked, ", "))
	}
	for _, damage := range d.Unreadable {
		lines = append(lines, fmt.Sprintf("unreadable: %s: %s", damage.File, damage.Problem))
	}
	for _, note := range d.Notes {
		lines = append(lines, "note: "+note)
	}
	return lines
}

// awaited names the first object that an unmet goal waits for, and counts the others.
func awaited(goal converge.Result) string {
	first := redact.Line(goal.Blockers[0].String(), 200)
	if len(goal.Blockers) == 1 {
		return fmt.Sprintf("awaiting %s: %s", goal.Goal, first)
	}
	return fmt.Sprintf("awaiting %s (first of %d): %s", goal.Goal, len(goal.Blockers), first)
}

// DiagnosisText gives a diagnosis as a short tree.
func DiagnosisText(d diagnose.Diagnosis) string {
	var text strings.Builder
	text.WriteString(heading(d) + "\n")
	for _, line := range remarks(d) {
		text.WriteString(wrap.Paragraph("  ", "    ", line))
	}
	full := min(len(d.Causes), causesInFull)
	for full > 1 && d.Causes[full-1].Certainty == diagnose.Suspect {
		full--
	}
	for _, cause := range d.Causes[:full] {
		fmt.Fprintf(&text, "\n%s\n", cause)
	}
	if rest := headlines(d.Causes[full:]) + headlines(d.OtherFaults); rest != "" {
		text.WriteString("\n" + rest)
	}
	return redact.Text(text.String())
}

// ForecastText gives a preflight's blockers in full, and then the rest in a line each.
func ForecastText(f diagnose.Forecast) string {
	var text strings.Builder
	for _, cause := range f.Causes {
		fmt.Fprintf(&text, "blocker: %s\n\n", cause)
	}
	for _, warning := range f.Warnings {
		text.WriteString(wrap.Paragraph("", "    ", "warning: "+warning.Headline()+" ["+warning.Rule+"]"))
		text.WriteString(wrap.Paragraph("  remedy: ", "    ", warning.Remedy))
		if warning.KnownBug != "" {
			fmt.Fprintf(&text, "  known bug: %s\n", warning.KnownBug)
		}
	}
	for _, line := range f.Unchecked {
		fmt.Fprintf(&text, "not checked: %s\n", line)
	}
	for _, cause := range f.Uncovered[:min(len(f.Uncovered), causesListed)] {
		fmt.Fprintf(&text, "not covered: %s [%s]\n", redact.Line(cause.Headline(), 300), cause.Rule)
	}
	fmt.Fprintf(&text, "%s: %s → %s (blockers: %d, warnings: %d)\n",
		strings.ToUpper(f.Verdict), cmp.Or(f.From, "unknown"), f.To, len(f.Causes), len(f.Warnings))
	if len(f.Uncovered) > 0 {
		fmt.Fprintf(&text, "The cluster is already stuck on %s, which preflight does not check; run `hopcheck diagnose` for details.\n",
			f.Uncovered[0].Object)
	}
	return redact.Text(strings.TrimSpace(text.String()+f.Reason) + "\n")
}

// onKubernetes is empty for a hop that ended before its version was read.
func onKubernetes(hop report.Hop) string {
	if hop.Kubernetes == "" {
		return ""
	}
	return ", Kubernetes " + hop.Kubernetes
}
