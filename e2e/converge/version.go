package converge

import (
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// version compares the ClusterVersion with the target. Its conditions alone would not do, since right after a request
// they all still describe the old release.
func (j *judgement) version() {
	version, target := j.cluster.Version(), j.target.release()
	if version == nil {
		j.missing(snapshot.Ref{Kind: "ClusterVersion", Name: platform.VersionName})
		return
	}
	newest, completed := platform.Newest(version)
	refusal, refused := platform.Refusal(version, target)
	progressing := platform.VersionCondition(version, "Progressing")
	available := platform.VersionCondition(version, "Available")
	failing := platform.VersionCondition(version, "Failing")
	invalid := platform.VersionCondition(version, "Invalid")
	// What the cluster aims at by itself. A request that it has refused will be replaced or withdrawn.
	aim := Target{}.Release(j.cluster)
	_, aimRefused := platform.Refusal(version, aim)
	switch {
	case refused && (!completed || !platform.SameRelease(newest, target)):
		j.block(version, "refuses %s: %s", platform.ReleaseName(target), refusal)
	case invalid.True():
		j.block(version, "%s", invalid)
	case len(version.Status.History) == 0:
		j.block(version, "its operator has not reported any release yet")
	case !platform.SameRelease(newest, target) || !platform.SameRelease(version.Status.Desired, target):
		j.block(version, "has not accepted the update to %s, and is at %s", platform.ReleaseName(target), platform.ReleaseName(newest))
	case target.Version != "" && newest.Version != "" && newest.Version != target.Version:
		j.block(version, "the image is version %s, not %s", newest.Version, target.Version)
	case !completed:
		j.block(version, "%s is Partial; %s", platform.ReleaseName(newest), progressing)
	case failing.Present() && !failing.False():
		j.block(version, "%s", failing)
	case !progressing.False():
		j.block(version, "%s", progressing)
	case !available.True():
		j.block(version, "%s", available)
	case !platform.SameRelease(aim, target) && !aimRefused:
		j.block(version, "has a request for another update, to %s", platform.ReleaseName(aim))
	}
}
