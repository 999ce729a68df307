// Package requirement says what a cluster lacks of a scenario's or a test's requirements.
package requirement

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/scenario"
)

// Traits are what requirements ask about. A zero value is one that could not be read, and meets none.
type Traits struct {
	Platform                 string
	Topology                 scenario.Topology
	Proxy, FIPS, EncryptEtcd *bool
	Born                     release.Version
	Operators                []string
}

const unknown = "hopcheck could not read that"

// Unmet says what a cluster lacks, or gives "".
func (t Traits) Unmet(wanted scenario.Requirements) string {
	var lacks []string
	lack := func(need, actual string) { lacks = append(lacks, need+", and "+actual) }
	if len(wanted.Platform) > 0 && !slices.Contains(wanted.Platform, t.Platform) {
		lack("platform "+anyOf(wanted.Platform), orUnknown("the cluster is on %s", t.Platform))
	}
	if len(wanted.Topology) > 0 && !slices.Contains(wanted.Topology, t.Topology) {
		lack("topology "+anyOf(wanted.Topology), orUnknown("the cluster is %s", string(t.Topology)))
	}
	for _, setting := range []struct {
		name           string
		wanted, actual *bool
	}{{"a proxy", wanted.Proxy, t.Proxy}, {"FIPS mode", wanted.FIPS, t.FIPS}, {"etcd encryption", wanted.EncryptEtcd, t.EncryptEtcd}} {
		switch {
		case setting.wanted == nil:
		case setting.actual == nil:
			lack(withOrWithout(*setting.wanted, setting.name), unknown)
		case *setting.actual != *setting.wanted:
			lack(withOrWithout(*setting.wanted, setting.name), "this is "+withOrWithout(*setting.actual, "it"))
		}
	}
	if limit, err := release.Parse(wanted.BornBefore); err == nil && !t.bornBefore(limit) {
		lack("a cluster that was installed before "+limit.String(), orUnknown("this one was at %s", t.Born.String()))
	}
	for _, operator := range wanted.Operators {
		if !slices.Contains(t.Operators, operator) {
			lack("operator "+operator, "none of that name is seen")
		}
	}
	return strings.Join(lacks, "; ")
}

func (t Traits) bornBefore(limit release.Version) bool {
	switch {
	case t.Born.IsZero():
		return false
	case limit.Exact():
		return t.Born.Compare(limit) < 0
	}
	return t.Born.Minor().Compare(limit.Minor()) < 0
}

func anyOf[T ~string](choices []T) string {
	var words []string
	for _, choice := range choices {
		words = append(words, string(choice))
	}
	return strings.Join(words, " or ")
}

func orUnknown(format, value string) string {
	if value == "" {
		return unknown
	}
	return fmt.Sprintf(format, value)
}

func withOrWithout(has bool, what string) string {
	if has {
		return "a cluster with " + what
	}
	return "a cluster without " + what
}

// UnmetByPlan is for a cluster that will be made just as the scenario says. What only the cluster can tell is left out.
func UnmetByPlan(s *scenario.Scenario) string {
	wanted := s.Requires
	wanted.Operators = nil
	from, _ := release.ParseRelease(s.From) // the scenario has been validated
	if from.Version.IsZero() {
		wanted.BornBefore = ""
	}
	planned := Traits{
		Platform:    cmp.Or(s.Cluster.Platform, "None"),
		Topology:    cmp.Or(s.Cluster.Topology, scenario.Standard),
		Proxy:       new(s.Cluster.Proxy != nil),
		FIPS:        &s.Cluster.FIPS,
		EncryptEtcd: &s.Cluster.EncryptEtcd,
		Born:        from.Version,
	}
	return planned.Unmet(wanted)
}
