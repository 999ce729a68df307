package results

import (
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/sample"
)

func TestARunsBuildIsWhatItsLastHopWentFor(t *testing.T) {
	const from = "4.16.20"
	reached := report.Hop{Requested: "latest", From: from, Version: "4.17.5", Ending: report.Reached}
	operator := report.Hop{Operator: "demo", Requested: "stable", Version: "1.2.0"}
	for name, test := range map[string]struct {
		hops []report.Hop
		want string
	}{
		"resolved":            {[]report.Hop{reached}, "4.17.5"},
		"not begun":           {[]report.Hop{reached, {Requested: "4.18.1"}}, "4.18.1"},
		"a minor, not begun":  {[]report.Hop{{Requested: "4.17"}}, ""},
		"refused":             {[]report.Hop{{Requested: "4.17.5", From: from, Version: from, Ending: report.Refused}}, "4.17.5"},
		"the latest, refused": {[]report.Hop{{Requested: "latest", From: from, Version: from, Ending: report.Refused}}, ""},
		"an image, refused": {
			[]report.Hop{{Requested: sample.NextImage, From: from, Version: from, Image: sample.Image}}, sample.NextImage,
		},
		"rolled back":            {[]report.Hop{{Requested: "4.16.21", From: from, Version: from, Ending: report.Reached}}, "4.16.21"},
		"before other hops":      {[]report.Hop{reached, operator, {Unpaused: []string{"worker"}}}, "4.17.5"},
		"only an operator's hop": {[]report.Hop{operator}, "1.2.0"},
		"no hop":                 {nil, ""},
	} {
		run := Run{Result: report.Result{Hops: test.hops}}
		NewWithT(t).Expect(run.Build().String()).To(Equal(test.want), name)
	}
}

func TestBuildsAreOrdered(t *testing.T) {
	g := NewWithT(t)
	// The sample's day is 2025-03-01. Each build has the day, counted from that, of its first run.
	oldestFirst := []struct {
		name string
		day  int
	}{
		{"4.17.0-0.nightly-2025-01-02-030405", 9}, {"4.17.0-0.ci-2025-01-03-000000", 8}, {"4.17.0-rc.1", 7}, {"4.17.9", 6}, {"4.17.10", 1},
		{sample.NextImage, 2}, {"4.17.0-0.nightly-2025-03-04-000000", 3}, {sample.Image, 4}, {"4.17.11", 5},
	}
	var sightings []Sighting
	var want []release.Release
	for _, entry := range oldestFirst {
		build, err := release.ParseRelease(entry.name)
		g.Expect(err).NotTo(HaveOccurred())
		want = append(want, build)
		sightings = append(sightings, Sighting{build, sample.Now().AddDate(0, 0, entry.day)})
	}
	slices.Reverse(sightings)
	g.Expect(Order(sightings)).To(Equal(want))
	g.Expect(CompareVersions(want[0].Version, want[1].Version)).To(Equal(-1))
	g.Expect(CompareVersions(want[4].Version, want[3].Version)).To(Equal(1))

	mirrored := release.Release{Image: "mirror.test/release@" + strings.Split(sample.Image, "@")[1]}
	g.Expect(SameBuild(want[7], mirrored)).To(BeTrue())
	g.Expect(SameBuild(want[5], mirrored)).To(BeFalse())
}
