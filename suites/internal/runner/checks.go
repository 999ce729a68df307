package runner

import (
	"fmt"
	"slices"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/internal/junitname"
	"github.com/hopcheck/hopcheck/internal/redact"
)

// Sippy knows the phases of an upgrade by the first three names.
const (
	acknowledgedName = junitname.Acknowledged
	completedName    = junitname.Completed
	poolsName        = junitname.Pools
	// operatorPrefix begins the name by which Sippy follows a ClusterOperator.
	operatorPrefix = junitname.OperatorPrefix

	// Prefix begins the names of hopcheck's own checks.
	Prefix        = junitname.Prefix
	providedName  = Prefix + "Cluster is reachable and runs the starting version"
	preflightName = Prefix + "Preflight finds no blocker"
	aimedName     = Prefix + "Operator is aimed at its next version"
	unpausedName  = Prefix + "Pools are unpaused"
	// FinishedName is the check that fails when the run stops early, or does not pass and has no other failed check.
	FinishedName = junitname.Finished
)

// The messages of the checks that were not made.
const (
	notRun     = "not run"
	notReached = "not reached: the run ended earlier"
)

// Cases gives the checks of a step, in order, by the names that they have in the first hop.
func (r *Run) Cases(number int) []TestCase {
	s := r.steps[number]
	var cases []TestCase
	add := func(name, label string) { cases = append(cases, TestCase{Name: name, Labels: []string{label}}) }
	if s.number > 0 && s.hop.OfCluster() {
		add(preflightName, "preflight")
	}
	add(requestName(s), "request")
	for _, goal := range converge.Goals() {
		add(goalName(s, goal), string(goal))
	}
	if s.number == 0 {
		return cases
	}
	for _, c := range r.hopChecks(s) {
		add(c.title, c.label)
	}
	for _, test := range r.config.Tests {
		if test.IsFor(s.number) {
			cases = append(cases, test)
		}
	}
	return cases
}

func requestName(s *step) string {
	switch {
	case s.number == 0:
		return providedName
	case s.hop.Operator != "":
		return aimedName
	case len(s.hop.Unpause) > 0:
		return unpausedName
	}
	return acknowledgedName
}

func goalName(s *step, goal converge.Goal) string {
	switch {
	case s.number == 0:
		return fmt.Sprintf(Prefix+"Goal %s is met before the upgrade", goal)
	case s.hop.Operator != "":
		return fmt.Sprintf(Prefix+"Goal %s is met after the operator's upgrade", goal)
	case goal == converge.Version:
		return completedName
	case goal == converge.Pools:
		return poolsName
	}
	return fmt.Sprintf(Prefix+"Goal %s is met after the upgrade", goal)
}

// checkName adds the hop and the scenario to a title, since Sippy takes a name that both passed and failed for a flake.
func (r *Run) checkName(s *step, title string) string {
	if s.number > 1 {
		title += fmt.Sprintf(" [hop %d]", s.number)
	}
	if len(r.config.Batch) > 1 {
		title += fmt.Sprintf(" [Scenario:%s]", r.scenario.Name)
	}
	return title
}

// listChecks makes the reports show every check, even those that never run.
func (r *Run) listChecks() {
	for _, s := range r.steps {
		for _, c := range r.Cases(s.number) {
			r.findCheck(r.checkName(s, c.Name))
		}
	}
}

// findCheck adds the check, as not run, if the result does not have it yet.
func (r *Run) findCheck(name string) *report.Check {
	i := slices.IndexFunc(r.result.Checks, func(known report.Check) bool { return known.Name == name })
	if i < 0 {
		i = len(r.result.Checks)
		r.result.Checks = append(r.result.Checks, report.Check{Name: name, Status: report.CheckSkipped, Message: notRun})
	}
	return &r.result.Checks[i]
}

// setCheck never hides a failure or a flake behind a later outcome of the same name.
func (r *Run) setCheck(s *step, title string, status report.Status, message string) {
	check := r.findCheck(r.checkName(s, title))
	message = redact.Text(message)
	tripped := status == report.CheckFailed || status == report.CheckFlaked
	switch {
	case check.Status != report.CheckFailed && check.Status != report.CheckFlaked:
		check.Status, check.Message = status, message
	case tripped:
		check.Message += "\n" + message
		if status == report.CheckFailed {
			check.Status = status
		}
	}
}

// concludeCheck sets the check that stands for a phase from that phase's error, and gives the error.
func (r *Run) concludeCheck(s *step, title string, err error) error {
	if err != nil {
		r.setCheck(s, title, report.CheckFailed, failureText(err))
	} else {
		r.setCheck(s, title, report.CheckPassed, "")
	}
	return err
}

// Check gives one of a step's Cases as it stands. It is skipped until it has been made.
func (r *Run) Check(number int, title string) report.Check {
	check := *r.findCheck(r.checkName(r.steps[number], title))
	if check.Message == notRun {
		check.Message = notReached
	}
	return check
}

// LeaveOut takes back a check that a filter has left out, which makes the result partial. A failure always stands.
func (r *Run) LeaveOut(number int, title string) {
	check := r.findCheck(r.checkName(r.steps[number], title))
	if check.Status != report.CheckFailed && !r.JudgedEarlier(number) {
		check.Status, check.Message = report.CheckSkipped, notRun
	}
}
