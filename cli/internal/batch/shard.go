// Package batch spreads scenarios over machines and over processes.
package batch

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Shard is one of several parts of a batch. The zero value is all of it.
type Shard struct{ Index, Count int }

func (s *Shard) String() string {
	if s.Count == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.Index, s.Count)
}

// Type implements pflag.Value.
func (*Shard) Type() string { return "I/N" }

// Set implements pflag.Value.
func (s *Shard) Set(text string) error {
	index, count, _ := strings.Cut(text, "/")
	s.Index, _ = strconv.Atoi(index) // 0 is refused below
	s.Count, _ = strconv.Atoi(count)
	if s.Index < 1 || s.Index > s.Count {
		return fmt.Errorf("write it like 1/4, counting from 1")
	}
	return nil
}

// Of gives the shard's names. Every machine that has the same names and durations makes the same
// split, in whatever order it has them: longest first, each to the shard with the least work.
func (s *Shard) Of(names []string, seconds map[string]float64) (own []string) {
	if s.Count == 0 {
		return names
	}
	names = slices.Sorted(slices.Values(names))
	known := []float64{}
	for _, name := range names {
		if seconds[name] > 0 {
			known = append(known, seconds[name])
		}
	}
	slices.Sort(known)
	usual := append(known, 1)[len(known)/2]
	weight := func(name string) float64 { return cmp.Or(seconds[name], usual) }
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(weight(b), weight(a)) })
	work := make([]float64, min(s.Count, len(names)))
	for _, name := range names {
		lightest := slices.Index(work, slices.Min(work))
		work[lightest] += weight(name)
		if lightest == s.Index-1 {
			own = append(own, name)
		}
	}
	return own
}
