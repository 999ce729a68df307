package diff

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
)

// rank puts first what is most likely to break a later release. That is a field that an installer wrote into the
// status of the cluster's configuration: operators rely on it, no user sets it, and only a migration adds it later.
func rank(d Difference) int {
	oneSided := d.Change != Changed
	switch {
	case strings.HasPrefix(d.Field, "metadata."):
		return 7
	case strings.HasPrefix(d.Field, "status.conditions"):
		return 6
	case !oneSided:
		return 5
	case strings.Contains(d.Field, "["):
		return 4
	case d.Field == "":
		return 3
	case d.Object.Group != configv1.GroupName:
		return 2
	case !strings.HasPrefix(d.Field, "status."):
		return 1
	}
	return 0
}

// sortDifferences goes by area, and keeps each object's differences together at the rank of its first.
func sortDifferences(differences []Difference) {
	type heading struct {
		area   Area
		object Object
	}
	first := map[heading]int{}
	for _, d := range differences {
		known, found := first[heading{d.Area, d.Object}]
		if !found || rank(d) < known {
			first[heading{d.Area, d.Object}] = rank(d)
		}
	}
	areas := []Area{Configuration, CRDs, Operators, Workloads, Versions, Release}
	slices.SortFunc(differences, func(a, b Difference) int {
		return cmp.Or(
			cmp.Compare(slices.Index(areas, a.Area), slices.Index(areas, b.Area)),
			cmp.Compare(first[heading{a.Area, a.Object}], first[heading{b.Area, b.Object}]),
			cmp.Compare(a.Object.Kind, b.Object.Kind),
			cmp.Compare(a.Object.Group, b.Object.Group),
			cmp.Compare(a.Object.Namespace, b.Object.Namespace),
			cmp.Compare(a.Object.Name, b.Object.Name),
			cmp.Compare(rank(a), rank(b)),
			cmp.Compare(a.Field, b.Field),
			bytes.Compare(a.B, b.B),
			bytes.Compare(a.A, b.A),
		)
	})
}
