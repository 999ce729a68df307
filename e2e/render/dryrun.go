package render

import (
	"fmt"
	"strings"

	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/internal/redact"
)

// DryRunText lists a dry run for a terminal. What stands in the way comes last, where the eye is.
func DryRunText(d report.DryRun) string {
	var text strings.Builder
	section := func(heading string, lines []string) {
		if len(lines) > 0 {
			fmt.Fprintf(&text, "%s\n  %s\n", heading, strings.ReplaceAll(strings.Join(lines, "\n"), "\n", "\n  "))
		}
	}
	var changes, probes, permissions, blockers []string
	for _, change := range d.Changes {
		changes = append(changes, change.Step+": "+change.Description)
	}
	for _, probe := range d.SkippedProbes {
		probes = append(probes, probe.Name+": "+probe.Reason)
	}
	for _, permission := range d.MissingPermissions {
		permissions = append(permissions, permissionText(permission))
	}
	for _, cause := range d.Causes {
		blockers = append(blockers, cause.String())
	}
	section("The run would:", changes)
	section("Notes:", d.Notes)
	section("Probes that cannot work:", probes)
	section("Missing permissions:", permissions)
	section("Blockers:", blockers)
	section("Problems:", d.Problems)
	outcome := "nothing is known to stop the run"
	if d.Verdict != report.Passed {
		outcome = "the run would not succeed"
	}
	fmt.Fprintf(&text, "DRY RUN: %s: %s. Nothing was changed.\n", d.Scenario, outcome)
	return redact.Text(text.String())
}

func permissionText(p report.MissingPermission) string {
	text := p.Verb + " " + p.Resource
	if p.Name != "" {
		text += " named " + p.Name
	}
	if p.Namespace != "" {
		text += " in " + p.Namespace
	}
	if p.OnManagement {
		text += " on the management cluster"
	}
	if p.Optional {
		text += " (optional)"
	}
	return text + ", to " + p.Purpose
}
