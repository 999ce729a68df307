package openshift

import (
	"context"
	"fmt"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hopcheck/hopcheck/clusters/internal/simulator/clusterspec"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// versionOperator is the memory of the simulated cluster-version operator.
type versionOperator struct {
	// self is the release of the operator's own pod, which decides its dialect and its checks.
	self release.Version
	// loaded is the release that it applies, and risks what was waived to load it.
	loaded configv1.Release
	// build is the version that its pods carry. A second image of one version adds "+" and a digest.
	build    string
	verified bool
	risks    string

	unacknowledged []string
	gatesRead      time.Time
	// offeredFor is the release and channel of the published updates.
	offeredFor string
}

func (v *versionOperator) atLeast(y int) bool { return v.self.Minor().AtLeast(4, y) }

// modern is the dialect from 4.10, in which only ReleaseAccepted shows a refusal.
func (v *versionOperator) modern() bool { return v.atLeast(10) }

func (s *Simulator) runVersionOperator(ctx context.Context) []error {
	before := s.Cluster.Version()
	self, runs := s.operatorRuns(s.payload[0])
	if !runs {
		if len(before.Status.History) > 0 {
			return nil
		}
		self, _ = release.Parse(s.spec.Version) // the installer's bootstrap runs it
	}
	s.cvo.self = self
	cv := before.DeepCopy()
	failures := []error{s.readGates(ctx)}
	s.assessUpgradeable(cv)
	if s.consider(ctx, cv) {
		s.record(cv, s.cvo.loaded)
		failures = append(failures, s.apply(ctx, cv)...)
	}
	offered := s.offer(cv)
	err := s.Publish(ctx, before, cv)
	if err == nil {
		s.cvo.offeredFor = offered
	}
	return append(failures, err)
}

// record makes a release the desired one, and the newest in the history.
func (s *Simulator) record(cv *configv1.ClusterVersion, target configv1.Release) {
	status := &cv.Status
	status.ObservedGeneration = cv.Generation
	if newest, _ := platform.Newest(cv); !release.SameImage(newest.Image, target.Image) {
		if len(status.History) > 0 && status.History[0].CompletionTime == nil {
			status.History[0].CompletionTime = new(metav1.Now())
		}
		status.History = append([]configv1.UpdateHistory{{State: configv1.PartialUpdate, StartedTime: metav1.Now()}}, status.History...)
		status.History = status.History[:min(len(status.History), 100)]
	}
	entry := &status.History[0]
	entry.Version, entry.Image = target.Version, target.Image
	status.Desired.Version, status.Desired.Image = target.Version, target.Image
	if target.Image == s.cvo.loaded.Image {
		entry.Verified, entry.AcceptedRisks = s.cvo.verified, s.cvo.risks
	}
}

// offer publishes the updates from the desired release, and gives what they are for.
func (s *Simulator) offer(cv *configv1.ClusterVersion) string {
	// Asked for another architecture, the real operator lists that one's image of the present version.
	multi, update := clusterspec.MultiImage(cv.Status.Desired.Version), cv.Spec.DesiredUpdate
	migrating := update != nil && update.Architecture == configv1.ClusterVersionArchitectureMulti && cv.Status.Desired.Image != multi
	subject := fmt.Sprintln(cv.Status.Desired.Version, cv.Spec.Channel, migrating)
	from, err := release.Parse(cv.Status.Desired.Version)
	if err != nil || subject == s.cvo.offeredFor {
		return s.cvo.offeredFor
	}
	status, published := &cv.Status, conditions{&cv.Status.Conditions}
	status.AvailableUpdates, status.ConditionalUpdates = nil, nil
	status.Desired.Channels = nil
	if cv.Spec.Channel == "" {
		published.set("RetrievedUpdates", false, "NoChannel", "The update channel has not been configured.")
		return subject
	}
	recommended, risky, found := s.spec.Updates(from, cv.Spec.Channel)
	if !found {
		published.set("RetrievedUpdates", false, "VersionNotFound", fmt.Sprintf(
			"Unable to retrieve available updates: currently reconciling cluster version %s not found in the %q channel",
			from, cv.Spec.Channel))
		return subject
	}
	status.Desired.Channels = clusterspec.Channels(from.Minor())
	published.set("RetrievedUpdates", true, "", "")
	if migrating {
		status.AvailableUpdates = []configv1.Release{{Version: from.String(), Image: multi}}
		return subject
	}
	listed := func(version release.Version) configv1.Release {
		return configv1.Release{Version: version.String(), Image: clusterspec.ReleaseImage(version.String())}
	}
	for _, version := range recommended {
		status.AvailableUpdates = append(status.AvailableUpdates, listed(version))
	}
	if !from.Minor().AtLeast(4, 10) {
		return subject
	}
	for _, version := range risky {
		risk := configv1.ConditionalUpdateRisk{
			Name:          "StandInRisk",
			URL:           "https://hopcheck.test/risk",
			Message:       fmt.Sprintf("Every cluster is exposed to a made-up risk in %s.", version),
			MatchingRules: []configv1.ClusterCondition{{Type: "Always"}},
		}
		status.ConditionalUpdates = append(status.ConditionalUpdates, configv1.ConditionalUpdate{
			Release: listed(version), Risks: []configv1.ConditionalUpdateRisk{risk},
			Conditions: []metav1.Condition{{
				Type:               "Recommended",
				Status:             metav1.ConditionFalse,
				Reason:             risk.Name,
				Message:            risk.Message,
				LastTransitionTime: metav1.Now(),
			}},
		})
	}
	return subject
}

// versionOf gives the version of a build.
func versionOf(build release.Version) string {
	version, _, _ := strings.Cut(build.String(), "+")
	return version
}
