package converge

import (
	configv1 "github.com/openshift/api/config/v1"

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// migration is a status field that clusters born before some release lack until it is backfilled.
type migration struct {
	field string
	since release.Minor
	holds func(configv1.InfrastructureStatus) bool
}

func migrations() []migration {
	type status = configv1.InfrastructureStatus
	always := release.Minor{X: 4, Y: 1}
	backfilled := release.Minor{X: 4, Y: 5}
	topology := release.Minor{X: 4, Y: 8}
	return []migration{
		{"apiServerURL", always, func(s status) bool { return s.APIServerURL != "" }},
		{"infrastructureName", always, func(s status) bool { return s.InfrastructureName != "" }},
		{"platformStatus", backfilled, func(s status) bool { return s.PlatformStatus != nil && s.PlatformStatus.Type != "" }},
		{"platformStatus.aws.region", backfilled, func(s status) bool {
			p := s.PlatformStatus
			return p == nil || p.Type != configv1.AWSPlatformType || (p.AWS != nil && p.AWS.Region != "")
		}},
		{"controlPlaneTopology", topology, func(s status) bool { return s.ControlPlaneTopology != "" }},
		{"infrastructureTopology", topology, func(s status) bool { return s.InfrastructureTopology != "" }},
	}
}

func (j *judgement) infrastructure() {
	infrastructure := snapshot.Get[*configv1.Infrastructure](j.cluster, "", platform.ConfigName)
	if infrastructure == nil {
		j.missing(snapshot.Ref{Kind: "Infrastructure", Name: platform.ConfigName})
		return
	}
	status := infrastructure.Status
	target, _ := release.Parse(j.target.Version) // with no version, no migration is known to be due
	for _, m := range migrations() {
		if target.Minor().Compare(m.since) >= 0 && !m.holds(status) {
			j.block(infrastructure, "status.%s is empty, and releases from %s on rely on it", m.field, m.since)
		}
	}
	//nolint:staticcheck // The deprecated field is all that the oldest clusters have.
	if old, p := status.Platform, status.PlatformStatus; old != "" && p != nil && p.Type != "" && p.Type != old {
		j.block(infrastructure, "status.platformStatus.type is %s, but status.platform is %s", p.Type, old)
	}
}
