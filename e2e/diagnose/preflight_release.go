package diagnose

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	apiserverv1 "github.com/openshift/api/apiserver/v1"
	configv1 "github.com/openshift/api/config/v1"
	operatorv1alpha1 "github.com/openshift/api/operator/v1alpha1"
	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

func (f *forecast) releaseChecks() {
	cv := f.cluster.Version()
	if cv == nil {
		return
	}
	ref := snapshot.RefTo(cv)
	if newest, completed := platform.Newest(cv); !completed {
		f.add(false, found(ruleVersionUnfinished, Suspect, ref,
			"the update to %s is not complete", platform.ReleaseName(newest)).fix("let it finish first"))
	}
	f.distanceCheck(ref)
	if len(f.blockers) == 0 && f.Offers != OffersIgnored {
		f.offerCheck(cv)
	}
	f.gateChecks(cv)
	f.mirrorChecks(cv)
}

func (f *forecast) distanceCheck(version snapshot.Ref) {
	switch {
	case f.to.IsZero() || f.from.IsZero():
	case f.from.Minor().Skips(f.to.Minor()):
		f.add(!f.Hop.Force, found(ruleReleaseRefused, Proven, version, "%s to %s skips a minor", f.from, f.to).
			fix("go through each minor, beginning with %s; `hopcheck plan` finds the path", f.from.Minor().Successors()[0]))
	case f.to.Minor().Compare(f.from.Minor()) < 0:
		f.add(!f.Hop.Force, found(ruleReleaseRefused, Proven, version,
			"%s is a minor behind %s, and a cluster cannot be downgraded to an earlier minor", f.to, f.from).fix("choose a later release"))
	}
}

func (f *forecast) offerCheck(cv *configv1.ClusterVersion) {
	wanted, _ := f.Hop.Release()
	named := func(listed configv1.Release) bool {
		version, err := release.Parse(listed.Version)
		return release.SameImage(wanted.Image, listed.Image) || (wanted.Image == "" && err == nil && f.to.Covers(version))
	}
	if slices.ContainsFunc(cv.Status.AvailableUpdates, named) {
		return
	}
	var risky []Cause
	for _, update := range cv.Status.ConditionalUpdates {
		if !named(update.Release) {
			continue
		}
		risks := platform.RisksOf(update, f.Hop.AcceptRisks)
		if len(risks) == 0 || f.Hop.AllowNotRecommended {
			return
		}
		risky = append(risky, found(ruleRisk, Proven, snapshot.RefTo(cv), "%s is offered but not recommended: %s",
			update.Release.Version, platform.StandardCondition(update.Conditions, "Recommended")).
			fix("choose another release, or use --accept-risks %s", strings.Join(risks, ",")))
	}
	channel := cmp.Or(f.Hop.Channel, platform.ChannelFor(cv, wanted.Version, f.cluster.Hosted()))
	if len(risky) == 0 && wanted.Image == "" && channel != "" && channel != cv.Spec.Channel {
		f.add(false, found(ruleNotRequested, Suspect, snapshot.RefTo(cv),
			"%s is not listed until the cluster is on channel %s", f.Hop.To, channel).
			fix("`hopcheck run` switches the channel; `hopcheck plan` shows whether that channel offers the hop"))
		return
	}
	if len(risky) == 0 {
		risky = found(ruleNotRequested, Proven, snapshot.RefTo(cv),
			"%s is not among the updates that channel %q lists", f.Hop.To, cv.Spec.Channel).
			fix("choose a version that `oc adm upgrade` lists, switch the channel, or name the release by its image").list()
	}
	f.add(f.Offers == OffersCurrent && wanted.Image == "", risky[0])
}

func (f *forecast) gateChecks(cv *configv1.ClusterVersion) {
	upgradeable := platform.VersionCondition(cv, "Upgradeable")
	causes := f.upgradeableBlockers(cv, upgradeable)
	if len(causes) == 0 && upgradeable.False() && !platform.AckRequired(cv) {
		causes = f.collectAdminGates(cv, found(ruleGate, Suspect, snapshot.RefTo(cv), "%s", upgradeable).
			fix("%s", gateRemedy(upgradeable))).list()
	}
	keys, known := f.unacknowledgedAdminGates(f.from.Minor())
	acked := f.Hop.AckAdminGates || (len(f.Hop.Acks) > 0 && !known) ||
		(known && !slices.ContainsFunc(keys, func(key string) bool { return !slices.Contains(f.Hop.Acks, key) }))
	// Overrides hold patch releases too, up to 4.21.
	overridden := slices.ContainsFunc(cv.Spec.Overrides, func(o configv1.ComponentOverride) bool { return o.Unmanaged }) &&
		!f.from.Minor().AtLeast(4, 22)
	for _, cause := range causes {
		if (f.minor || (overridden && cause.Object == snapshot.RefTo(cv))) && (cause.Rule != ruleAdminAck || !acked) {
			f.add(!f.Hop.Force, cause)
		}
	}
}

