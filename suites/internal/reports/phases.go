package reports

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/hopcheck/hopcheck/e2e/render"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/internal/atomicfile"
	"github.com/hopcheck/hopcheck/internal/junitname"
	"github.com/hopcheck/hopcheck/internal/runfolder"
)

// Sippy matches the names of an upgrade's three phases whole, drops skipped cases, and takes a name that both
// passed and failed for a flake, which is a pass. So each of these names must occur once, and stand for the whole run.

var hopAndScenario = regexp.MustCompile(`^( \[hop \d+\])?( \[Scenario:.*\])?$`)

// partsOf gives the checks that stand for one phase in one hop each.
func partsOf(phase string, checks []report.Check) []report.Check {
	return slices.DeleteFunc(slices.Clone(checks), func(check report.Check) bool {
		suffix, ofPhase := strings.CutPrefix(check.Name, phase)
		return !ofPhase || !hopAndScenario.MatchString(suffix)
	})
}

// combine fails a phase if any part failed, and passes it only if all were seen to pass. An acknowledgement needs only
// one that passed: it tells Sippy that an upgrade began, without which Sippy would not count a later failure.
func combine(phase string, parts []report.Check) report.Check {
	whole := report.Check{Name: phase}
	messages := map[report.Status][]string{}
	for _, part := range parts {
		whole.Seconds += part.Seconds
		messages[part.Status] = append(messages[part.Status], fmt.Sprintf("%s\n(from %s)", part.Message, part.Name))
	}
	worstFirst := []report.Status{report.CheckFailed, report.CheckSkipped, report.CheckFlaked, report.CheckPassed}
	if phase == junitname.Acknowledged {
		worstFirst = []report.Status{report.CheckFailed, report.CheckFlaked, report.CheckPassed, report.CheckSkipped}
	}
	for _, status := range worstFirst {
		if len(messages[status]) > 0 {
			whole.Status, whole.Message = status, strings.Join(messages[status], "\n\n")
			break
		}
	}
	return whole
}

// withWholePhases gives a run's JUnit cases. With several hops, the first one's own phases make room as " [hop 1]".
func withWholePhases(checks []report.Check) []report.Check {
	checks = slices.Clone(checks)
	for _, phase := range junitname.Phases() {
		parts := partsOf(phase, checks)
		if len(parts) == 0 || (len(parts) == 1 && parts[0].Name == phase) {
			continue
		}
		if parts[0].Name == phase {
			parts[0].Name += " [hop 1]"
			checks[slices.IndexFunc(checks, func(check report.Check) bool { return check.Name == phase })] = parts[0]
		}
		checks = append(checks, combine(phase, parts))
	}
	return checks
}

// writeBatchPhases writes the phases of a whole batch beside its scenarios' folders, from the results that those hold now.
// Each scenario does so with each result, since they may be processes of their own, and any may be the last.
func writeBatchPhases(own *report.Result, artifacts, junitSuite string) error {
	lock := flock.New(artifacts, flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	_ = lock.Lock() // a file system without locks must still get its reports
	var checks []report.Check
	batch := report.Result{Scenario: "batch", Verdict: report.Passed, Started: own.Started}
	for _, name := range own.Batch {
		result, ours := readSibling(filepath.Join(artifacts, name), own.Batch)
		if !ours {
			continue
		}
		checks = append(checks, result.Checks...)
		batch.Seconds += result.Seconds
		batch.Evidence = cmp.Or(batch.Evidence, result.Evidence)
		if result.Verdict != report.Passed && batch.Verdict != report.Failed {
			batch.Verdict = result.Verdict
		}
	}
	for _, phase := range junitname.Phases() {
		if parts := partsOf(phase, checks); len(parts) > 0 {
			batch.Checks = append(batch.Checks, combine(phase, parts))
		}
	}
	junit, err := render.JUnit(&batch, junitSuite)
	if err != nil {
		return err
	}
	return atomicfile.Write(artifacts, map[string][]byte{runfolder.BatchJUnit: junit})
}

// readSibling gives the result in a folder if it is of this batch. Another shard's scenarios have no folder here.
// One whose folder holds no readable result has not been seen to pass.
func readSibling(dir string, batch []string) (result report.Result, ours bool) {
	if _, err := os.Stat(dir); err != nil {
		return result, false
	}
	data, err := os.ReadFile(filepath.Join(dir, runfolder.Result))
	if err == nil && json.Unmarshal(data, &result) == nil {
		return result, slices.Equal(result.Batch, batch)
	}
	result = report.Result{Verdict: report.Error}
	for _, phase := range junitname.Phases() {
		result.Checks = append(result.Checks, report.Check{Name: phase, Status: report.CheckSkipped, Message: dir + " has no result"})
	}
	return result, true
}
