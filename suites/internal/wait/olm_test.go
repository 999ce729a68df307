package wait

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/scenario"
)

func TestRecordingsOfTheRealOLM(t *testing.T) {
	const channelSwitch = 8
	for name, c := range map[string]struct {
		version string
		want    outcome
	}{
		// The target CSV has Succeeded three lines earlier, but the old one must be gone too.
		"auto-two-hops": {"1.2.0", outcome{Ending: report.Reached, MetAt: 87}},
		"manual":        {"1.2.0", outcome{Ending: report.Reached, MetAt: 91}},
		"deployment-never-ready": {
			"1.1.0", outcome{Ending: report.Proven, ProvenAt: 26, Root: "Deployment/olm-deployment-never-ready/demo"},
		},
		"immutable-selector": {
			"1.1.0", outcome{Ending: report.Proven, ProvenAt: 22, Root: "ClusterServiceVersion/olm-immutable-selector/demo.v1.1.0"},
		},
		"resolution-failed":  {"1.1.0", outcome{Ending: report.Proven, ProvenAt: 9, Root: "Subscription/olm-resolution-failed/demo"}},
		"no-edge":            {"1.1.0", outcome{Ending: report.Stalled, Root: "Subscription/olm-no-edge/demo"}},
		"missing-dependency": {"1.1.0", outcome{Ending: report.Stalled, Root: "Subscription/olm-missing-dependency/demo"}},
	} {
		t.Run(name, func(t *testing.T) {
			moments := momentsOf(t, "olm-"+name)[channelSwitch-1:]
			target := converge.Target{Operators: []converge.OperatorTarget{{Namespace: "olm-" + name, Package: "demo", Version: c.version}}}
			NewWithT(t).Expect(replay(moments, NewWaiter(target, scenario.Timings{}), sample.Healthy().Objects())).To(Equal(c.want))
		})
	}
}
