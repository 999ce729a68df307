package bisect

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"slices"

	"github.com/hopcheck/hopcheck/cli/internal/results"
	"github.com/hopcheck/hopcheck/cli/internal/updategraph"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/usage"
)

// Target is a scenario with one hop whose build varies: the cluster's last, or else the last of an operator.
type Target struct {
	scenario *scenario.Scenario
	place    int
}

// TargetOf refuses a scenario that would not end at the build.
func TargetOf(s *scenario.Scenario) (Target, error) {
	t := Target{scenario: s, place: -1}
	for i, hop := range s.Path {
		if hop.OfCluster() || (hop.Operator != "" && (t.place < 0 || !t.Hop().OfCluster())) {
			t.place = i
		}
	}
	if t.place < 0 {
		return Target{}, usage.Errorf("%s has no hop to a build; add one to its path", s.Name)
	}
	if hop := t.Hop(); hop.To == scenario.Multi || (hop.Midway != nil && hop.Midway.Retarget != "") {
		return Target{}, usage.Errorf("the last hop of %s always ends at the same release, whichever build is tried; "+
			"bisect a scenario whose last hop is neither multi-arch nor retargeted", s.Name)
	}
	return t, nil
}

// Hop gives the hop as the scenario has it.
func (t Target) Hop() scenario.Hop { return t.scenario.Path[t.place] }

// Aimed gives a copy of the scenario that goes to a build: by its image, or by its version if check refuses that, as ROSA does.
// The hop keeps its other settings.
func (t Target) Aimed(build release.Release, check func(*scenario.Scenario) error) (*scenario.Scenario, error) {
	if err := t.checkIsUpgrade(build); err != nil {
		return nil, err
	}
	var hops []scenario.Hop
	if hop := t.Hop(); build.Image != "" && hop.OfCluster() {
		hop.To = build.Image
		hop.Version = build.Version.String()
		hop.Force = hop.Force || updategraph.NeedsForce(build)
		hops = append(hops, hop)
	}
	if hop := t.Hop(); !build.Version.IsZero() {
		hop.To = build.Version.String()
		hop.Version = ""
		hops = append(hops, hop)
	}
	var refusal error
	for _, hop := range hops {
		aimed := t.with(hop)
		err := aimed.Validate()
		if err == nil {
			err = check(aimed)
		}
		if err == nil {
			return aimed, nil
		}
		refusal = cmp.Or(refusal, err)
	}
	return nil, cmp.Or(refusal, fmt.Errorf("an operator's build is a version, and %s is an image", build))
}

func (t Target) with(hop scenario.Hop) *scenario.Scenario {
	aimed := *t.scenario
	aimed.Path = slices.Clone(aimed.Path)
	aimed.Path[t.place] = hop
	return &aimed
}

// checkIsUpgrade is needed since a scenario may name a rollback by its image. A nightly sorts before the releases of its
// minor, though it is newer.
func (t Target) checkIsUpgrade(build release.Release) error {
	if !t.Hop().OfCluster() {
		return nil
	}
	from, _ := release.ParseRelease(t.scenario.From) // the provider refuses a start that is missing
	for _, hop := range t.scenario.Path[:t.place] {
		if hop.OfCluster() {
			from, _ = hop.Release() // validation reports it
		}
	}
	ordered := from.Version.Exact() && build.Version.Exact() && !build.Version.Prerelease()
	switch {
	case results.SameBuild(from, build):
		return fmt.Errorf("the hop starts from %s", from)
	case ordered && build.Version.Compare(from.Version) < 0:
		return fmt.Errorf("the hop starts from the newer %s", from)
	}
	return nil
}

// Fingerprint changes with whatever may change a run's verdict but its build: the scenario, the files that it names, and
// more settings, each of which may be a file too.
func (t Target) Fingerprint(settings ...string) (string, error) {
	hop := t.Hop()
	hop.To, hop.Version = "", ""
	s := t.with(hop)
	s.Description = ""
	sum := sha256.New()
	if err := json.NewEncoder(sum).Encode(s); err != nil {
		return "", err
	}
	inputs := slices.Concat(settings, s.Faults, []string{s.KnownIssues, s.Rules})
	for _, test := range s.Tests {
		for _, step := range test.Steps() {
			if step.Apply != nil {
				inputs = append(inputs, step.Apply.File)
			}
		}
	}
	for _, input := range inputs {
		content, _ := os.ReadFile(input) // what is no file counts by its name
		fmt.Fprintf(sum, "%q %q\n", input, content)
	}
	return fmt.Sprintf("%.4x", sum.Sum(nil)), nil
}
