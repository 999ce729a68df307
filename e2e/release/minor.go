package release

import (
	"cmp"
	"fmt"
	"slices"
)

// Minor is the x.y of a version.
type Minor struct{ X, Y int }

func (m Minor) String() string { return fmt.Sprintf("%d.%d", m.X, m.Y) }

// Compare orders minors.
func (m Minor) Compare(other Minor) int {
	return cmp.Or(cmp.Compare(m.X, other.X), cmp.Compare(m.Y, other.Y))
}

// AtLeast reports whether m is x.y or later.
func (m Minor) AtLeast(x, y int) bool { return m.Compare(Minor{X: x, Y: y}) >= 0 }

// Canonical gives 5.0 for 4.23, which are one release under two names, and otherwise m. OLM compares minors in this form.
func (m Minor) Canonical() Minor {
	if m == (Minor{X: 4, Y: 23}) {
		return Minor{X: 5, Y: 0}
	}
	return m
}

// Successors gives the minors to which the cluster-version operator lets a cluster go from m, with the usual one first.
// The only way out of version 4 is 5.0, from 4.22 or 4.23.
func (m Minor) Successors() []Minor {
	switch m {
	case Minor{X: 4, Y: 22}:
		return []Minor{{X: 5, Y: 0}, {X: 4, Y: 23}}
	case Minor{X: 4, Y: 23}:
		return []Minor{{X: 5, Y: 0}}
	}
	return []Minor{{X: m.X, Y: m.Y + 1}}
}

// Skips reports whether target is later than m and more than one hop away.
func (m Minor) Skips(target Minor) bool {
	return target.Compare(m) > 0 && !slices.Contains(m.Successors(), target)
}

// Next gives the OpenShift minor that ships the next Kubernetes. From 4.23 that takes two hops; see Successors.
func (m Minor) Next() Minor {
	switch m {
	case Minor{X: 4, Y: 22}:
		return Minor{X: 5, Y: 0}
	case Minor{X: 4, Y: 23}:
		return Minor{X: 5, Y: 1}
	}
	return Minor{X: m.X, Y: m.Y + 1}
}

// Kubernetes gives the Kubernetes minor that the OpenShift minor m ships, and false if that is not known.
func (m Minor) Kubernetes() (Minor, bool) {
	switch {
	case m.X == 4 && m.Y <= 2:
		return Minor{X: 1, Y: m.Y + 12}, true
	case m.X == 4:
		return Minor{X: 1, Y: m.Y + 13}, true
	case m.X == 5:
		return Minor{X: 1, Y: m.Y + 36}, true
	}
	return Minor{}, false
}
