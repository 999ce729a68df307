package runner

import (
	"cmp"
	"fmt"
	"sync/atomic"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/suites/internal/invariant"
	"github.com/hopcheck/hopcheck/suites/internal/inventory"
	"github.com/hopcheck/hopcheck/suites/internal/probe"
	"github.com/hopcheck/hopcheck/suites/internal/timeline"
	"github.com/hopcheck/hopcheck/suites/internal/wait"
	"github.com/hopcheck/hopcheck/suites/internal/workload"
)

// step is the cluster's start, or one hop.
type step struct {
	// number is 0 for the start.
	number int
	hop    scenario.Hop
	record *report.Hop
	stepState

	// published is a copy of Target for the tests that run beside the hop.
	published atomic.Pointer[converge.Target]
	waiter    *wait.Waiter
	status    wait.Status
	forecast  *forecast
	sampling  map[string]probe.Sampling
	// accepted is true once the cluster has begun the hop.
	accepted, converged bool
}

// stepState is the part of a step that outlives a kill.
type stepState struct {
	From   converge.Target `json:"from,omitzero"`
	Target converge.Target `json:"target,omitzero"`
	Marks  workload.Marks  `json:"marks,omitempty"`
	// Inventory is what the platform had before the hop.
	Inventory inventory.Inventory `json:"inventory,omitempty"`
	// Asked is true from before the request is made, Requested once it stands, and Done once the step is judged.
	Asked     bool `json:"asked,omitempty"`
	Requested bool `json:"requested,omitempty"`
	Done      bool `json:"done,omitempty"`
	// Redirect replaces the hop after a retarget or a rollback.
	Redirect *scenario.Hop `json:"redirect,omitempty"`
	// Gate is whether an admin gate blocked the hop, once that has been tried.
	Gate *invariant.Verdict `json:"gate,omitempty"`
	// Underway is true for a start at which something else was upgrading the cluster already.
	Underway bool `json:"underway,omitempty"`
}

func newStep(number int, hop scenario.Hop, record *report.Hop) *step {
	s := &step{number: number, hop: hop, record: record}
	s.setTarget(converge.Target{})
	return s
}

func (s *step) setTarget(target converge.Target) {
	s.Target = target
	s.published.Store(&target)
	if s.waiter != nil {
		s.waiter.Retarget(target)
	}
}

// operator gives the target of the operator that the hop upgrades, if it does.
func (s *step) operator() (converge.OperatorTarget, bool) {
	for _, operator := range s.Target.Operators {
		if operator.Package == s.hop.Operator {
			return operator, true
		}
	}
	return converge.OperatorTarget{}, false
}

// position gives the version and image that the step's target comes to: its operator's, or the cluster's.
func (s *step) position(cluster *snapshot.Snapshot) (version, image string) {
	if operator, found := s.operator(); found {
		return operator.Installation(cluster).Version, ""
	}
	reached := s.Target.Release(cluster)
	return reached.Version, reached.Image
}

func (s *step) interval() timeline.Interval {
	return timeline.Interval{
		Kind:    timeline.Hop,
		Object:  snapshot.Ref{Kind: "Hop", Name: fmt.Sprint(s.number)},
		From:    s.record.Started,
		Message: s.record.From + " → " + s.hop.String(),
	}
}

// title names a step in progress lines and reasons.
func (r *Run) title(s *step) string {
	count := fmt.Sprintf("hop %d/%d", s.number, len(r.scenario.Path))
	switch {
	case s.number == 0:
		return "start"
	case len(s.hop.Unpause) > 0:
		return fmt.Sprintf("%s %s", count, s.hop)
	case s.hop.Operator != "":
		operator, _ := s.operator()
		return fmt.Sprintf("%s %s %s → %s", count, s.hop.Operator, s.record.From, cmp.Or(operator.Version, s.hop.To))
	}
	return fmt.Sprintf("%s %s → %s", count, s.record.From, cmp.Or(s.Target.Version, s.hop.To))
}

// scoped gives a target with the scenario's namespaces.
func (r *Run) scoped(target converge.Target) converge.Target {
	target.Include = r.scenario.Namespaces.Include
	target.Exclude = r.scenario.Namespaces.Exclude
	target.Rules = r.config.Rules
	return target
}

// JudgedEarlier reports whether a step was judged before the run was resumed. Its phases then do nothing.
func (r *Run) JudgedEarlier(number int) bool {
	s := r.steps[number]
	return s.Done && s.status.Cluster == nil
}
