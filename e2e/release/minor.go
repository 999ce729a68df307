package release

import (
	"cmp"
	"fmt"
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

// Next gives the OpenShift minor that follows m. 4.23 and 5.0 are one release under two names.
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
