package results

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/internal/junitname"
)

// checkConsistency refuses a result that no run would write.
func checkConsistency(result report.Result) error {
	known := slices.Contains([]report.Verdict{report.Passed, report.Failed, report.Error}, result.Verdict)
	switch {
	case result.SchemaVersion != 1:
		return fmt.Errorf("its schemaVersion is %d, and this hopcheck reads 1", result.SchemaVersion)
	case result.Scenario == "" || result.Started.IsZero() || !known:
		return errors.New("it lacks its scenario, start or verdict")
	case result.Verdict != report.Passed || result.Partial:
		return nil
	}
	if lack := unsupportedPass(result); lack != "" {
		return errors.New("it says passed, but " + lack)
	}
	return nil
}

// unsupportedPass says what in a result does not bear out its verdict, or gives "".
func unsupportedPass(result report.Result) string {
	switch {
	case len(result.Hops) == 0:
		return "it has no hop"
	case slices.ContainsFunc(result.Causes, func(cause diagnose.Cause) bool { return cause.Blocking }):
		return "it has a blocking cause"
	}
	// A run that joined an upgrade under way has a start with no ending.
	start := result.Start
	if start.Ending != "" && (start.Ending != report.Reached || len(start.Goals.In(converge.Unmet, converge.Unknown)) > 0) {
		return "the cluster had not converged at its start"
	}
	for i, hop := range result.Hops {
		if hop.Ending != report.Reached || !hop.Goals.Converged() {
			return fmt.Sprintf("hop %d does not show that it met its goals", i+1)
		}
	}
	anyPassed := false
	for _, check := range result.Checks {
		switch check.Status {
		case report.CheckPassed:
			anyPassed = anyPassed || !strings.HasPrefix(check.Name, junitname.Finished)
		case report.CheckSkipped, report.CheckFlaked:
		default:
			return fmt.Sprintf("the check %q is %q", check.Name, check.Status)
		}
	}
	if !anyPassed {
		return "no check has passed"
	}
	return ""
}