func gateRemedy(upgradeable platform.Condition) string {
	if upgradeable.Reason == "UpdateInProgress" {
		return "wait; the cluster clears this condition about three minutes after the last update has completed"
	}
	return "do what the message asks"
}

// mirrorChecks warns of a policy that covers the repository from which the cluster's own operator was pulled.
func (f *forecast) mirrorChecks(cv *configv1.ClusterVersion) {
	warn := func(policy snapshot.Object, source string) {
		if strings.HasPrefix(cv.Status.Desired.Image, source) {
			f.add(false, found(ruleImage, Suspect, snapshot.RefTo(policy),
				"releases are pulled from a mirror of %s, which must hold %s too", source, f.Hop.To).
				fix("mirror the release and its signature first"))
		}
	}
	for _, policy := range snapshot.All[*operatorv1alpha1.ImageContentSourcePolicy](f.cluster) {
		for _, rule := range policy.Spec.RepositoryDigestMirrors {
			warn(policy, rule.Source)
		}
	}
	for _, policy := range snapshot.All[*configv1.ImageDigestMirrorSet](f.cluster) {
		for _, rule := range policy.Spec.ImageDigestMirrors {
			warn(policy, rule.Source)
		}
	}
}

// versionCapChecks reads olm.maxOpenShiftVersion from the CSVs. OLM's own condition covers only the next minor,
// and may not be captured.
func (f *forecast) versionCapChecks() {
	// OLM holds every minor hop, even that from 4.23 to 5.0, for an operator that stops short of the next Kubernetes.
	needed := slices.MaxFunc([]release.Minor{f.to.Minor().Canonical(), f.from.Minor().Next()}, release.Minor.Compare)
	for _, csv := range snapshot.All[*olmv1alpha1.ClusterServiceVersion](f.cluster) {
		var listed struct {
			Properties []struct {
				Type  string
				Value json.RawMessage
			}
		}
		// What does not parse has no cap for us, and OLM reports it by itself.
		if json.Unmarshal([]byte(csv.Annotations["operatorframework.io/properties"]), &listed) != nil {
			_ = json.Unmarshal([]byte(csv.Annotations["olm.properties"]), &listed.Properties)
		}
		for _, property := range listed.Properties {
			limit, err := release.Parse(strings.Trim(string(property.Value), `"`))
			if property.Type == "olm.maxOpenShiftVersion" && err == nil && f.minor && limit.Minor().Canonical().Compare(needed) < 0 {
				f.add(!f.Hop.Force, found(ruleVersionCap, Proven, snapshot.RefTo(csv),
					"its olm.maxOpenShiftVersion is %s", limit).fix("upgrade or remove the operator first"))
			}
		}
	}
}

func (f *forecast) removedAPIs() {
	if !f.cluster.Coverage("APIRequestCount").Seen() {
		return
	}
	running, _ := f.from.Minor().Kubernetes()
	next, _ := f.to.Minor().Kubernetes()
	for _, api := range snapshot.All[*apiserverv1.APIRequestCount](f.cluster) {
		removed, err := release.Parse(api.Status.RemovedInRelease)
		// A count outlives its API, with the last day in which that was used.
		if !f.minor || err != nil || removed.Minor().Compare(running) <= 0 || removed.Minor().Compare(next) > 0 {
			continue
		}
		var users []string
		for _, hour := range append([]apiserverv1.PerResourceAPIRequestLog{api.Status.CurrentHour}, api.Status.Last24h...) {
			for _, node := range hour.ByNode {
				for _, user := range node.ByUser {
					// These ask for every API that is served, and move on with it.
					if !strings.HasPrefix(user.UserName, "system:serviceaccount:kube-system:") &&
						!strings.HasSuffix(user.UserName, "kube-controller-manager") &&
						user.UserName != "system:apiserver" {
						users = append(users, user.UserName)
					}
				}
			}
		}
		slices.Sort(users)
		if len(users) > 0 {
			f.add(false, found(ruleRemovedAPI, Suspect, snapshot.RefTo(api),
				"Kubernetes %s removes this API, and in the last day it was used by %s", removed, listFirst(slices.Compact(users), 5)).
				fix("move those clients to the API's successor"))
		}
	}
}
