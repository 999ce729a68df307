package wait

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

// outcome is how a replayed wait went.
type outcome struct {
	Ending report.Ending
	// MetAt is the first line at which every goal was met, and ProvenAt the first with a proven cause.
	MetAt, ProvenAt int
	Root            string
}

// replay shows a waiter each line of a recording, and the time between and after them.
func replay(moments []moment, waiter *Waiter, others []snapshot.Object) outcome {
	var result outcome
	for i, moment := range moments {
		until := moment.Time.Add(24 * time.Hour)
		if i+1 < len(moments) {
			until = moments[i+1].Time
		}
		cluster := moment.Snapshot(others...)
		for at := moment.Time; !at.After(until); at = at.Add(5 * time.Second) {
			status := waiter.Observe(cluster.At(at))
			if result.MetAt == 0 && status.Goals.Converged() {
				result.MetAt = moment.Line
			}
			if result.ProvenAt == 0 && len(status.Causes) > 0 && status.Causes[0].Certainty == diagnose.Proven {
				result.ProvenAt = moment.Line
			}
			result.Ending = status.Ending
			if status.Ending != "" {
				if len(status.Causes) > 0 {
					result.Root = status.Causes[0].Object.String()
				}
				return result
			}
		}
	}
	return result
}

func TestRecordingsOfTheRealVersionOperator(t *testing.T) {
	for name, c := range map[string]struct {
		recording string
		// request is the line of the request that is awaited.
		request int
		timings scenario.Timings
		want    outcome
	}{
		"success":       {"cvo-success", 8, scenario.Timings{}, outcome{Ending: report.Reached, MetAt: 31}},
		"stale refusal": {"cvo-stale-refusal", 8, scenario.Timings{}, outcome{Ending: report.Reached, MetAt: 36}},
		"retarget":      {"cvo-retarget", 28, scenario.Timings{}, outcome{Ending: report.Reached, MetAt: 54}},
		"the abandoned target": {
			"cvo-retarget", 8, scenario.Timings{}, outcome{Ending: report.Proven, ProvenAt: 28, Root: "ClusterVersion/version"},
		},
		"unverified": {
			"cvo-unverified", 8, scenario.Timings{}, outcome{Ending: report.Proven, ProvenAt: 9, Root: "ClusterVersion/version"},
		},
		"operator unavailable": {
			"cvo-operator-unavailable", 8, scenario.Timings{}, outcome{Ending: report.Stalled, Root: "ClusterOperator/ingress"},
		},
		// A person acknowledges the gate after two and a half minutes.
		"gate opened in time": {
			"cvo-not-upgradeable", 9, scenario.Timings{Confirm: 5 * time.Minute}, outcome{Ending: report.Reached, MetAt: 41, ProvenAt: 10},
		},
		"gate opened too late": {"cvo-not-upgradeable", 9, scenario.Timings{},
			outcome{Ending: report.Proven, ProvenAt: 10, Root: "ConfigMap/openshift-config/admin-acks"}},
	} {
		t.Run(name, func(t *testing.T) {
			moments := momentsOf(t, c.recording)[c.request-1:]
			request := moments[0].Snapshot().Version().Spec.DesiredUpdate
			// The recordings have no machines. Finished ones leave the whole judgement to what was recorded.
			machines := sample.Machines(request.Version).Objects()
			got := replay(moments, NewWaiter(converge.Target{Version: request.Version, Image: request.Image}, c.timings), machines)
			NewWithT(t).Expect(got).To(Equal(c.want))
		})
	}
}
