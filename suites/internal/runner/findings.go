package runner

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"
	"k8s.io/utils/ptr"

	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/redact"
	"github.com/hopcheck/hopcheck/internal/runfolder"
	"github.com/hopcheck/hopcheck/suites/internal/invariant"
	"github.com/hopcheck/hopcheck/suites/internal/knownissue"
)

const (
	findingsShown = 20
	// mustGatherLimit leaves room for the rest of the clean-up in the 15 s that Prow gives after SIGTERM.
	mustGatherLimit = 5 * time.Second
)

// TestRef is the object that a test's failure is about, unless the test names another.
func TestRef(name string) snapshot.Ref { return snapshot.Ref{Kind: "Test", Name: name} }

// fileVerdict is the one road from a finding to the reports, for built-in checks and users' tests alike.
// A known issue makes it a flake. Otherwise it becomes a cause, and the must-gather is saved.
func (r *Run) fileVerdict(ctx context.Context, s *step, c check, verdict invariant.Verdict) {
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
		r.setCheck(s, c.title, report.CheckPassed, qualified(verdict.Note, s))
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

// knownIssue gives the result's entry for the first issue that excuses a finding, or nil.
func (r *Run) knownIssue(s *step, c check, finding invariant.Finding) *report.KnownIssue {
	objects := []snapshot.Ref{finding.Object}
	if c.rule == knownissue.TestCheck {
		objects = append(objects, TestRef(c.title))
	}
	version := s.record.Version
	if version == "" {
		version = s.Target.Version
	}
	for i, issue := range r.config.KnownIssues {
		for _, object := range objects {
			if issue.Excuses(c.rule, object.String(), redact.Text(finding.Message), version, r.now()) {
				return &r.result.KnownIssues[i]
			}
		}
	}
	return nil
}

// builtInIssue gives the result's entry for the known blip that a finding is, or nil. Only those that are used are listed.
func (r *Run) builtInIssue(s *step, c check, finding invariant.Finding) *report.KnownIssue {
	// Whoever sets a limit wants to hear of what exceeds it, known or not.
	wanted := ptr.Deref(r.scenario.Invariants.BuiltInKnownIssues, !finding.ByOwnLimit)
	if !wanted || !s.converged {
		return nil
	}
	blip, known := knownissue.BuiltIn(c.rule, finding, s.status.Cluster)
	if !known {
		return nil
	}
	used := report.KnownIssue{Link: blip.Link, Reason: blip.Reason, State: report.IssueUsed, BuiltIn: true}
	if !slices.Contains(r.result.KnownIssues, used) {
		r.result.KnownIssues = append(r.result.KnownIssues, used)
	}
	return &r.result.KnownIssues[slices.Index(r.result.KnownIssues, used)]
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
		cause.Chain = []diagnose.Link{{Object: test, Fact: "failed " + during}, {Object: finding.Object, Fact: "is what the test found wrong"}}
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

func (r *Run) saveMustGather(ctx context.Context, cluster *snapshot.Snapshot, question diagnose.Question, causes []diagnose.Cause) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), mustGatherLimit)
	defer cancel()
	r.savedMustGather = true
	dir := filepath.Join(r.config.Dir, runfolder.MustGather)
	err := r.env.Cluster.SaveMustGather(ctx, dir, cluster, question, causes)
	r.saveTestFiles()
	if err != nil {
		r.notef("the must-gather could not be saved in full: %v", err)
		return
	}
	r.display.Step("saved a must-gather in " + dir)
}
