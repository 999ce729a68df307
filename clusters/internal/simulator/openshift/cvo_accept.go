package openshift

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/hopcheck/hopcheck/clusters/internal/simulator/clusterspec"
	"github.com/hopcheck/hopcheck/clusters/internal/simulator/manager"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/internal/platform"
)

const usualDownload = 200 * time.Millisecond

// refusal is why a release is not accepted, in both dialects.
type refusal struct {
	reason, message       string
	oldReason, oldMessage string
}

// consider deals with spec.desiredUpdate, and reports whether the loaded release should be applied in this pass.
func (s *Simulator) consider(ctx context.Context, cv *configv1.ClusterVersion) bool {
	status := conditions{&cv.Status.Conditions}
	request, pending := s.pendingRequest(cv)
	if !pending {
		accepted := platform.VersionCondition(cv, "ReleaseAccepted")
		if published := accepted.True() && strings.Contains(accepted.Message, s.cvo.loaded.Image); s.cvo.modern() && !published {
			architecture := map[bool]string{
				false: "amd64", true: "Multi",
			}[s.cvo.loaded.Image == clusterspec.MultiImage(s.cvo.loaded.Version)]
			status.set("ReleaseAccepted", true, "PayloadLoaded",
				fmt.Sprintf(`Payload loaded version=%q image=%q architecture=%q`, s.cvo.loaded.Version, s.cvo.loaded.Image, architecture))
			return false // the real operator publishes this before the history
		}
		return true
	}
	downloading := s.Timers.Held("download "+request.Image, true) < s.jitter(request.Image, usualDownload) || s.faults.settling()
	var refused *refusal
	if !downloading {
		refused = s.load(ctx, cv, request)
		if refused == nil {
			return false
		}
	}
	if s.cvo.modern() {
		if refused != nil {
			status.set("ReleaseAccepted", false, refused.reason, refused.message)
		}
		return true
	}
	s.record(cv, request)
	if name := platform.ReleaseName(request); refused == nil {
		status.set("Progressing", true, "DownloadingUpdate", fmt.Sprintf("Working towards %s: downloading update", name))
	} else {
		status.set("Failing", true, refused.oldReason, refused.oldMessage)
		status.set("Progressing", true, refused.oldReason, fmt.Sprintf("Unable to apply %s: the image may not be safe to use", name))
	}
	return false
}

func (s *Simulator) pendingRequest(cv *configv1.ClusterVersion) (configv1.Release, bool) {
	status := conditions{&cv.Status.Conditions}
	if s.management != nil {
		return configv1.Release{}, false // HyperShift hands the release over by itself
	}
	request, requested := platform.Requested(cv)
	inHistory := slices.ContainsFunc(cv.Status.History, func(entry configv1.UpdateHistory) bool { return entry.Version == request.Version })
	if requested && request.Image == "" && !inHistory && request.Version != s.cvo.loaded.Version {
		status.set("Invalid", true, "InvalidClusterVersion", fmt.Sprintf(
			"The cluster version is invalid: spec.desiredUpdate.version: Invalid value: "+
				"%q: when image is empty the update must be an available update", request.Version))
		return request, false
	}
	status.remove("Invalid")
	_, everCompleted := lastCompleted(cv)
	return request, request.Image != "" && everCompleted && !release.SameImage(request.Image, s.cvo.loaded.Image)
}

// load verifies and checks a release, and makes it the loaded one unless it is refused.
func (s *Simulator) load(ctx context.Context, cv *configv1.ClusterVersion, request configv1.Release) *refusal {
	force := cv.Spec.DesiredUpdate.Force
	named := fmt.Sprintf("version=%q image=%q", request.Version, request.Image)
	unretrieved := func(oldReason, failure string) *refusal {
		return &refusal{"RetrievePayload", fmt.Sprintf("Retrieving payload failed %s failure=%s", named, failure), oldReason, failure}
	}
	held, exists := s.spec.VersionOf(request.Image)
	digest := release.Digest(request.Image)
	verified := exists && digest != "" && !s.mechanisms.UnsignedUpdates
	switch {
	case !verified && !force && digest == "":
		return unretrieved("ImageVerificationFailed",
			"The update cannot be verified: release images that are not accessed via digest cannot be verified")
	case !verified && !force:
		return unretrieved("ImageVerificationFailed",
			fmt.Sprintf("The update cannot be verified: unable to verify %s against keyrings: verifier-public-key-simulated", digest))
	case !exists:
		return unretrieved("UpdatePayloadRetrievalFailed", "Unable to download and prepare the update: manifest unknown")
	case request.Version != "" && request.Version != held:
		failure := fmt.Sprintf("release image version %s does not match the expected upstream version %s", held, request.Version)
		return &refusal{
			"VerifyPayloadVersion", fmt.Sprintf("Verifying payload failed %s failure=%s", named, failure),
			"UpdatePayloadRetrievalFailed", failure,
		}
	}
	version, err := release.Parse(held)
	if err == nil {
		err = errors.Join(s.faults.failure, s.plane.Prepare(ctx, version))
	}
	if err != nil {
		return unretrieved("UpdatePayloadRetrievalFailed", "Unable to download and prepare the update: "+err.Error())
	}
	blocking, risks := s.preconditions(cv, version)
	if blocking != "" && !force {
		return &refusal{
			"PreconditionChecks", fmt.Sprintf("Preconditions failed for payload loaded %s: %s", named, blocking),
			"UpgradePreconditionCheckFailed", blocking,
		}
	} else if blocking != "" {
		risks = "Forced through blocking failures: " + blocking
	}
	s.cvo.build = held
	if held == s.cvo.loaded.Version {
		s.cvo.build += "+" + manager.Digest(request.Image)
	}
	s.cvo.loaded = configv1.Release{Version: held, Image: request.Image}
	s.cvo.verified = verified
	s.cvo.risks = risks
	return nil
}

func lastCompleted(cv *configv1.ClusterVersion) (release.Version, bool) {
	for _, entry := range cv.Status.History {
		if entry.State == configv1.CompletedUpdate {
			version, err := release.Parse(entry.Version)
			return version, err == nil
		}
	}
	return release.Version{}, false
}
