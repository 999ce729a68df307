package diagnose

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

// readCase gives one of the small dumps that are written from upstream's source. Their right answers are model-labelled.
func readCase(t *testing.T, name string) *snapshot.Snapshot {
	t.Helper()
	return readCapture(t, filepath.Join("testdata", "cases", name+".yaml"))
}

func expectFirst(g *WithT, causes []Cause, root, says string) {
	if root == "" {
		g.Expect(causes).To(BeEmpty())
		return
	}
	g.Expect(causes).NotTo(BeEmpty())
	g.Expect(causes[0].Object.String()).To(Equal(root), "%s", causes)
	g.Expect(causes[0].Summary).To(ContainSubstring(says))
}

func TestDiagnosesOfDumps(t *testing.T) {
	for name, c := range map[string]struct {
		verdict    Verdict
		root, says string
	}{
		"control-healthy":                {verdict: Converged},
		"control-arbiter-healthy":        {verdict: Converged},
		"insights-gather-failed-once":    {verdict: Converged},
		"nodepool-control":               {verdict: Converged},
		"arbiter-paused-holds-update":    {Stuck, "MachineConfigPool/arbiter", "paused"},
		"layered-build-failed":           {Stuck, "MachineConfigPool/worker", "ImageBuildDegraded"},
		"nodepool-invalid-machineconfig": {Stuck, "NodePool/clusters/maple-a", "ValidMachineConfig"},
		"nodepool-no-ignition-payload":   {Stuck, "NodePool/clusters/maple-a", "ValidGeneratedPayload"},
	} {
		t.Run(name, func(t *testing.T) {
			g, dump := NewWithT(t), readCase(t, name)
			// An hour is past the clocks of these causes, and short of the one that makes any wait overdue.
			d := Diagnose(dump.At(dump.Time().Add(time.Hour)), SavedQuestion(dump))
			g.Expect(d.Verdict).To(Equal(c.verdict), "%s", d.Goals)
			expectFirst(g, d.Causes, c.root, c.says)
		})
	}
}

func TestPreflightsOfDumps(t *testing.T) {
	image := "registry.example.com/ocp/release@sha256:" + strings.Repeat("b", 64)
	for name, c := range map[string]struct {
		hop                 scenario.Hop
		verdict, root, says string
	}{
		"control-major-hop":           {hop: scenario.Hop{To: "5.0.1"}, verdict: "passed"},
		"cap-4.23-allows-5.0":         {hop: scenario.Hop{To: "5.0.1"}, verdict: "passed"},
		"hosted-virt-labelled-worker": {hop: scenario.Hop{To: image}, verdict: "passed"},
		"major-skips-from-4.20":       {scenario.Hop{To: "5.0.1"}, "failed", "ClusterVersion/version", "skips a minor"},
		"arbiter-paused-preflight":    {scenario.Hop{To: "4.21.4", ControlPlaneOnly: true}, "failed", "MachineConfigPool/arbiter", "paused"},
		"boot-image-gate-with-paused-pool": {
			scenario.Hop{To: "5.1.0", ControlPlaneOnly: true}, "failed", "ClusterOperator/machine-config", "boot image",
		},
	} {
		t.Run(name, func(t *testing.T) {
			g, forecast := NewWithT(t), Preflight(readCase(t, name), Intent{Hop: c.hop, Offers: OffersStale})
			g.Expect(forecast.Verdict).To(Equal(c.verdict), "%s", forecast.Causes)
			expectFirst(g, forecast.Causes, c.root, c.says)
		})
	}
}
