package bisect

import "slices"

// tally counts the runs of one build.
type tally struct {
	// sameCause counts the failures that are looked for, and otherCause the rest. An unanswered run says nothing of the build.
	passed, sameCause, otherCause, unanswered int
	// unusable is true of a build that cannot be run.
	unusable bool
}

// searchState is all that decides which builds to run next. It knows a build by its place: the good one is first, and the bad one last.
type searchState struct {
	tallies []tally
	// repeat is how many passes make a build good, and parallel how many runs are made at once.
	repeat, parallel int
}

func (b searchState) last() int         { return len(b.tallies) - 1 }
func (b searchState) isBad(i int) bool  { return b.tallies[i].sameCause > 0 }
func (b searchState) isGood(i int) bool { return !b.isBad(i) && b.tallies[i].passed >= b.repeat }

// bounds gives the newest good build, or -1, and the oldest bad one after it, or else the last.
func (b searchState) bounds() (good, bad int) {
	good = b.last() - 1
	for good >= 0 && !b.isGood(good) {
		good--
	}
	bad = good + 1
	for bad < b.last() && !b.isBad(bad) {
		bad++
	}
	return good, bad
}

// promising is true of a build whose next run is likely to count.
func (t tally) promising() bool {
	return !t.unusable && t.otherCause+t.unanswered <= t.passed
}

// worthRetrying gives a build a second chance after an error, which may be the environment's. Another failure would come again.
func (t tally) worthRetrying() bool {
	return !t.unusable && t.otherCause <= t.passed && t.unanswered <= t.passed+1
}

// next gives the builds to run side by side, each as often as it is to be run. With none the search is over.
func (b searchState) next() (round []int) {
	last := b.last()
	// Only the bad build can show which failure to look for.
	if !b.isBad(last) {
		if b.isGood(last) || !b.tallies[last].worthRetrying() {
			return nil
		}
		round = b.withRuns(round, last)
	}
	free := b.parallel - len(round)
	if free == 0 {
		return round
	}
	for _, build := range b.midpoints(max(free/b.repeat, 1)) {
		round = b.withRuns(round, build)
	}
	return round
}

// withRuns adds to a round the runs that a build lacks to be good, as far as there is room.
func (b searchState) withRuns(round []int, build int) []int {
	count := min(b.repeat-b.tallies[build].passed, b.parallel-len(round))
	return append(round, slices.Repeat([]int{build}, count)...)
}

// midpoints gives up to count builds that split the undecided ones evenly.
func (b searchState) midpoints(count int) (chosen []int) {
	good, bad := b.bounds()
	candidates := b.between(good, bad, tally.promising)
	if len(candidates) == 0 {
		candidates = b.between(good, bad, tally.worthRetrying)
	} else if skipped := bad - good - 1 - len(candidates); skipped > 1 && count == 1 {
		// One skipped build calls for its neighbour. Several are a broken stretch, which it is quicker to jump over.
		candidates = longestStretch(candidates)
	}
	count = min(count, len(candidates))
	for i := 1; i <= count; i++ {
		// Rounding up leaves the good build for last, so that it is run only if the answer rests on it.
		place := (i*(len(candidates)+1)+count)/(count+1) - 1
		chosen = append(chosen, candidates[place])
	}
	return chosen
}

func (b searchState) between(good, bad int, wanted func(tally) bool) (builds []int) {
	for i := good + 1; i < bad; i++ {
		if wanted(b.tallies[i]) {
			builds = append(builds, i)
		}
	}
	return builds
}

// longestStretch gives the most builds that follow each other with no gap.
func longestStretch(builds []int) (longest []int) {
	start := 0
	for end := 1; end <= len(builds); end++ {
		if end < len(builds) && builds[end] == builds[end-1]+1 {
			continue
		}
		if end-start > len(longest) {
			longest = builds[start:end]
		}
		start = end
	}
	return longest
}

// Need is the most that a search takes if every run gives an answer. A round is the runs that are made side by side.
type Need struct {
	Runs   int `json:"runs"`
	Rounds int `json:"rounds"`
}

// need plays the search through for each build that may be the first bad one.
func (b searchState) need() (most Need) {
	good, bad := b.bounds()
	for firstBad := good + 1; firstBad <= bad; firstBad++ {
		// A flaky bug may show in a build's first run, or only in its last.
		for _, passesFirst := range slices.Compact([]int{0, b.repeat - 1}) {
			need := b.simulate(firstBad, passesFirst)
			most = Need{Runs: max(most.Runs, need.Runs), Rounds: max(most.Rounds, need.Rounds)}
		}
	}
	return most
}

func (b searchState) simulate(firstBad, passesFirst int) (need Need) {
	b.tallies = slices.Clone(b.tallies)
	for round := b.next(); len(round) > 0; round = b.next() {
		need.Rounds++
		need.Runs += len(round)
		for _, build := range round {
			if t := &b.tallies[build]; build >= firstBad && t.passed >= passesFirst {
				t.sameCause++
			} else {
				t.passed++
			}
		}
	}
	return need
}
