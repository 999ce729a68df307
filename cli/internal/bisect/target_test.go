package bisect

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/scenario"
)

func anything(*scenario.Scenario) error { return nil }

func targetOf(t *testing.T, path ...scenario.Hop) Target {
	target, err := TargetOf(&scenario.Scenario{APIVersion: scenario.APIVersion, Name: "upgrade", From: "4.16.20", Path: path})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return target
}

func TestTheClustersLastHopIsAimedAtTheBuild(t *testing.T) {
	const nightly = "4.18.0-0.nightly-2025-03-04-101530"
	g := NewWithT(t)
	first, unpause := scenario.Hop{To: "4.17.5", ControlPlaneOnly: true}, scenario.Hop{Unpause: []string{scenario.AllPools}}
	target := targetOf(t, first, scenario.Hop{To: "4.18", Channel: "fast-4.18", AckAdminGates: true}, unpause)
	digest := "a.test/release@sha256:" + strings.Repeat("a", 64)
	byDigest := release.Release{Version: named("4.18.3").Version, Image: digest}
	for _, c := range []struct {
		build release.Release
		want  scenario.Hop
	}{
		{named("4.18.3"), scenario.Hop{To: "4.18.3"}},
		{byDigest, scenario.Hop{To: digest, Version: "4.18.3"}},
		{named(digest), scenario.Hop{To: digest}},
		{named("a.test/release:" + nightly), scenario.Hop{To: "a.test/release:" + nightly, Version: nightly, Force: true}},
	} {
		c.want.Channel, c.want.AckAdminGates = "fast-4.18", true
		g.Expect(target.Aimed(c.build, anything)).To(HaveField("Path", []scenario.Hop{first, c.want, unpause}))
	}
	g.Expect(target.Hop().To).To(Equal("4.18"))

	noImages := func(s *scenario.Scenario) error {
		if strings.Contains(s.Path[1].To, "/") {
			return errors.New("no images")
		}
		return nil
	}
	g.Expect(target.Aimed(byDigest, noImages)).To(HaveField("Path", ContainElement(HaveField("To", "4.18.3"))))
	g.Expect(target.Aimed(named(digest), noImages)).Error().To(MatchError("no images"))
	g.Expect(target.Aimed(named("a.test/release:4.17.5"), anything)).Error().To(MatchError("the hop starts from 4.17.5"))
	g.Expect(target.Aimed(named("a.test/release:4.17.4"), anything)).Error().To(MatchError("the hop starts from the newer 4.17.5"))
}

func TestWithoutAHopOfTheClusterAnOperatorsIsAimed(t *testing.T) {
	g := NewWithT(t)
	operator := scenario.Hop{Operator: "demo", To: "next"}
	g.Expect(targetOf(t, scenario.Hop{To: "4.17.5"}, operator).Hop().To).To(Equal("4.17.5"))

	target := targetOf(t, operator)
	target.scenario.Operators = []scenario.Operator{{Package: "demo"}}
	g.Expect(target.Aimed(named("1.2.0"), anything)).To(HaveField("Path", []scenario.Hop{{Operator: "demo", To: "1.2.0"}}))
	g.Expect(target.Aimed(named("a.test/bundle:new"), anything)).Error().To(MatchError(ContainSubstring("is an image")))
}

func TestAHopThatEndsElsewhereIsRefused(t *testing.T) {
	for _, builtIn := range []string{"retarget", "multi-arch"} {
		s, err := scenario.Load(builtIn)
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		NewWithT(t).Expect(TargetOf(s)).Error().To(MatchError(ContainSubstring("whichever build is tried")), builtIn)
	}
}

func TestTheFingerprintFollowsAllButTheBuild(t *testing.T) {
	g, fault := NewWithT(t), filepath.Join(t.TempDir(), "fault.yaml")
	fingerprint := func(hop scenario.Hop, content, provider string) string {
		g.Expect(os.WriteFile(fault, []byte(content), 0o600)).To(Succeed())
		target := targetOf(t, hop)
		target.scenario.Faults = []string{fault}
		sum, err := target.Fingerprint(provider)
		g.Expect(err).NotTo(HaveOccurred())
		return sum
	}
	hop := scenario.Hop{To: "4.17.5"}
	first := fingerprint(hop, "a", "local")
	g.Expect(fingerprint(scenario.Hop{To: "4.17.9"}, "a", "local")).To(Equal(first))
	g.Expect([]string{
		fingerprint(hop, "b", "local"), fingerprint(hop, "a", "kind"), fingerprint(scenario.Hop{To: "4.17.5", Force: true}, "a", "local"),
	}).NotTo(ContainElement(first))
}
