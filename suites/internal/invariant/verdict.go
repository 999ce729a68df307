package invariant

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/suites/internal/baseline"
	"github.com/hopcheck/hopcheck/suites/internal/timeline"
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
	// ByOwnLimit is true if it fails by a limit that the scenario sets.
	ByOwnLimit bool `json:",omitempty"`
	// Reason is set for a finding about a condition, and Impaired says for how long that was a bad one.
	Reason   string        `json:",omitempty"`
	Impaired time.Duration `json:",omitempty"`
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

// never is a limit that nothing exceeds.
const never = math.MaxInt64

// measure is how much of something one object had.
type measure[T amount] struct {
	object  snapshot.Ref
	value   T
	message string
	// reason and impaired are as in a Finding.
	reason   string
	impaired time.Duration
	// excused is the part of the value that can flake, and cannot fail.
	excused T
	// remark follows the limit in a finding. It says where the limit is from, or what is excused.
	remark string
	// The limits for this object are multiplied by factor, if that is set, and then raised by extra.
	factor, extra T
}

func (m measure[T]) allowed(limit T) T {
	if limit == never {
		return limit
	}
	return limit*max(m.factor, 1) + m.extra
}

// judge gives a finding for each measure that is above the scenario's limit. Where the scenario sets
// none, defaultFlake and defaultFail apply. Format describes a measure, and has one verb for its value.
func judge[T amount](limit scenario.Limit[T], defaultFlake, defaultFail T, format string, measures []measure[T]) Verdict {
	if limit.Skip {
		return Skip("the scenario skips it")
	}
	flake := *cmp.Or(limit.Flake, &defaultFlake)
	// A flake limit that is set above the default for failing raises that too.
	fail := *cmp.Or(limit.Fail, new(max(flake, defaultFail)))
	slices.SortStableFunc(measures, func(a, b measure[T]) int { return cmp.Compare(b.value, a.value) })
	var verdict Verdict
	for _, m := range measures {
		fails, bound := m.value-m.excused > m.allowed(fail), m.allowed(flake)
		if fails {
			bound = m.allowed(fail)
		}
		if m.value <= bound {
			continue
		}
		finding := Finding{Object: m.object, Message: m.describe(format, bound), Fails: fails, Reason: m.reason, Impaired: m.impaired}
		finding.ByOwnLimit = fails && limit.Fail != nil
		verdict.Findings = append(verdict.Findings, finding)
	}
	return verdict
}

func (m measure[T]) describe(format string, bound T) string {
	limit := fmt.Sprintf("limit %v", bound)
	if m.remark != "" {
		limit += "; " + m.remark
	}
	text := fmt.Sprintf(format+" (%s)", rounded(m.value), limit)
	if m.message != "" {
		text += ": " + m.message
	}
	return text
}

// isSet reports whether the scenario gives a limit of its own.
func isSet[T amount](limit scenario.Limit[T]) bool { return limit.Flake != nil || limit.Fail != nil }

// flakeLimit says which limit a check flakes above: the scenario's, or else the default with its source.
func flakeLimit(limit scenario.Limit[time.Duration], line baseline.Line) string {
	if limit.Flake != nil {
		return fmt.Sprintf("it counts as a flake above %v, the scenario's limit", *limit.Flake)
	}
	return fmt.Sprintf("it counts as a flake above %v, %s", line.Limit, line.Source)
}

func rounded[T amount](value T) T {
	if span, ok := any(value).(time.Duration); ok {
		return T(span.Round(100 * time.Millisecond))
	}
	return value
}

// sum adds up a value for each object. Each keeps the message of its interval with the largest value.
func sum[T amount](intervals []timeline.Interval, value func(timeline.Interval) T) []measure[T] {
	var measures []measure[T]
	position, largest := map[snapshot.Ref]int{}, map[snapshot.Ref]T{}
	for _, interval := range intervals {
		i, known := position[interval.Object]
		if !known {
			i = len(measures)
			position[interval.Object] = i
			measures = append(measures, measure[T]{object: interval.Object})
		}
		part := value(interval)
		measures[i].value += part
		if part >= largest[interval.Object] {
			largest[interval.Object] = part
			measures[i].message = interval.Message
		}
	}
	return measures
}
