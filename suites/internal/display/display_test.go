package display

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/scenario"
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
