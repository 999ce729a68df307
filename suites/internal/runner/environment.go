package runner

import (
	"context"
	"time"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/suites/internal/driver"
	"github.com/hopcheck/hopcheck/suites/internal/timeline"
	"github.com/hopcheck/hopcheck/suites/internal/wait"
	"github.com/hopcheck/hopcheck/suites/internal/workload"
)

// Environment is all that a run knows of the world outside it. A live cluster gives one, and so does a recording.
// Its methods number the steps of a run: 0 is the start, and the hops count from 1.
type Environment struct {
	Clock   Clock
	Cluster Cluster
	// Source, Drivers, Probes and Tests are used only once the Cluster is connected.
	Source  wait.Source
	Drivers Drivers
	Probes  Probes
	Tests   Tests
}

// Clock gives the time on the machine that runs hopcheck. A snapshot has the cluster's own.
type Clock interface {
	Now() time.Time
}

// Cluster is the cluster that a run upgrades.
type Cluster interface {
	// Connect gets the cluster, and returns once the Source has a current snapshot of it.
	Connect(ctx context.Context, session Session) (Facts, error)
	// Claim keeps other runs off the cluster, and gets ready to change it. It gives notes for the result.
	Claim(ctx context.Context, identity string) ([]string, error)
	// Observe writes all that is seen of the cluster into a timeline, until Release.
	Observe(into timeline.Writer)
	// ReadForPreflight gives the snapshot to judge a hop's preflight on. Blockers have had time to clear by then.
	ReadForPreflight(ctx context.Context, step int, intent diagnose.Intent) (*snapshot.Snapshot, error)
	// EndWait is called when a step's last wait has ended. It gives the API server's version, or "" if that is not known.
	EndWait(ctx context.Context, step int) string
	// ReadChanges saves the cluster's configuration in the run's folder, and gives how it differs from that after the step before.
	// It gives nil for the start. What cannot be read is only a note in the answer.
	ReadChanges(ctx context.Context, dir string, step int) *report.Changes
	// SaveMustGather writes a snapshot into dir, with the logs that the causes point to.
	SaveMustGather(ctx context.Context, dir string, state *snapshot.Snapshot, question diagnose.Question, causes []diagnose.Cause) error
	// Release ends the watches, and removes a cluster that the run made. It gives notes for the result.
	Release() ([]string, error)
}

// Session is what a Cluster needs of the run that connects to it.
type Session struct {
	// Resumed is true if the run has been connected before.
	Resumed   bool
	Workloads *workload.State
	// Progress is told of each slow step, and of each change to the cluster.
	Progress func(step string)
}

// Facts are what a provider knows of a cluster, and snapshots do not show.
type Facts struct {
	// Kubeadm is true for plain Kubernetes that the run can upgrade.
	Kubeadm bool `json:"kubeadm,omitempty"`
	// ROSA names a cluster that ROSA upgrades.
	ROSA *snapshot.Ref `json:"rosa,omitempty"`
	// Hosted is set for a cluster that is upgraded through its management cluster.
	Hosted *converge.HostedTarget `json:"hosted,omitempty"`
	Notes  []string               `json:"notes,omitempty"`
	// Unmet says what the cluster lacks of the scenario's requirements.
	Unmet string `json:"unmet,omitempty"`
	// Outlives is true if the cluster is still there after the run. That of a recording is not.
	Outlives bool `json:"-"`
}

// InstallError is Connect's error for a cluster that is only half made, and could still be read.
type InstallError struct {
	Reason   string             `json:"reason"`
	Question diagnose.Question  `json:"question"`
	Cluster  *snapshot.Snapshot `json:"-"`
}

func (e *InstallError) Error() string { return e.Reason }

// Drivers change the cluster.
type Drivers interface {
	// For gives the driver of a step. That of the start installs the scenario's operators.
	For(step int) driver.Driver
	// MakePools makes the scenario's MachineConfigPools.
	MakePools(ctx context.Context) error
}
