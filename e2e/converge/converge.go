// Package converge judges whether a cluster has reached a target. Each goal is a pure function
// of a snapshot, and names the objects that hold it up.
package converge

import (
	"fmt"

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/redact"
)

// Goal names one aspect of convergence.
type Goal string

// The goals.
const (
	Version        Goal = "version"
	Operators      Goal = "operators"
	Pools          Goal = "pools"
	Nodes          Goal = "nodes"
	Workloads      Goal = "workloads"
	Jobs           Goal = "jobs"
	Infrastructure Goal = "infrastructure"
	OLM            Goal = "olm"
	Operands       Goal = "operands"
	Hosted         Goal = "hosted"
)

// State is how a goal stands.
type State string

const (
	// Met means that the goal was checked and holds.
	Met State = "met"
	// Unmet means that some object holds the goal up.
	Unmet State = "unmet"
	// NotApplicable means that the cluster does not serve what the goal is about.
	NotApplicable State = "not applicable"
	// Unknown means that what the goal is about could not be read.
	Unknown State = "unknown"
)

type definition struct {
	goal Goal
	// reads lists the kinds that the goal needs. It is about the first.
	reads []string
	check func(*judgement)
}

func definitions() []definition {
	return []definition{
		{Version, []string{"ClusterVersion"}, (*judgement).version},
		{Operators, []string{"ClusterOperator"}, (*judgement).operators},
		{Pools, []string{"MachineConfigPool", "MachineConfig"}, (*judgement).pools},
		{Nodes, []string{"Node"}, (*judgement).nodes},
		{Workloads, []string{"Pod", "Deployment", "DaemonSet", "StatefulSet"}, (*judgement).workloads},
		{Jobs, []string{"Job", "Pod"}, (*judgement).jobs},
		{Infrastructure, []string{"Infrastructure"}, (*judgement).infrastructure},
		{OLM, nil, (*judgement).olm}, // what it reads depends on the cluster
	}
}

// Goals lists every goal, in the order in which an upgrade meets them.
func Goals() []Goal {
	var goals []Goal
	for _, d := range definitions() {
		goals = append(goals, d.goal)
	}
	return append(goals, Operands, Hosted)
}

// judgement is the state of one call of Judge.
type judgement struct {
	cluster  *snapshot.Snapshot
	target   Target
	judged   func(namespace string) bool
	blockers []Blocker
	notes    []string
	// unseen says what the goal needs that a capture is known to lack.
	unseen string
}

func (j *judgement) block(object snapshot.Object, format string, args ...any) {
	j.blockRef(snapshot.RefTo(object), format, args...)
}

func (j *judgement) blockRef(ref snapshot.Ref, format string, args ...any) {
	j.blockers = append(j.blockers, Blocker{Object: ref, Fact: fmt.Sprintf(format, args...)})
}

func (j *judgement) note(format string, args ...any) {
	j.notes = append(j.notes, redact.Line(fmt.Sprintf(format, args...), platform.MessageLimit))
}

// Judge checks every goal.
func Judge(cluster *snapshot.Snapshot, target Target) Results {
	j := &judgement{cluster: cluster, target: target.resolve(cluster), judged: target.Scope(cluster)}
	var results Results
	for _, d := range definitions() {
		if d.goal == Version && release.IsKubernetes(target.Version) {
			d = definition{Version, []string{"Pod", "Node", "DaemonSet"}, (*judgement).staticPods}
		}
		if d.goal == OLM {
			d.reads = olmReads(cluster)
		}
		results = append(results, j.judge(cluster, d))
	}
	return append(results, j.judgeOperands(), j.judgeHosted(target))
}

// judge runs one goal, whose kinds are in source. It is met only if all that it needs was seen.
func (j *judgement) judge(source *snapshot.Snapshot, d definition) Result {
	if err := j.cluster.Stale(); err != nil {
		return Result{Goal: d.goal, State: Unknown, Reason: "the cluster's state is not current: " + err.Error()}
	}
	if len(d.reads) > 0 && source.Coverage(d.reads[0]) == snapshot.NotServed {
		return Result{Goal: d.goal, State: NotApplicable, Reason: "the cluster does not serve " + snapshot.Resource(d.reads[0])}
	}
	j.blockers, j.notes, j.unseen = nil, nil, ""
	d.check(j)
	if d.goal == Version {
		for _, step := range j.target.Steps {
			j.blockRef(step.Object, "%s", redact.Line(step.Fact, platform.MessageLimit))
		}
	}
	if len(j.blockers) > 0 {
		return Result{Goal: d.goal, State: Unmet, Blockers: j.blockers, Notes: j.notes}
	}
	for i, kind := range d.reads {
		switch coverage := source.Coverage(kind); {
		case coverage == snapshot.Forbidden:
			return Result{Goal: d.goal, State: Unknown, Reason: "forbidden to list and watch " + snapshot.Resource(kind)}
		case coverage == snapshot.NotCaptured && i == 0: // captures leave out the kinds that have no objects
			return Result{Goal: d.goal, State: Unknown, Reason: "the capture holds no " + snapshot.Resource(kind)}
		}
	}
	if j.unseen != "" {
		return Result{Goal: d.goal, State: Unknown, Reason: j.unseen}
	}
	return Result{Goal: d.goal, State: Met, Notes: j.notes}
}

// missing blocks on an object that the cluster must have. If it is only a capture that lacks it, the goal is unknown.
func (j *judgement) missing(ref snapshot.Ref) {
	if j.cluster.Coverage(ref.Kind) == snapshot.Complete {
		j.blockRef(ref, "does not exist")
	} else {
		j.unseen = "the capture lacks " + ref.String()
	}
}
