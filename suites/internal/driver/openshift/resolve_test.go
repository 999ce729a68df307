package openshift

import (
	"encoding/json"
	"testing"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/scenario"
)

func offering() *configv1.ClusterVersion {
	state := sample.Healthy()
	state.SetVersionCondition("RetrievedUpdates=True", "", "", 0)
	cv := state.ClusterVersion()
	cv.Spec.Channel = "stable-4.18"
	cv.Status.AvailableUpdates = []configv1.Release{
		{Version: "4.18.3", Image: sample.NextImage}, {Version: "4.18.10", Image: "ten"}, {Version: "4.18.9", Image: "nine"},
	}
	cv.Status.ConditionalUpdates = []configv1.ConditionalUpdate{{
		Release:    configv1.Release{Version: "4.18.11", Image: "risky"},
		Conditions: []metav1.Condition{{Type: "Recommended", Status: "Unknown", Reason: "EvaluationFailed"}},
	}}
	return cv
}

func TestTheUpdateIsWhatOcSends(t *testing.T) {
	mirrored := "mirror.example.com/release" + sample.NextImage[len("quay.io/ocp/release"):]
	for want, hop := range map[string]scenario.Hop{
		`{"architecture":"","version":"4.18.9","image":"nine","force":false}`:             {To: "v4.18.9"},
		`{"architecture":"","version":"4.18.10","image":"ten","force":false}`:             {To: "4.18"},
		`{"architecture":"","version":"4.18.11","image":"risky","force":false}`:           {To: "4.18.11", AllowNotRecommended: true},
		`{"architecture":"","version":"4.18.3","image":"` + mirrored + `","force":false}`: {To: mirrored},
		`{"architecture":"","version":"","image":"quay.io/ocp/release:4.19.0","force":true}`: {
			To: "quay.io/ocp/release:4.19.0", Force: true,
		},
	} {
		update, err := resolve(offering(), hop)
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		NewWithT(t).Expect(json.Marshal(update)).To(MatchJSON(want))
	}
}

func TestWhatIsNotOfferedSaysWhy(t *testing.T) {
	g, cv := NewWithT(t), offering()
	g.Expect(resolve(cv, scenario.Hop{To: "4.18.11", Force: true})).Error().
		To(MatchError(ContainSubstring("not recommended: Recommended=Unknown (EvaluationFailed)")))
	g.Expect(resolve(cv, scenario.Hop{To: "4.18.4"})).Error().
		To(MatchError(ContainSubstring("newest updates are: 4.18.10, 4.18.9, 4.18.3")))
	cv.Status.Conditions = nil
	g.Expect(resolve(cv, scenario.Hop{To: "4.18.4"})).Error().To(MatchError(ContainSubstring("cannot list its updates")))
}

func TestTheChannelFollowsAMinorHop(t *testing.T) {
	for _, c := range [][3]string{
		{"stable-4.16", "4.17.5", "stable-4.17"}, {"eus-4.16", "4.17.5", "eus-4.18"}, {"stable-4.18", "4.17.5", ""},
		{"fast-4.16", "4.17.5", ""}, {"stable-4", "4.17.5", ""}, {"", "4.17.5", ""}, {"stable-4.16", sample.NextImage, ""},
	} {
		cv := offering()
		cv.Spec.Channel, cv.Status.Desired.Channels = c[0], []string{"stable-4.17", "eus-4.18"}
		NewWithT(t).Expect(channelFor(cv, scenario.Hop{To: c[1]}, false)).To(Equal(c[2]), c[0])
	}
}

func TestAHostedClusterWithNoChannelGetsOne(t *testing.T) {
	for to, want := range map[string]string{
		"4.17.9":         "stable-4.17",
		"4.18":           "stable-4.18",
		"4.18.0-rc.1":    "candidate-4.18",
		scenario.Latest:  "stable-4.17",
		sample.NextImage: "",
	} {
		cv := offering()
		cv.Spec.Channel = ""
		NewWithT(t).Expect(channelFor(cv, scenario.Hop{To: to}, true)).To(Equal(want), to)
	}
}

func TestRisksAreAcceptedByName(t *testing.T) {
	g, cv := NewWithT(t), offering()
	update := &cv.Status.ConditionalUpdates[0]
	update.Risks = []configv1.ConditionalUpdateRisk{
		{Name: "Disk", Message: "Disks may fail."}, {Name: "Net", Message: "Packets may drop."}, {Name: "Azure", Message: "Only on Azure."},
	}
	update.Conditions[0].Message = "Disks may fail. https://a.test\n\nCould not evaluate exposure to update risk Net"
	g.Expect(resolve(cv, scenario.Hop{To: "4.18.11", AcceptRisks: []string{"Disk", "Azure"}})).
		Error().To(MatchError(HaveSuffix("--accept-risks Disk,Net")))
	g.Expect(resolve(cv, scenario.Hop{To: scenario.Latest, AcceptRisks: []string{"Disk", "Net"}})).To(HaveField("Image", "risky"))
	g.Expect(resolve(cv, scenario.Hop{To: scenario.Latest})).To(HaveField("Image", "ten"))
}
