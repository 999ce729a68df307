package display

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/suites/internal/wait"
)

func showOutage(d *Display) {
	state := sample.Healthy()
	for _, node := range []string{"worker-0", "worker-0", "worker-1"} {
		state.Down(node, 0)
		d.Status("hop 1/1", wait.NewWaiter(converge.Target{}, scenario.Timings{}).Observe(state.Snapshot()))
	}
}

func TestPlainOutputHasOnlyChanges(t *testing.T) {
	var out strings.Builder
	showOutage(New(&out, time.Now))
	NewWithT(t).Expect(strings.Split(out.String(), "\n")).To(HaveExactElements(
		HaveSuffix("hop 1/1: operators 5/5, nodes 2/3, awaiting nodes (up to 30m0s without progress)"),
		HaveSuffix("hop 1/1: operators 5/5, nodes 1/3, awaiting nodes (up to 30m0s without progress)"),
		"",
	))
}

func TestATerminalIsRedrawnWithinItsWidth(t *testing.T) {
	var out strings.Builder
	d := New(&out, time.Now)
	d.width = func() int { return 42 }
	showOutage(d)
	frames := strings.Split(out.String(), "\x1b[5A\r\x1b[J")
	NewWithT(t).Expect(strings.Split(frames[len(frames)-1], "\n")).To(HaveExactElements(
		HaveSuffix("hop 1/1"), HaveSuffix("█ 5/5"), HaveSuffix("░ 1/3"), "  awaiting  nodes: Node/worker-0: Ready=U",
		"  limit     up to 30m0s without progress;", ""))
}

// stalling is a wait that has made no progress for a time, of the 30 minutes that it may.
func stalling(certainty diagnose.Certainty, still time.Duration) wait.Status {
	return wait.Status{
		Causes: []diagnose.Cause{{Rule: "crash-loop", Certainty: certainty, Object: snapshot.Ref{Kind: "Pod", Name: "dns"}}},
		Limit:  wait.Limit{Ending: report.Stalled, Used: still, Allowed: 30 * time.Minute},
	}
}

func TestOnlyACauseThatMayEndTheWaitIsShown(t *testing.T) {
	for name, c := range map[string]struct {
		status wait.Status
		want   string
	}{
		"proven":                     {stalling(diagnose.Proven, 0), "proven cause: crash-loop at Pod/dns"},
		"overdue, while things move": {stalling(diagnose.Overdue, time.Minute), ""},
		"overdue, and nothing moves": {
			stalling(diagnose.Overdue, 15*time.Minute), "no recent progress; likely cause: crash-loop at Pod/dns",
		},
		"suspect": {stalling(diagnose.Suspect, 29*time.Minute), ""},
	} {
		NewWithT(t).Expect(warningOf(c.status)).To(Equal(c.want), name)
	}
}

func TestAFlickeringWarningOrLimitIsWrittenOnce(t *testing.T) {
	var out strings.Builder
	d := New(&out, time.Now)
	for range 3 {
		d.Status("hop 1/1", stalling(diagnose.Overdue, 20*time.Minute))
		d.Status("hop 1/1", wait.Status{Limit: wait.Limit{Ending: report.Stalled, Allowed: 10 * time.Minute}})
	}
	NewWithT(t).Expect(strings.Split(out.String(), "\n")).To(HaveExactElements(
		HaveSuffix("(up to 30m0s without progress)"),
		HaveSuffix("likely cause: crash-loop at Pod/dns"),
		HaveSuffix("(up to 10m0s without progress)"),
		"",
	))
}
