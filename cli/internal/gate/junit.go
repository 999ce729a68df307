package gate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hopcheck/hopcheck/e2e/render"
	"github.com/hopcheck/hopcheck/e2e/report"
)

// junit fails only what closes the gate. Rows of one scenario share a case, since a repeated name would be a flake.
func (d Decision) junit() ([]byte, error) {
	result := report.Result{Scenario: "gate", Verdict: d.Verdict, Started: d.Time}
	for _, rows := range d.byScenario() {
		check := report.Check{Name: "[sig-hopcheck] Gate accepts " + rows[0].Scenario, Status: report.CheckPassed}
		for _, row := range rows {
			if row.Status != Passed {
				check.Status = report.CheckSkipped
				check.Message += strings.TrimSuffix(fmt.Sprintf("%s %s: %s; %s", row.Status, row.Path, row.Reason, row.Origin()),
					"; ") + "\n"
			}
		}
		if slices.ContainsFunc(rows, Row.Blocks) {
			check.Status = report.CheckFailed
		}
		result.Checks = append(result.Checks, check)
	}
	return render.JUnit(&result, "hopcheck gate")
}

func (d Decision) byScenario() (groups [][]Row) {
	for i, row := range d.Rows {
		if i == 0 || row.Scenario != d.Rows[i-1].Scenario {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], row)
	}
	return groups
}
