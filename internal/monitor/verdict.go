package monitor

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

// Verdict is the judgement of one check on one hop. With no findings and no reason to skip, it has passed.
type Verdict struct {
	// Skipped says why it could not be judged.
	Skipped string
	// Note qualifies a pass.
	Note     string
	Findings []Finding
}

// Finding is an object that went past a limit.
type Finding struct {
	Object  snapshot.Ref
	Message string
	// Fails is false for a flake.
	Fails bool
}

// Skip gives the verdict of what could not be judged.
func Skip(format string, args ...any) Verdict { return Verdict{Skipped: fmt.Sprintf(format, args...)} }

// Fail adds a finding that fails the check.
func (v *Verdict) Fail(object snapshot.Ref, format string, args ...any) {
	v.Findings = append(v.Findings, Finding{Object: object, Message: fmt.Sprintf(format, args...), Fails: true})
}

// Fails reports whether any finding does.
func (v *Verdict) Fails() bool {
	return slices.ContainsFunc(v.Findings, func(finding Finding) bool { return finding.Fails })
}

type amount interface{ int | time.Duration }

const never = math.MaxInt64

// measure is how much of something one object had. Extra raises its limits, and Factor multiplies them.
type measure[T amount] struct {
	object        snapshot.Ref
	value         T
	message       string
	extra, factor T
}

// judge compares measures with a limit, whose gaps flake and fail fill. What has one verb, for the value.
func judge[T amount](limit scenario.Limit[T], flake, fail T, what string, measures []measure[T]) (verdict Verdict) {
	if limit.Skip {
		return Skip("the scenario skips it")
	}
	// A flake limit that is set above the default for failing raises that too.
	flake = *cmp.Or(limit.Flake, &flake)
	fail = *cmp.Or(limit.Fail, new(max(flake, fail)))
	slices.SortStableFunc(measures, func(a, b measure[T]) int { return cmp.Compare(b.value, a.value) })
	for _, m := range measures {
		scaled := func(bound T) T {
			if bound == never {
				return bound
			}
			return bound*max(m.factor, 1) + m.extra
		}
		fails, bound := m.value > scaled(fail), scaled(flake)
		if fails {
			bound = scaled(fail)
		}
		if m.value > bound {
			text := fmt.Sprintf(what+" (limit %v)", rounded(m.value), bound)
			if m.message != "" {
				text += ": " + m.message
			}
			verdict.Findings = append(verdict.Findings, Finding{Object: m.object, Message: text, Fails: fails})
		}
	}
	return verdict
}

func rounded[T amount](value T) T {
	if span, ok := any(value).(time.Duration); ok {
		return T(span.Round(100 * time.Millisecond))
	}
	return value
}

// sum adds up a value for each object. The message is that of its largest part.
func sum[T amount](intervals []Interval, value func(Interval) T) []measure[T] {
	var measures []measure[T]
	position, largest := map[snapshot.Ref]int{}, map[snapshot.Ref]T{}
	for _, interval := range intervals {
		i, known := position[interval.Object]
		if !known {
			i, position[interval.Object], measures = len(measures), len(measures), append(measures, measure[T]{object: interval.Object})
		}
		part := value(interval)
		if measures[i].value += part; part >= largest[interval.Object] {
			largest[interval.Object], measures[i].message = part, interval.Message
		}
	}
	return measures
}
