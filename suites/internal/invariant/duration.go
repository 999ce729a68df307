package invariant

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/suites/internal/baseline"
)

// usualNodes is how many the clusters have on which origin's limits were measured.
const usualNodes = 6

func (h Hop) duration() Verdict {
	line := h.durationLine()
	took := measure[time.Duration]{
		object: snapshot.Ref{Kind: "ClusterVersion", Name: platform.VersionName},
		value:  h.Length() - h.Stopped(),
		remark: flakeLimit(h.Limits.Duration, line),
	}
	verdict := judge(h.Limits.Duration, line.Limit, never, "took %v", []measure[time.Duration]{took})
	verdict.Note = fmt.Sprintf("took %v; %s", rounded(took.value), took.remark)
	return verdict
}

func (h Hop) durationLine() baseline.Line {
	line := baseline.HopLength(baseline.ShapeOf(h.Cluster))
	if h.Cluster.Simulated() {
		line = simulatedLine(5 * time.Minute)
	}
	more := len(snapshot.All[*corev1.Node](h.Cluster)) - usualNodes
	if more > 0 {
		each := h.realOrSimulated(platform.ProgressDeadline, 10*time.Second)
		line.Limit += time.Duration(more) * each
		line.Source += fmt.Sprintf(", with %v for each node past %d", each, usualNodes)
	}
	if h.Redirected {
		line.Limit *= 2
		line.Source += ", doubled for the change of target"
	}
	return line
}
