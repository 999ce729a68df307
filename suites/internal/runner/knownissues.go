package runner

import (
	"slices"

	"k8s.io/utils/ptr"

	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/redact"
	"github.com/hopcheck/hopcheck/suites/internal/invariant"
	"github.com/hopcheck/hopcheck/suites/internal/knownissue"
)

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
