package diagnose

import (
	"cmp"
	"slices"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/order"
)

// withoutSuspects keeps the causes that are proven or overdue.
func withoutSuspects(causes []Cause) []Cause {
	return slices.DeleteFunc(slices.Clone(causes), func(cause Cause) bool { return cause.Certainty == Suspect })
}

func anyProven(causes []Cause) bool {
	return slices.ContainsFunc(causes, func(cause Cause) bool { return cause.Certainty == Proven })
}

func (c Certainty) rank() int { return slices.Index([]Certainty{Proven, Overdue, Suspect}, c) }

// compareCauses puts the likelier cause first.
func compareCauses(a, b Cause) int {
	return cmp.Or(
		order.TrueFirst(a.Blocking, b.Blocking),
		a.Certainty.rank()-b.Certainty.rank(),
		order.TrueFirst(a.fromUserRule, b.fromUserRule),
		order.TrueFirst(!isGeneral(a.Rule), !isGeneral(b.Rule)),
		len(b.Symptoms)-len(a.Symptoms),
	)
}

// mergeCauses makes one cause of those that share a root, and ranks the result.
func mergeCauses(found []Cause) []Cause {
	merged := []Cause{}
	position := map[snapshot.Ref]int{}
	symptoms := map[snapshot.Ref][]snapshot.Ref{}
	for _, cause := range found {
		symptoms[cause.Object] = append(symptoms[cause.Object], cause.Chain[0].Object)
		i, known := position[cause.Object]
		if !known {
			position[cause.Object], merged = len(merged), append(merged, cause)
		} else if compareCauses(cause, merged[i]) < 0 {
			merged[i] = cause
		}
	}
	for i := range merged {
		cause := &merged[i]
		listed := map[snapshot.Ref]bool{cause.Object: true}
		for _, link := range cause.Chain {
			listed[link.Object] = true
		}
		for _, symptom := range symptoms[cause.Object] {
			if !listed[symptom] {
				listed[symptom], cause.Symptoms = true, append(cause.Symptoms, symptom)
			}
		}
		cause.Commands = evidenceCommands(*cause)
	}
	slices.SortStableFunc(merged, compareCauses)
	return merged
}
