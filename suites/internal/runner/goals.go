package runner

import (
	"errors"
	"slices"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// recordGoals turns the goals into checks, as they stood when a step's wait ended with this error.
func (r *Run) recordGoals(s *step, err error) {
	failure, diagnosed := errors.AsType[*Failure](err)
	if err != nil && !diagnosed {
		r.failUnknownGoals(s, err)
		return
	}
	for _, goal := range converge.Goals() {
		name, result := goalName(s, goal), s.status.Goals.Of(goal)
		if name == poolsName {
			result = r.poolsResult(s.status.Goals)
		}
		switch {
		case s.Underway:
			r.setCheck(s, name, report.CheckSkipped, "the upgrade had begun before the run")
		case result.State == converge.NotApplicable:
			r.setCheck(s, name, report.CheckSkipped, result.Reason)
		case err == nil:
			r.setCheck(s, name, report.CheckPassed, "")
		case result.State == converge.Met:
			r.setCheck(s, name, report.CheckSkipped, "the goal held when the wait ended, but the cluster never settled")
		default:
			r.setCheck(s, name, report.CheckFailed, failureText(err)+"\n\n"+result.String())
		}
	}
	if s.number > 0 {
		r.findCheck(r.checkName(s, goalName(s, converge.Version))).Seconds = s.record.Seconds
	}
	if s.number > 0 && s.hop.OfCluster() {
		r.recordOperators(s, failure)
	}
}

// poolsResult stands for Sippy's last phase. On a hosted cluster it is the NodePools, or ROSA's machine pools, that update the nodes.
func (r *Run) poolsResult(goals converge.Results) converge.Result {
	var source converge.Result
	var kind string
	switch {
	case r.facts.Hosted != nil:
		source, kind = goals.Of(converge.Hosted), "NodePool"
	case r.facts.ROSA != nil && !r.config.Observe:
		source, kind = goals.Of(converge.Version), platform.ROSAMachinePool
	default:
		return goals.Of(converge.Pools)
	}
	source.Blockers = slices.DeleteFunc(slices.Clone(source.Blockers), func(blocker converge.Blocker) bool {
		return blocker.Object.Kind != kind
	})
	if source.State == converge.Unmet && len(source.Blockers) == 0 {
		return converge.Result{Goal: converge.Pools, State: converge.NotApplicable, Reason: "the control plane did not finish"}
	}
	return source
}

// failUnknownGoals reports an error that is not the cluster's fault. It fails the checks of the goals that could not be read,
// or else that of the first goal.
func (r *Run) failUnknownGoals(s *step, err error) {
	unknown := s.status.Goals.In(converge.Unknown)
	if len(unknown) == 0 {
		unknown = converge.Results{{Goal: converge.Goals()[0]}}
	}
	for _, result := range unknown {
		r.setCheck(s, goalName(s, result.Goal), report.CheckFailed, failureText(err))
	}
}

// recordOperators gives each ClusterOperator the case by which Sippy follows it. Failure is nil for a hop that converged.
func (r *Run) recordOperators(s *step, failure *Failure) {
	blockers := s.status.Goals.Of(converge.Operators).Blockers
	for _, operator := range snapshot.All[*configv1.ClusterOperator](s.status.Cluster) {
		name, ref := operatorPrefix+operator.Name, snapshot.RefTo(operator)
		i := slices.IndexFunc(blockers, func(blocker converge.Blocker) bool { return blocker.Object == ref })
		switch {
		case i < 0:
			r.setCheck(s, name, report.CheckPassed, "")
		case slices.ContainsFunc(failure.Causes, func(cause diagnose.Cause) bool { return involves(cause, ref) }):
			r.setCheck(s, name, report.CheckFailed, failureText(failure)+"\n\n"+blockers[i].String())
		default:
			// An operator whose turn never came has not failed.
			r.setCheck(s, name, report.CheckSkipped, blockers[i].String())
		}
	}
}

func involves(cause diagnose.Cause, ref snapshot.Ref) bool {
	inChain := slices.ContainsFunc(cause.Chain, func(link diagnose.Link) bool { return link.Object == ref })
	return inChain || slices.Contains(cause.Symptoms, ref)
}
