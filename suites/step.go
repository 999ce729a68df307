package suites

import (
	"slices"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/monitor"
	"github.com/hopcheck/hopcheck/internal/upgrade"
	"github.com/hopcheck/hopcheck/internal/wait"
	"github.com/hopcheck/hopcheck/internal/workload"
)

// step is the cluster's start, or one hop.
type step struct {
	// number is 0 for the start.
	number int
	hop    scenario.Hop
	record *report.Hop
	stepState

	driver  upgrade.Driver
	referee *wait.Referee
	status  wait.Status
	// opened is true once the cluster is there, or has accepted the hop.
	opened, converged bool
	// replayed is true for a step that was judged before the run was resumed.
	replayed bool
	forecast *forecast
	// journey holds the checks on the hop as a whole, by title, once they are judged.
	journey map[string]report.Check
}

// stepState is the part of a step that outlives a kill.
type stepState struct {
	From   converge.Target `json:"from,omitzero"`
	Target converge.Target `json:"target,omitzero"`
	Marks  workload.Marks  `json:"marks,omitempty"`
	// Asked is true from before the request is made, Requested once it stands, and Done once the step is judged.
	Asked     bool `json:"asked,omitempty"`
	Requested bool `json:"requested,omitempty"`
	Done      bool `json:"done,omitempty"`
	// Redirect replaces the hop after a retarget or a rollback.
	Redirect *scenario.Hop    `json:"redirect,omitempty"`
	Reboot   *reboot          `json:"reboot,omitempty"`
	Gate     *monitor.Verdict `json:"gate,omitempty"`
	// Underway is true for a start at which something else was upgrading the cluster already.
	Underway bool `json:"underway,omitempty"`
}

func (s *step) noteSteps() {
	if stepper, ok := s.driver.(upgrade.Stepper); ok {
		s.Target.Steps = stepper.Steps()
		s.referee.Retarget(s.Target)
	}
}

func (s *step) operatorVersion() string {
	if i := slices.IndexFunc(s.Target.Operators, func(o converge.OperatorTarget) bool { return o.Package == s.hop.Operator }); i >= 0 {
		return s.Target.Operators[i].Version
	}
	return s.hop.To
}

// position gives the version and image that the step's target comes to: its operator's, or the cluster's.
func (s *step) position(cluster *snapshot.Snapshot) (version, image string) {
	for _, operator := range s.Target.Operators {
		if operator.Package == s.hop.Operator {
			return operator.Installation(cluster).Version, ""
		}
	}
	reached := s.Target.Release(cluster)
	return reached.Version, reached.Image
}
