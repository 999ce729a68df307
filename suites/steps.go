package suites

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/version"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/e2e/upgrade"
	"github.com/hopcheck/hopcheck/e2e/wait"
)

// open gets the cluster, or has it accept a hop, after any earlier step that is still to do.
func (r *run) open(ctx context.Context, s *step) {
	if s.number > 0 {
		r.converge(ctx, r.steps[s.number-1])
	}
	if s.opened || r.err != nil {
		return
	}
	s.record.Started = time.Now().UTC().Truncate(time.Millisecond)
	begin := r.request
	if s.number == 0 {
		begin = r.connect
	}
	if err := begin(ctx, s); err != nil {
		r.abort(ctx, err)
	}
	s.opened = r.err == nil
}

// abort ends the run without an answer.
func (r *run) abort(ctx context.Context, err error) {
	if ctx.Err() != nil {
		err = errInterrupted
	}
	r.stop(report.Error, err)
}

func (r *run) request(ctx context.Context, s *step) (err error) {
	previous := r.steps[s.number-1]
	before := previous.status.Cluster
	from := previous.target.KeepingNodes(before)
	reached := from.Release(before)
	from.Version, from.Image, from.Operators = reached.Version, reached.Image, slices.Clone(from.Operators)
	for i := range from.Operators {
		from.Operators[i].Version = "" // an operator with automatic approval may move on during any hop
	}
	s.driver, s.target = r.clusterDriver, from
	if s.hop.Operator != "" {
		s.driver = r.operatorDriver
	}
	s.record.From, _ = s.position(before)
	s.target, err = s.driver.Request(ctx, s.hop, from, wait.Timings(r.scenario.Timings, before).Accept)
	s.requested = !reflect.DeepEqual(s.target, from)
	if _, notOffered := errors.AsType[upgrade.NotOffered](err); notOffered && ctx.Err() == nil {
		wanted, _ := s.hop.Release() // the driver has parsed it
		s.record.Ending, s.record.Seconds = wait.Refused, since(s.record.Started)
		question := diagnose.Question{Target: r.scoped(converge.Target{Version: wanted.Version.String()})}
		if rosa := r.cluster.ROSA; rosa != nil {
			question.Target = r.scoped(converge.Target{Steps: []converge.Step{{Object: rosa.Ref(), Fact: err.Error(), Failed: true}}})
		}
		r.fail(r.live.Snapshot(), question, err)
		return nil
	} else if err != nil {
		return err
	}
	s.referee = wait.NewReferee(s.target, r.scenario.Timings)
	s.noteSteps()
	r.follow(ctx, s, func(cluster *snapshot.Snapshot) bool { return s.driver.Accepted(cluster, s.target) })
	return nil
}

func (s *step) noteSteps() {
	if stepper, ok := s.driver.(upgrade.Stepper); ok {
		s.target.Steps = stepper.Steps()
		s.referee.Retarget(s.target)
	}
}

func (s *step) operatorVersion() string {
	if i := slices.IndexFunc(s.target.Operators, func(o converge.OperatorTarget) bool { return o.Package == s.hop.Operator }); i >= 0 {
		return s.target.Operators[i].Version
	}
	return s.hop.To
}

// position gives the version and image that the step's target comes to: its operator's, or the cluster's.
func (s *step) position(cluster *snapshot.Snapshot) (version, image string) {
	for _, operator := range s.target.Operators {
		if operator.Package == s.hop.Operator {
			return operator.Installation(cluster).Version, ""
		}
	}
	reached := s.target.Release(cluster)
	return reached.Version, reached.Image
}

func (r *run) scoped(target converge.Target) converge.Target {
	target.Include, target.Exclude = r.scenario.Namespaces.Include, r.scenario.Namespaces.Exclude
	return target
}

// converge waits for every goal of a step at once, since they must hold together.
func (r *run) converge(ctx context.Context, s *step) {
	if r.open(ctx, s); s.converged || r.err != nil {
		return
	}
	if r.follow(ctx, s, func(*snapshot.Snapshot) bool { return false }); r.err != nil {
		return
	}
	s.converged = true
	r.display.Step(fmt.Sprintf("%s: converged at %s, on Kubernetes %s", r.title(s), s.record.Version, s.record.Kubernetes))
	if s.hop.Operator == "" {
		r.noteSubstitute(s)
	}
}

func (r *run) title(s *step) string {
	if s.number == 0 {
		return "start"
	}
	if s.hop.Operator != "" {
		return fmt.Sprintf("hop %d/%d %s %s → %s", s.number, len(r.steps)-1, s.hop.Operator, s.record.From, s.operatorVersion())
	}
	return fmt.Sprintf("hop %d/%d %s → %s", s.number, len(r.steps)-1, s.record.From, cmp.Or(s.target.Version, s.hop.To))
}

// follow watches a step's wait until enough says so or the wait ends, and records an ending.
func (r *run) follow(ctx context.Context, s *step, enough func(*snapshot.Snapshot) bool) {
	var err, steerErr error
	s.status, err = s.referee.Follow(ctx, r.live, func(status wait.Status) bool {
		r.display.Status(r.title(s), status)
		if status.Outage != nil || status.Ending != "" {
			return false
		}
		steerErr = s.driver.Steer(ctx, status.Cluster, s.target)
		s.noteSteps()
		return steerErr != nil || enough(status.Cluster)
	})
	err = cmp.Or(err, steerErr)
	s.record.Seconds, s.record.Goals, s.record.Ending = since(s.record.Started), s.status.Goals, s.status.Ending
	switch ending := s.status.Ending; {
	case err != nil:
		r.abort(ctx, err)
	case ending == wait.Blind:
		r.stop(report.Error, errors.New(s.status.Reason))
	case ending != "":
		s.record.Version, s.record.Image = s.position(s.status.Cluster)
		s.record.Kubernetes = r.kubernetesVersion(ctx)
		if ending != wait.Reached {
			r.fail(s.status.Cluster, s.referee.Question(), fmt.Errorf("%s: %s", r.title(s), s.status.Reason))
		}
	}
}

// kubernetesVersion gives "" if the API server does not answer just now.
func (r *run) kubernetesVersion(ctx context.Context) string {
	var info version.Info
	data, err := r.client.Discovery().RESTClient().Get().AbsPath("/version").Timeout(evidenceLimit).DoRaw(ctx)
	if err != nil || json.Unmarshal(data, &info) != nil {
		return ""
	}
	return info.GitVersion
}

func (r *run) noteSubstitute(s *step) {
	openshift, _ := release.Parse(s.record.Version) // no version ships no known Kubernetes
	shipped, known := openshift.Minor().Kubernetes()
	if running, err := release.Parse(s.record.Kubernetes); known && err == nil && running.Minor() != shipped && s.status.Cluster.Simulated() {
		r.note("OpenShift %s ships Kubernetes %s, but %s ran in its place", openshift.Minor(), shipped, running)
	}
}
