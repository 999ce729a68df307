package minimize

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/internal/redact"
)

// choice is which draft to write.
type choice struct {
	// inPlace puts the root among the platform's own workloads. Otherwise placeholders for those get a namespace of their own.
	inPlace bool
	// extras adds the parts that are not in the cause's chain.
	extras  bool
	dropped map[string]bool
}

func (c choice) without(parts []part) choice {
	dropped := map[string]bool{}
	maps.Copy(dropped, c.dropped)
	for _, part := range parts {
		dropped[part.name] = true
	}
	c.dropped = dropped
	return c
}

// trial is a draft that has been run.
type trial struct {
	choice
	draft  *draft
	text   string
	result report.Result
}

func (t trial) reproduces() bool {
	return t.result.Verdict == report.Failed && len(t.result.Causes) > 0 && t.draft.isSameCause(t.result.Causes[0])
}

func (t trial) outcome() string {
	switch result := t.result; {
	case t.reproduces():
		return "failed on " + result.Causes[0].Object.String() + ", the same cause"
	case result.Verdict == report.Passed:
		return "passed"
	case len(result.Causes) > 0:
		return fmt.Sprintf("failed for another cause [%s]: %s", result.Causes[0].Rule, redact.Line(result.Causes[0].Headline(), 240))
	}
	return "did not get as far as the cause: " + redact.Line(t.result.Reason, 240)
}

// reproduce gives the first draft that fails for the cause, or else what stood in the way.
func (s *search) reproduce(ctx context.Context) (found trial, obstacle string, err error) {
	for _, next := range []choice{{inPlace: true}, {}, {extras: true}} {
		d := s.write(next)
		if d.obstacle != "" {
			return found, d.obstacle, nil
		}
		if next.inPlace && !d.usesPlatform {
			continue
		}
		found, err = s.try(ctx, next, "with "+d.contents())
		if err != nil || found.reproduces() {
			return found, "", err
		}
	}
	return found, fmt.Sprintf("with %s, a fresh local cluster %s", found.draft.contents(), found.outcome()), nil
}

// shrink tries the extras in halves, since most of those can go, and then the chain's parts one by one, since most must stay.
func (s *search) shrink(ctx context.Context, best trial) (trial, error) {
	var extras []part
	var queue [][]part
	for _, offered := range best.draft.parts {
		if offered.extra {
			extras = append(extras, offered)
		} else {
			queue = append(queue, []part{offered})
		}
	}
	queue = slices.Insert(queue, 0, extras)
	for len(queue) > 0 {
		// A part may have gone already, with the one that held it.
		group := slices.DeleteFunc(slices.Clone(queue[0]), func(p part) bool { return !slices.Contains(best.draft.parts, p) })
		queue = queue[1:]
		if len(group) == 0 {
			continue
		}
		smaller, err := s.try(ctx, best.without(group), "without "+namesOf(group))
		switch half := len(group) / 2; {
		case err != nil:
			return best, err
		case smaller.reproduces():
			best = smaller
		case half > 0:
			queue = slices.Insert(queue, 0, group[:half], group[half:])
		}
	}
	return best, nil
}

// try runs a draft, unless the very same has been run.
func (s *search) try(ctx context.Context, next choice, description string) (trial, error) {
	t := trial{choice: next, draft: s.write(next)}
	var err error
	t.text, err = t.draft.text()
	if err != nil {
		return t, fmt.Errorf("write a scenario: %w", err)
	}
	var known bool
	t.result, known = s.results[t.text]
	if known {
		return t, nil
	}
	number := len(s.results) + 1
	s.Progress(fmt.Sprintf("run %d: %s", number, description))
	t.result, err = s.Run(ctx, t.text)
	if err != nil {
		return t, err
	}
	s.results[t.text] = t.result
	s.Progress(fmt.Sprintf("run %d %s (%.0fs)", number, t.outcome(), t.result.Seconds))
	return t, nil
}
