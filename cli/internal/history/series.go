package history

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/hopcheck/hopcheck/cli/internal/results"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/report"
)

// series is the runs of one scenario that can be compared, oldest first.
type series struct {
	// traits are the evidence, the minor of the start, and then each hop's minor or operator. One that is not known is "".
	traits []string
	runs   []*results.Run
}

// split sorts runs into series. The path counts by its minors, since a nightly job's start moves on with its target.
// Evidence counts so that a simulated pass never makes a real failure look flaky or fixed.
func split(runs []results.Run) (all []series) {
	type shape struct{ scenario, topology, platform string }
	byShape := map[shape][]*results.Run{}
	for i, run := range runs {
		key := shape{run.Scenario, run.Topology, run.Platform}
		byShape[key] = append(byShape[key], &runs[i])
	}
	for _, alike := range byShape {
		for _, found := range splitByTraits(alike) {
			all = append(all, found.splitByRoute()...)
		}
	}
	return all
}

func traitsOf(run *results.Run) []string {
	traits := []string{string(run.Evidence)}
	for _, hop := range stepsOf(run) {
		traits = append(traits, cmp.Or(hop.Operator, minorOf(hop)))
	}
	return traits
}

// stepsOf gives a run's start, and the hops that do more than unpause pools.
func stepsOf(run *results.Run) []report.Hop {
	steps := []report.Hop{run.Start}
	for _, hop := range run.Hops {
		if len(hop.Unpaused) == 0 {
			steps = append(steps, hop)
		}
	}
	return steps
}

func minorOf(hop report.Hop) string {
	version := results.Target(hop).Version
	if version.IsZero() {
		version, _ = release.Parse(hop.Requested) // "latest" and an image have none
	}
	if version.IsZero() {
		return ""
	}
	return version.Minor().String()
}

// splitByTraits puts a run that ended before all its traits were known with the nearest in time that it may belong with.
func splitByTraits(runs []*results.Run) (all []series) {
	var vague []*results.Run
	for _, run := range runs {
		traits := traitsOf(run)
		i := slices.IndexFunc(all, func(s series) bool { return slices.Equal(s.traits, traits) })
		switch {
		case slices.Contains(traits, ""):
			vague = append(vague, run)
		case i < 0:
			all = append(all, series{traits, []*results.Run{run}})
		default:
			all[i].runs = append(all[i].runs, run)
		}
	}
	// The runs that say the most go first, and so begin a series that the others can join.
	slices.SortStableFunc(vague, func(a, b *results.Run) int { return cmp.Compare(unknownTraits(a), unknownTraits(b)) })
	for _, run := range vague {
		traits := traitsOf(run)
		fits := func(s series) bool {
			return slices.EqualFunc(s.traits, traits, func(known, own string) bool { return own == "" || own == known })
		}
		if !addToNearest(all, run, fits) {
			all = append(all, series{traits, []*results.Run{run}})
		}
	}
	return all
}

func unknownTraits(run *results.Run) int {
	return len(slices.DeleteFunc(traitsOf(run), func(trait string) bool { return trait != "" }))
}

// addToNearest reports whether any series fits.
func addToNearest(all []series, run *results.Run, fits func(series) bool) bool {
	var nearest *series
	var least time.Duration
	var place int
	for i, s := range all {
		if !fits(s) {
			continue
		}
		at, _ := slices.BinarySearchFunc(s.runs, run, func(a, b *results.Run) int { return a.Started.Compare(b.Started) })
		for _, neighbour := range s.runs[max(at-1, 0):min(at+1, len(s.runs))] {
			distance := neighbour.Started.Sub(run.Started).Abs()
			if nearest == nil || distance < least {
				nearest = &all[i]
				least = distance
				place = at
			}
		}
	}
	if nearest != nil {
		nearest.runs = slices.Insert(nearest.runs, place, run)
	}
	return nearest != nil
}

// routeOf gives the releases that a run was told to go through on the way to its build, or "" if its start is not known.
// A nightly stands for its whole stream, as each night has another.
func routeOf(run *results.Run) string {
	var words []string
	for _, hop := range append([]report.Hop{run.Start}, run.Hops[:max(run.LastHop(), 0)]...) {
		word := cmp.Or(hop.Requested, hop.Version)
		if named, err := release.ParseRelease(word); err == nil && (named.Version.IsZero() || named.Version.Prerelease()) {
			word = minorOf(hop)
		} else if err == nil {
			word = named.Version.String()
		}
		if len(words) == 0 && word == "" {
			return ""
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

// splitByRoute parts a series in which one build was reached by two routes, since their verdicts may rightly differ.
func (s series) splitByRoute() (parts []series) {
	routes := make([]string, len(s.runs))
	routeTo := map[string]string{}
	several := false
	for i, run := range s.runs {
		routes[i] = routeOf(run)
		if build := run.Build().String(); build != "" && routes[i] != "" {
			routeTo[build] = cmp.Or(routeTo[build], routes[i])
			several = several || routeTo[build] != routes[i]
		}
	}
	if !several {
		return []series{s}
	}
	places := map[string]int{}
	var vague []*results.Run
	for i, run := range s.runs {
		if routes[i] == "" {
			vague = append(vague, run)
			continue
		}
		if _, known := places[routes[i]]; !known {
			places[routes[i]] = len(parts)
			parts = append(parts, series{traits: s.traits})
		}
		part := &parts[places[routes[i]]]
		part.runs = append(part.runs, run)
	}
	for _, run := range vague {
		addToNearest(parts, run, func(series) bool { return true })
	}
	return parts
}

// path names the releases that every run went through, and otherwise their minors. It ends in the minor of the builds.
func (s series) path() string {
	words := slices.Clone(s.traits[1:])
	exact := make([]string, len(words))
	for _, run := range s.runs {
		for i, hop := range stepsOf(run) {
			version := results.Target(hop).Version.String()
			switch {
			case version == "" || hop.Operator != "" || i == s.buildStep():
			case exact[i] == "":
				exact[i] = version
			case exact[i] != version:
				exact[i] = words[i]
			}
		}
	}
	for i := range words {
		words[i] = cmp.Or(exact[i], words[i], "?")
	}
	return strings.Join(words, " → ")
}

// buildStep gives the place in the path of the hop whose builds the series is about. The start is 0.
func (s series) buildStep() (step int) {
	run := s.runs[0]
	for _, hop := range run.Hops[:run.LastHop()+1] {
		if len(hop.Unpaused) == 0 {
			step++
		}
	}
	return step
}

func (s series) newest() *results.Run { return s.runs[len(s.runs)-1] }

// stream is the minor or the operator that the builds are of.
func (s series) stream() string { return s.traits[1+s.buildStep()] }
