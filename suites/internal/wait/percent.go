package wait

import (
	configv1 "github.com/openshift/api/config/v1"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// PercentUpdated gives the share of ClusterOperators that report a target's version, as origin counts it.
// The ClusterVersion's own percentage falls whenever its operator restarts.
func PercentUpdated(cluster *snapshot.Snapshot, target converge.Target) int {
	operators := snapshot.All[*configv1.ClusterOperator](cluster)
	version := target.Release(cluster).Version
	updated := 0
	for _, operator := range operators {
		if platform.ReportedVersion(operator) == version {
			updated++
		}
	}
	return 100 * updated / max(len(operators), 1)
}
