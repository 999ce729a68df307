package runner

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/redact"
	"github.com/hopcheck/hopcheck/suites/internal/invariant"
	"github.com/hopcheck/hopcheck/suites/internal/knownissue"
)

const findingsShown = 20

// TestRef is the object that a test's failure is about, unless the test names another.
func TestRef(name string) snapshot.Ref { return snapshot.Ref{Kind: "Test", Name: name} }

// recordVerdict puts findings into the reports, for built-in checks and users' tests alike.
// A known issue makes a finding a flake. Otherwise it becomes a cause, and the must-gather is saved.
func (r *Run) recordVerdict(ctx context.Context, s *step, c check, verdict invariant.Verdict) {
	if verdict.Skipped != "" && len(verdict.Findings) == 0 {
		r.setCheck(s, c.title, report.CheckSkipped, verdict.Skipped)
		return
	}
	var failures, flakes []string
	for _, finding := range verdict.Findings {
		line := lineOf(finding)
		issue := r.knownIssue(s, c, finding)
		if issue == nil {
			issue = r.builtInIssue(s, c, finding)
		}
		switch {
		case issue != nil:
			issue.State = report.IssueUsed
			flakes = append(flakes, fmt.Sprintf("%s [known issue %s]", line, issue.Link))
		case finding.Fails:
			failures = append(failures, line)
			// Each is a cause, however many there are, since a gate's waiver must cover them all.
			r.result.Causes = append(r.result.Causes, r.causeOf(s, c, finding))
		default:
			flakes = append(flakes, line)
		}
	}
	switch {
	case len(failures) > 0:
		r.setCheck(s, c.title, report.CheckFailed, shortList(append(failures, flakes...)))
	case len(flakes) > 0:
		r.setCheck(s, c.title, report.CheckFlaked, shortList(flakes))
	default:
		r.setCheck(s, c.title, report.CheckPassed, withUnobservedTime(verdict.Note, s))
	}
	if len(failures) > 0 && !r.savedMustGather {
		r.saveMustGather(ctx, r.env.Source.Snapshot(), diagnose.Question{}, r.result.Causes)
	}
}

func lineOf(finding invariant.Finding) string {
	return finding.Object.String() + ": " + redact.Text(finding.Message)
}

func describe(verdict invariant.Verdict) string {
	var lines []string
	for _, finding := range verdict.Findings {
		lines = append(lines, lineOf(finding))
	}
	return shortList(lines)
}

func shortList(lines []string) string {
	if len(lines) > findingsShown {
		lines = append(slices.Clone(lines[:findingsShown]), fmt.Sprintf("and %d more", len(lines)-findingsShown))
	}
	return strings.Join(lines, "\n")
}

func (r *Run) causeOf(s *step, c check, finding invariant.Finding) diagnose.Cause {
	during := "during " + r.title(s)
	cause := diagnose.Cause{
		Rule:      c.rule,
		Certainty: diagnose.Proven,
		Object:    finding.Object,
		Summary:   redact.Line(finding.Message, 2*platform.MessageLimit),
		Chain:     []diagnose.Link{{Object: finding.Object, Fact: during}},
		Remedy:    c.remedy,
		Blocking:  true,
	}
	if test := TestRef(c.title); c.rule == knownissue.TestCheck && finding.Object != test {
		cause.Chain = []diagnose.Link{
			{Object: test, Fact: "failed " + during}, {Object: finding.Object, Fact: "is not as the test expects"},
		}
		cause.Commands = []string{showCommand(finding.Object)}
	}
	return cause
}

// showCommand is safe to paste. A test may name its objects by a selector.
func showCommand(object snapshot.Ref) string {
	resource := cmp.Or(snapshot.Resource(object.Kind), strings.ToLower(object.Kind))
	words := []string{"oc", "get", resource + "/" + object.Name}
	switch {
	case object.Name == "*":
		words = []string{"oc", "get", resource}
	case strings.ContainsAny(object.Name, "=!,(/"):
		words = []string{"oc", "get", resource, "--selector=" + object.Name}
	case object.Kind != "Secret":
		words = append(words, "-o", "yaml")
	}
	if object.Namespace != "" {
		words = append(words, "-n", object.Namespace)
	}
	return redact.Text(shellescape.QuoteCommand(words))
}
