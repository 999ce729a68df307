package render

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/e2e/report"
)

func TestABriefGapOrOutageIsNotShownAsZero(t *testing.T) {
	for span, want := range map[float64]string{0.2: "for less than 1s", 61.4: "for 1m1s"} {
		hop := report.Hop{UnobservedSeconds: span, Disruption: []report.Disruption{{Backend: "api", Outages: 1, Seconds: span}}}

		text := ResultText(&report.Result{Hops: []report.Hop{hop}})

		NewWithT(t).Expect(text).To(And(
			ContainSubstring("could not watch the cluster "+want),
			ContainSubstring("api was unreachable "+want)))
	}
}
