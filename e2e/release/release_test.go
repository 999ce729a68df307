package release

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func mustParse(t *testing.T, text string) Version {
	t.Helper()
	version, err := Parse(text)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return version
}

func TestSpellings(t *testing.T) {
	for text, want := range map[string]string{
		"v4.16.3": "4.16.3", "4.3.17-x86_64": "4.3.17", "4.18.0-rc.1-aarch64": "4.18.0-rc.1", "4.16.3-multi": "4.16.3",
		"4.20":                           "4.20",
		"4.17.5\r\n":                     "4.17.5",
		"v1.19.0+b4ffb45":                "1.19.0+b4ffb45",
		"4.15.0-0.okd-2024-03-10-010116": "4.15.0-0.okd-2024-03-10-010116",
	} {
		NewWithT(t).Expect(mustParse(t, text).String()).To(Equal(want))
	}
	for _, text := range []string{"", "4", "4.x", "latest", "4.17.5.1", "4,17", "4.017.1"} {
		_, err := Parse(text)
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring("write it like")), text)
	}
}

func TestOrder(t *testing.T) {
	ascending := strings.Fields(`4.2.29 4.9.59 4.10.3 4.19.9 4.19.10 4.20.0-0.ci-2025-01-01-000000 4.20.0-0.nightly-2020-04-25-061259
		4.20.0-0.nightly-2025-04-25-061259 4.20.0-0.okd-2025-01-01-000000 4.20.0-ec.2 4.20.0-ec.10 4.20.0-fc.1 4.20.0-okd-scos.3
		4.20.0-okd-scos.ec.1 4.20.0-rc.1 4.20.0-x86_64 4.20.1 5.0.0-ec.6`)
	for i, lower := range ascending {
		for _, higher := range ascending[i+1:] {
			NewWithT(t).Expect(mustParse(t, lower).Compare(mustParse(t, higher))).To(Equal(-1), "%s < %s", lower, higher)
		}
	}
}

func TestAMinorCoversOnlyItsReleases(t *testing.T) {
	g := NewWithT(t)
	g.Expect(mustParse(t, "4.20").Covers(mustParse(t, "4.20.7"))).To(BeTrue())
	g.Expect(mustParse(t, "4.2").Covers(mustParse(t, "4.20.7"))).To(BeFalse())
	g.Expect(mustParse(t, "4.20.0").Covers(mustParse(t, "4.20.7"))).To(BeFalse())
}

func TestKubernetesAndNextMinor(t *testing.T) {
	for openshift, want := range map[string][2]string{
		"4.1": {"1.13", "4.2"}, "4.2": {"1.14", "4.3"}, "4.3": {"1.16", "4.4"}, "4.16": {"1.29", "4.17"},
		"4.22": {"1.35", "5.0"}, "4.23": {"1.36", "5.1"}, "5.0": {"1.36", "5.1"},
	} {
		minor := mustParse(t, openshift).Minor()
		kubernetes, _ := minor.Kubernetes()
		NewWithT(t).Expect([2]string{kubernetes.String(), minor.Next().String()}).To(Equal(want), openshift)
	}
}

func TestWhichHopsSkipAMinor(t *testing.T) {
	for hop, skips := range map[[2]string]bool{
		{"4.16", "4.16"}: false, {"4.16", "4.15"}: false, {"4.16", "4.17"}: false, {"4.16", "4.18"}: true,
		{"4.20", "5.0"}: true, {"4.21", "5.0"}: true, {"4.21", "4.23"}: true,
		{"4.22", "4.23"}: false, {"4.22", "5.0"}: false, {"4.22", "5.1"}: true,
		{"4.23", "5.0"}: false, {"4.23", "5.1"}: true, {"4.23", "4.24"}: true,
		{"5.0", "5.1"}: false, {"5.0", "5.2"}: true, {"5.1", "6.0"}: true, {"1.33", "1.34"}: false, {"1.33", "1.35"}: true,
	} {
		from, to := mustParse(t, hop[0]).Minor(), mustParse(t, hop[1]).Minor()
		NewWithT(t).Expect(from.Skips(to)).To(Equal(skips), "%s to %s", from, to)
	}
}

func TestImages(t *testing.T) {
	g := NewWithT(t)
	digest := "@sha256:" + strings.Repeat("ab", 32)
	for text, version := range map[string]string{
		"quay.io/ocp/release:4.17.5-x86_64":   "4.17.5",
		"quay.io/ocp/release" + digest:        "",
		"mirror:5000/release:4.17.5" + digest: "4.17.5",
		"quay.io/ocp/release:4.17":            "",
	} {
		parsed, err := ParseRelease(text)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect([]string{parsed.Image, parsed.Version.String()}).To(Equal([]string{text, version}))
	}
	for _, text := range []string{"quay.io/ocp/release", "quay.io/ocp/release@sha256:abc", "quay.io/Ocp/release:1 2"} {
		_, err := ParseRelease(text)
		g.Expect(err).To(MatchError(ContainSubstring("not a release image")), text)
	}
	g.Expect(SameImage("quay.io/a"+digest, "mirror/b"+digest)).To(BeTrue())
	g.Expect(SameImage("quay.io/a:1", "mirror/a:1")).To(BeFalse())
	g.Expect(SameImage("", "")).To(BeFalse())
}
