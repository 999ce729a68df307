package clusterspec

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/e2e/release"
)

func TestAChannelOffersNoMinorBeyondItsOwn(t *testing.T) {
	for _, c := range []struct {
		from, channel string
		minors        []string
	}{
		{"4.16.20", "stable-4.16", []string{"4.16"}},
		{"4.16.20", "fast-4.17", []string{"4.17", "4.16"}},
		{"4.16.20", "eus-4.18", []string{"4.17", "4.16"}},
		{"4.16.20", "stable-4", []string{"4.17", "4.16"}},
		{"4.22.3", "stable-5.0", []string{"5.0", "4.22"}},
		{"4.22.3", "stable-4.23", []string{"4.23", "4.22"}},
		{"4.23.3", "stable-5.0", []string{"5.0", "4.23"}},
		{"4.16.20", "stable-4.15", nil},
		{"4.16.20", "eus-4.17", nil},
		{"4.20.1", "stable-5.0", nil},
	} {
		g := NewWithT(t)
		from, err := release.Parse(c.from)
		g.Expect(err).NotTo(HaveOccurred())
		recommended, _, listed := Spec{}.Updates(from, c.channel)
		var minors []string
		for _, version := range recommended {
			minors = append(minors, version.Minor().String())
		}
		g.Expect(slices.Compact(minors)).To(Equal(c.minors), "%s in %s", c.from, c.channel)
		g.Expect(listed).To(Equal(c.minors != nil), "%s in %s", c.from, c.channel)
	}
}
