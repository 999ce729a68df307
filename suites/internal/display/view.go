package display

import (
	"fmt"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/suites/internal/wait"
)

type tally struct{ done, total int }

func (t tally) String() string { return fmt.Sprintf("%d/%d", t.done, t.total) }

func (t tally) bar() string {
	const width = 24
	filled := width * t.done / max(t.total, 1)
	return strings.Repeat("█", filled) + strings.Repeat("░", width-filled) + " " + t.String()
}

// view is what is shown of a wait.
type view struct {
	title            string
	operators, nodes tally
	// awaited names a goal or an object, and detail says more about it.
	awaited, detail string
	limit           wait.Limit
	warning         string
}

// Status shows how a wait stands.
func (d *Display) Status(title string, status wait.Status) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	v := view{title: title, awaited: "the settle period", limit: status.Limit, warning: warningOf(status)}
	if cluster := status.Cluster; cluster != nil {
		operators := len(snapshot.All[*configv1.ClusterOperator](cluster))
		v.operators = tally{done: max(operators-len(status.Goals.Of(converge.Operators).Blockers), 0), total: operators}
		v.nodes = d.nodes.count(title, status)
	}
	if unmet := status.Goals.In(converge.Unmet); len(unmet) > 0 {
		v.awaited, v.detail = string(unmet[0].Goal), unmet[0].Blockers[0].String()
	}
	if status.Outage != nil {
		v.awaited, v.detail = "the API server", status.Outage.Error()
	}
	d.show(v)
}

// warningOf names the cause that is likely to end the wait. An overdue one counts only once the upgrade has
// stood still for half of its limit, since a healthy upgrade on slow machines is often late somewhere.
func warningOf(status wait.Status) string {
	if len(status.Causes) == 0 {
		return ""
	}
	cause, limit := status.Causes[0], status.Limit
	standsStill := (limit.Ending == report.Stalled || limit.Ending == report.Refused) && limit.Used >= limit.Allowed/2
	switch {
	case cause.Certainty == diagnose.Proven:
		return fmt.Sprintf("proven cause: %s at %s", cause.Rule, cause.Object)
	case cause.Certainty == diagnose.Overdue && standsStill:
		return fmt.Sprintf("no recent progress; likely cause: %s at %s", cause.Rule, cause.Object)
	}
	return ""
}

// limitText says how long the wait may go on as it is.
func (v view) limitText() string {
	switch v.limit.Ending {
	case report.Reached:
		return fmt.Sprintf("%s with every goal met", v.limit.Allowed)
	case report.Stalled:
		return fmt.Sprintf("up to %s without progress", v.limit.Allowed)
	case report.Refused:
		return fmt.Sprintf("up to %s while the release is refused", v.limit.Allowed)
	case report.Proven:
		return fmt.Sprintf("up to %s while the cause lasts", v.limit.Allowed)
	default:
		return fmt.Sprintf("up to %s", v.limit.Allowed)
	}
}

func (v view) clock() string {
	return fmt.Sprintf("%s; %s so far", v.limitText(), v.limit.Used.Truncate(time.Second))
}

func (v view) awaitedInDetail() string { return strings.TrimSuffix(v.awaited+": "+v.detail, ": ") }

func (v view) state() string {
	return fmt.Sprintf("%s: operators %s, nodes %s, awaiting %s", v.title, v.operators, v.nodes, v.awaited)
}

func (v view) changes() []string {
	lines := []string{fmt.Sprintf("%s (%s)", v.state(), v.limitText())}
	if v.warning != "" {
		lines = append(lines, v.title+": "+v.warning)
	}
	return lines
}

// reminder puts the detail last, where a line that is too long is cut.
func (v view) reminder() string {
	return fmt.Sprintf("%s: still waiting (%s) for %s", v.title, v.clock(), v.awaitedInDetail())
}

func (v view) block(elapsed string) []string {
	lines := []string{
		elapsed + " " + v.title,
		"  operators " + v.operators.bar(),
		"  nodes     " + v.nodes.bar(),
		"  awaiting  " + v.awaitedInDetail(),
		"  limit     " + v.clock(),
	}
	if v.warning != "" {
		lines = append(lines, "  "+v.warning)
	}
	return lines
}
