package cli

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestAnArbiterIsUpdatedWithTheControlPlane(t *testing.T) {
	long(t)
	needOC(t)
	u := withClusters(t)
	u.up("--version 4.20.8 --topology arbiter --workers 2")
	_, stderr := u.hopcheck(0, "run --control-plane-only --to 4.21.4 --kubeconfig "+u.kubeconfig)
	u.Expect(stderr).To(And(ContainSubstring("set paused: true on pool worker"), Not(ContainSubstring("on pool arbiter"))))
	u.Expect(u.oc("get node arbiter-0 -o jsonpath={.status.nodeInfo.osImage}")).To(HaveSuffix("4.21.4"))
}

// With this seed each of Insights' gatherings fails.
func TestTheHopToTheNextMajorBearsAFailedGathering(t *testing.T) {
	long(t)
	u := withClusters(t)
	_, stderr := u.hopcheck(0, "run --topology single-node --from 4.22.3 --to 5.0.1 --seed 121")
	u.Expect(stderr).To(ContainSubstring(`switching the channel from "stable-4.22" to "stable-5.0"`))
	u.Expect(u.result("adhoc").Hops[0].Version).To(Equal("5.0.1"))
	u.Expect(u.result("adhoc").Notes).To(ContainElement(MatchRegexp(`Job/openshift-insights/periodic-gathering-\w+ has failed`)))
}
