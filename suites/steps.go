package suites

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/version"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/internal/wait"
)

// open gets the cluster, or has it accept a hop, after any earlier step that is still to do.
func (r *run) open(ctx context.Context, s *step) {
	if s.number > 0 {
		r.converge(ctx, r.steps[s.number-1])
	}
	if s.opened || r.ended() {
		return
	}
	if s.record.Started.IsZero() {
		s.record.Started = now()
	}
	begin := r.request
	if s.number == 0 {
		begin = r.connect
	}
	if err := begin(ctx, s); err != nil {
		r.abort(ctx, err)
	}
	s.opened = !r.ended()
}

// abort ends the run without an answer.
func (r *run) abort(ctx context.Context, err error) {
	if ctx.Err() != nil {
		err = errInterrupted
	}
	r.stop(report.Error, err)
}

func (r *run) scoped(target converge.Target) converge.Target {
	target.Include, target.Exclude = r.scenario.Namespaces.Include, r.scenario.Namespaces.Exclude
	return target
}

// converge waits for every goal of a step at once, since they must hold together.
func (r *run) converge(ctx context.Context, s *step) {
	if r.open(ctx, s); s.converged || r.ended() {
		return
	}
	for _, stage := range []func(context.Context, *step) error{r.midway, r.work, r.close} {
		if err := stage(ctx, s); err != nil {
			r.abort(ctx, err)
		}
		if r.ended() {
			return
		}
	}
	s.converged = true
}

// work lets the cluster settle with its workloads, which it gets as soon as its goals are first met.
func (r *run) work(ctx context.Context, s *step) error {
	if s.Underway {
		return nil
	}
	if r.follow(ctx, s, func(status wait.Status) bool { return status.Goals.Converged() }); r.ended() {
		return nil
	}
	if err := r.exercise(ctx, s); err != nil {
		return err
	}
	if r.follow(ctx, s, func(wait.Status) bool { return false }); r.ended() {
		if causes := r.result.Causes; s.number == 0 && len(causes) > 0 && causes[0].Object.Namespace == r.workloads.Namespace {
			r.result.Verdict = report.Error // that says nothing about an upgrade
			r.result.Reason = "the workloads could not start; set --workload-image or workloads.storageClass, or use --skip-workloads"
		}
		return nil
	}
	r.display.Step(fmt.Sprintf("%s: converged at %s, on Kubernetes %s", r.title(s), s.record.Version, s.record.Kubernetes))
	if s.hop.OfCluster() {
		r.noteSubstitute(s)
	}
	return nil
}

// close judges a converged hop as a whole, and gets ready to judge the next.
func (r *run) close(ctx context.Context, s *step) (err error) {
	if s.number > 0 {
		err = r.judgeJourney(ctx, s)
		r.recorder.End(r.hopInterval(s), time.Now())
	}
	if err == nil && r.workloads.Replicas > 0 && r.workloads.Originals == nil {
		err = r.workloads.Remember(ctx, s.status.Cluster, s.number)
	}
	if err == nil && s.number < len(r.scenario.Path) {
		r.sample(ctx)
	}
	return err
}

func (r *run) title(s *step) string {
	if s.number == 0 {
		return "start"
	}
	if len(s.hop.Unpause) > 0 {
		return fmt.Sprintf("hop %d/%d %s", s.number, len(r.steps)-1, s.hop)
	}
	if s.hop.Operator != "" {
		return fmt.Sprintf("hop %d/%d %s %s → %s", s.number, len(r.steps)-1, s.hop.Operator, s.record.From, s.operatorVersion())
	}
	return fmt.Sprintf("hop %d/%d %s → %s", s.number, len(r.steps)-1, s.record.From, cmp.Or(s.Target.Version, s.hop.To))
}

// follow watches a step's wait until enough says so or the wait ends, and records an ending.
func (r *run) follow(ctx context.Context, s *step, enough func(wait.Status) bool) {
	var err, steerErr error
	var hijacked bool
	s.status, err = s.referee.Follow(ctx, r.live, func(status wait.Status) bool {
		r.display.Status(r.title(s), status)
		if status.Outage != nil || status.Ending != "" {
			return false
		}
		if hijacked = r.hijacked(s, status.Cluster); hijacked {
			return true
		}
		steerErr = s.driver.Steer(ctx, status.Cluster, s.Target)
		s.noteSteps()
		return steerErr != nil || enough(status)
	})
	if err = cmp.Or(err, steerErr); hijacked {
		s.status.Ending, s.status.Reason = report.Proven, "someone else changed the target"
	}
	s.record.Seconds, s.record.Goals, s.record.Ending = since(s.record.Started), s.status.Goals, s.status.Ending
	switch ending := s.status.Ending; {
	case err != nil:
		r.abort(ctx, err)
	case ending == report.Blind:
		r.stop(report.Error, errors.New(s.status.Reason))
	case ending != "":
		s.record.Version, s.record.Image = s.position(s.status.Cluster)
		s.record.Kubernetes = r.kubernetesVersion(ctx)
		if ending != report.Reached {
			r.fail(s.status.Cluster, s.referee.Question(), fmt.Errorf("%s: %s", r.title(s), s.status.Reason))
		}
	}
	if hijacked {
		s.journey[targetKeptName] = report.Check{Status: report.CheckFailed, Message: r.failureText()}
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
