package probe

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/suites/internal/timeline"
	"github.com/hopcheck/hopcheck/suites/internal/wait"
	"github.com/hopcheck/hopcheck/suites/internal/workload"
)

// agentPatience lets agents that have just started find each other.
const agentPatience = 30 * time.Second

// Cluster is what the probes need of a run's cluster.
type Cluster struct {
	Config   *rest.Config
	Snapshot func() *snapshot.Snapshot
	Timeline timeline.Writer
	Progress func(step string)
	// Context ends the probes, and Running counts their goroutines.
	Context context.Context
	Running *sync.WaitGroup
}

// Sampling says how one backend is sampled.
type Sampling struct {
	// Skipped says why it is not.
	Skipped string `json:"skipped,omitempty"`
	// Excuse says why outages are to be expected.
	Excuse string `json:"excuse,omitempty"`
}

// Set is the probes of one run. What it has started goes on through all the hops.
type Set struct {
	cluster  Cluster
	scenario *scenario.Scenario
	waits    *wait.Announcer
	alerts   *alertReader
	agents   *agentReader

	mutex    sync.Mutex
	sampling map[string]Sampling
}

// New starts nothing.
func New(cluster Cluster, s *scenario.Scenario) *Set {
	return &Set{cluster: cluster, scenario: s, waits: &wait.Announcer{Progress: cluster.Progress}, sampling: map[string]Sampling{}}
}

// Start starts, side by side, the probes that can work and do not run yet. It says how each backend stands, by name.
// soFar begins with the hop, and so in the past only in a resumed run.
func (s *Set) Start(ctx context.Context, workloads workload.Layout, soFar timeline.Window) map[string]Sampling {
	now := s.cluster.Snapshot()
	all := targets{
		config:    s.cluster.Config,
		latest:    s.cluster.Snapshot,
		cluster:   now,
		confirm:   wait.Timings(s.scenario.Timings, now).Confirm,
		workloads: workloads,
	}
	var starting sync.WaitGroup
	if s.alerts == nil && !s.scenario.Invariants.CriticalAlerts.Skip {
		starting.Go(func() { s.startAlerts(ctx, soFar) })
	}
	inCluster, earlier := map[string]target{}, maps.Clone(s.sampling)
	for _, subject := range Subjects(s.scenario.Disruption) {
		found := all.of(subject)
		switch known, tried := earlier[subject.Name]; {
		case tried && known.Skipped == "":
		case found.obstacle != "":
			s.note(subject.Name, Sampling{Skipped: found.obstacle})
		case subject.InCluster:
			inCluster[subject.Name] = found
		default:
			starting.Go(func() { s.startBackend(ctx, subject.Name, found, soFar) })
		}
	}
	if len(inCluster) > 0 {
		s.startAgents(ctx, workloads.Namespace, inCluster, soFar)
	}
	starting.Wait()
	return maps.Clone(s.sampling)
}

func (s *Set) note(name string, sampling Sampling) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.sampling[name] = sampling
}

func (s *Set) noteStart(name string, found target, err error) {
	sampling := Sampling{Excuse: found.excuse}
	if err != nil {
		sampling.Skipped = err.Error()
	}
	s.note(name, sampling)
}

// WasSampled reports whether a backend was sampled in a window.
func WasSampled(name string, window timeline.Window) bool {
	return slices.ContainsFunc(window.Of(timeline.Sampled), func(sampled timeline.Interval) bool {
		return sampled.Object == timeline.Backend(name)
	})
}

// startBackend leaves out one that is down before the hop, since that says nothing about the hop. One that is down
// when the run is resumed has an outage.
func (s *Set) startBackend(ctx context.Context, name string, found target, soFar timeline.Window) {
	resumed := WasSampled(name, soFar)
	if resumed {
		for i, w := range found.ways {
			found.ways[i].patience, found.ways[i].streak = min(w.patience, platformPatience), 1
		}
	}
	backend, err := reach(ctx, found.ways, s.waits)
	if err == nil || (resumed && backend.Client != nil) {
		control := urlBackend(s.scenario.Disruption.ControlURL, false)
		err = startSampling(s.cluster.Context, s.cluster.Timeline, s.cluster.Running, name, backend, control)
	}
	s.noteStart(name, found, err)
}

func (s *Set) startAlerts(ctx context.Context, soFar timeline.Window) {
	s.alerts = newAlertReader(s.cluster, soFar)
	done := s.waits.Announce(sampleLimit, "Prometheus to say which alerts fire")
	_ = s.alerts.read(ctx) // a later read makes up for it, or the hop's last one says why not
	done()
	s.cluster.Running.Go(func() { s.alerts.follow(s.cluster.Context) })
}

// startAgents leaves out a backend that does not work before the hop, as startBackend does.
func (s *Set) startAgents(ctx context.Context, namespace string, wanted map[string]target, soFar timeline.Window) {
	if err := s.followAgents(namespace, soFar); err != nil {
		for name, found := range wanted {
			s.noteStart(name, found, err)
		}
		return
	}
	for name, found := range wanted {
		if WasSampled(name, soFar) {
			s.agents.record(name)
			s.noteStart(name, found, nil)
			delete(wanted, name)
		}
	}
	readErr := s.awaitAgents(ctx, slices.Collect(maps.Keys(wanted)))
	for name, found := range wanted {
		err := s.agents.works(name)
		if err == nil {
			s.agents.record(name)
		} else {
			err = fmt.Errorf("it did not work before the hop: %w", cmp.Or(readErr, err))
		}
		s.noteStart(name, found, err)
	}
}

func (s *Set) followAgents(namespace string, soFar timeline.Window) error {
	if s.agents != nil {
		return nil
	}
	reader, err := newAgentReader(s.cluster, namespace, soFar)
	if err != nil {
		return err
	}
	if len(reader.pods()) == 0 {
		return fmt.Errorf("%s has no pods", reader.daemonSet)
	}
	s.agents = reader
	s.cluster.Running.Go(func() { reader.follow(s.cluster.Context) })
	return nil
}

// awaitAgents waits until these backends work, or for a while. It gives the error of the last read.
func (s *Set) awaitAgents(ctx context.Context, names []string) error {
	defer s.waits.Announce(agentPatience, "the agents to reach each other and DNS")()
	for deadline := time.Now().Add(agentPatience); ; {
		err := s.agents.read(ctx)
		broken := slices.ContainsFunc(names, func(name string) bool { return s.agents.works(name) != nil })
		if !broken || apierrors.IsForbidden(err) || time.Now().After(deadline) || wait.Sleep(ctx, time.Second) != nil {
			return err
		}
	}
}

// Collect brings the timeline up to date with what is read in batches: the alerts, and the agents' logs.
// Its error says why the alerts could not be read.
func (s *Set) Collect(ctx context.Context) error {
	// A read that is under way comes first.
	defer s.waits.Announce(2*sampleLimit, "the hop's last alerts and samples")()
	var reading sync.WaitGroup
	defer reading.Wait()
	if s.agents != nil {
		reading.Go(func() {
			_ = s.agents.read(ctx) // what is missing counts as not sampled
			s.agents.flush()
		})
	}
	if s.alerts == nil {
		return nil
	}
	defer s.alerts.flush()
	return s.alerts.read(ctx)
}
