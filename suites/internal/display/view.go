package display

import (
	"fmt"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/diagnose"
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
	warning         string
}

// Status shows how a wait stands.
func (d *Display) Status(title string, status wait.Status) {
	v := view{title: title, awaited: "the settle period"}
	if cluster := status.Cluster; cluster != nil {
		v.operators = count(len(snapshot.All[*configv1.ClusterOperator](cluster)), status.Goals.Of(converge.Operators))
		v.nodes = count(len(snapshot.All[*corev1.Node](cluster)), status.Goals.Of(converge.Nodes))
	}
	if unmet := status.Goals.In(converge.Unmet); len(unmet) > 0 {
		v.awaited, v.detail = string(unmet[0].Goal), unmet[0].Blockers[0].String()
	}
	if len(status.Causes) > 0 && status.Causes[0].Certainty != diagnose.Suspect {
		cause := status.Causes[0]
		v.warning = fmt.Sprintf("%s cause: %s at %s", cause.Certainty, cause.Rule, cause.Object)
	}
	if status.Outage != nil {
		v.awaited, v.detail = "the API server", status.Outage.Error()
	}
	d.show(v)
}

func count(total int, goal converge.Result) tally {
	return tally{done: max(total-len(goal.Blockers), 0), total: total}
}

func (v view) changes() []string {
	lines := []string{fmt.Sprintf("%s: operators %s, nodes %s, awaiting %s", v.title, v.operators, v.nodes, v.awaited)}
	if v.warning != "" {
		lines = append(lines, v.title+": "+v.warning)
	}
	return lines
}

func (v view) block(elapsed string) []string {
	lines := []string{
		elapsed + " " + v.title,
		"  operators " + v.operators.bar(),
		"  nodes     " + v.nodes.bar(),
		strings.TrimSuffix("  awaiting  "+v.awaited+": "+v.detail, ": "),
	}
	if v.warning != "" {
		lines = append(lines, "  "+v.warning)
	}
	return lines
}
