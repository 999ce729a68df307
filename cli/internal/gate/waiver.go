package gate

import (
	"fmt"
	"slices"

	"github.com/hopcheck/hopcheck/cli/internal/results"
	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/internal/exception"
)

// waiver gives the link of a waiver in force that matches, or "".
func (j *judge) waiver(scenario, rule, object string) string {
	for _, w := range j.Waivers {
		if exception.Matches(w.Scenario, scenario) && exception.Matches(w.Rule, rule) &&
			exception.Matches(w.Object, object) && !exception.Expired(w.Expires, j.now) {
			j.used[w] = true
			return w.Link
		}
	}
	return ""
}

// waivedFailure gives nothing unless every cause that blocked is waived, so that one bug cannot hide behind another.
func (j *judge) waivedFailure(run results.Run) (links []string) {
	causes := run.FailingCauses()
	if len(causes) == 0 {
		causes = make([]diagnose.Cause, 1)
	}
	for _, cause := range causes {
		links = append(links, j.waiver(run.Scenario, cause.Rule, cause.Object.String()))
	}
	if slices.Contains(links, "") {
		return nil
	}
	slices.Sort(links)
	return slices.Compact(links)
}

func (j *judge) unusedWaivers() (notes []string) {
	for _, w := range j.Waivers {
		if exception.Expired(w.Expires, j.now) {
			notes = append(notes, fmt.Sprintf("the waiver %s expired on %s", w.Link, w.Expires))
		} else if !j.used[w] {
			notes = append(notes, fmt.Sprintf("the waiver %s was not needed", w.Link))
		}
	}
	return notes
}
