package runner

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/atomicfile"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/runfolder"
	"github.com/hopcheck/hopcheck/internal/usage"
	"github.com/hopcheck/hopcheck/suites/internal/claim"
	"github.com/hopcheck/hopcheck/suites/internal/driver/olm"
	"github.com/hopcheck/hopcheck/suites/internal/driver/openshift"
	"github.com/hopcheck/hopcheck/suites/internal/reports"
	"github.com/hopcheck/hopcheck/suites/internal/timeline"
	"github.com/hopcheck/hopcheck/suites/internal/workload"
)

// Announce writes a result that says "not begun", so that none of an earlier run is taken for this one's.
func (r *Run) Announce() error {
	dir := r.config.Dir
	result := r.unfinished("the run has not begun")
	return errors.Join(
		reports.Clear(dir, runfolder.MustGather, runfolder.Logs, runfolder.Timeline, runfolder.Recording,
			runfolder.TestMemory, runfolder.Attempts, runfolder.Configurations),
		reports.WriteResult(&result, dir, r.config.JUnitSuite),
	)
}

// Provision gets the cluster, checks that it is what the scenario starts from, and begins to watch it.
func (r *Run) Provision(ctx context.Context) error {
	r.result.Started = r.now()
	// A replay never waits.
	if !r.config.Replayed {
		r.stopReminders = r.display.Remind()
	}
	start := r.steps[0]
	start.record.Started = r.now()
	err := r.openFolder()
	if err == nil {
		err = context.Cause(ctx)
	}
	if err == nil {
		err = r.connect(ctx, start)
	}
	return r.conclude(start, providedName, orInterrupted(ctx, err))
}

// openFolder writes reports that say "unfinished". That finds an unwritable folder before the cluster
// is touched, and keeps a killed run from leaving an earlier run's pass behind.
func (r *Run) openFolder() (err error) {
	dir := r.config.Dir
	if err := atomicfile.Write(dir, nil); err != nil {
		return err
	}
	if r.config.Refusal != nil {
		err = r.config.Refusal()
	}
	unlock, busy := claim.Folder(dir)
	if busy != nil {
		return busy
	}
	// A run that may not be resumed keeps its own reports.
	if err != nil && r.config.Resume {
		unlock()
		return err
	}
	r.unlock = unlock
	if err != nil {
		return err
	}
	return r.openTimeline()
}

func (r *Run) openTimeline() (err error) {
	dir := r.config.Dir
	var journal timeline.Journal
	outdated := []string{runfolder.MustGather, runfolder.Logs, runfolder.Recording, runfolder.TestMemory, runfolder.Configurations}
	if r.config.Resume {
		var saved checkpoint
		saved, journal, err = readResumable(dir, r.scenario)
		if err != nil {
			return err
		}
		r.restore(saved)
		outdated = []string{runfolder.MustGather}
	}
	if err := reports.Clear(dir, outdated...); err != nil {
		return err
	}
	scope := r.scoped(converge.Target{})
	scope.Include = append([]string{workload.NamespacePattern}, scope.Include...)
	r.timeline, err = timeline.Record(filepath.Join(dir, runfolder.Timeline), journal, r.env.Clock.Now, scope.Scope)
	if err != nil {
		return err
	}
	return r.checkpoint()
}

func (r *Run) connect(ctx context.Context, start *step) (err error) {
	session := Session{Resumed: r.config.Resume, Workloads: &r.state.Workloads, Progress: r.display.Step}
	r.facts, err = r.env.Cluster.Connect(ctx, session)
	r.note(r.facts.Notes...)
	if install, halfMade := errors.AsType[*InstallError](err); halfMade {
		return r.diagnoseInstall(install)
	}
	if err != nil {
		return err
	}
	cluster := r.env.Source.Snapshot()
	running, err := r.runningRelease(cluster)
	if err != nil {
		return err
	}
	r.result.Evidence = evidenceOf(cluster)
	if err := r.recognize(cluster); err != nil {
		return err
	}
	if !start.Done {
		if err := r.aimAtStart(start, cluster, running); err != nil {
			return err
		}
	}
	notes, err := r.env.Cluster.Claim(ctx, r.state.Run)
	r.note(notes...)
	if err != nil {
		return err
	}
	r.claimed = true
	r.env.Cluster.Observe(r.timeline)
	return nil
}

// diagnoseInstall fails the run if the half-made cluster shows a cause. Without one there is no answer.
func (r *Run) diagnoseInstall(install *InstallError) error {
	failure := diagnosed(install.Cluster, install.Question, install.Reason)
	if len(failure.Causes) == 0 || install.Cluster.Version() == nil {
		return install
	}
	r.result.Evidence = evidenceOf(install.Cluster)
	return failure
}

func evidenceOf(cluster *snapshot.Snapshot) report.Evidence {
	switch {
	case cluster.Simulated():
		return report.Simulated
	case cluster.Version() == nil:
		return report.Kubernetes
	}
	return report.OpenShift
}

// recognize keeps a resumed run off another cluster than its own.
func (r *Run) recognize(cluster *snapshot.Snapshot) error {
	system := cluster.Find(snapshot.Ref{Kind: "Namespace", Name: metav1.NamespaceSystem})
	switch {
	case system == nil:
	case r.state.Cluster == "":
		r.state.Cluster = string(system.GetUID())
	case r.state.Cluster != string(system.GetUID()):
		return usage.Errorf("the run was on another cluster; resume it with that cluster's kubeconfig")
	}
	return nil
}

// aimAtStart sets what the cluster must converge to before the first hop.
func (r *Run) aimAtStart(start *step, cluster *snapshot.Snapshot, running configv1.Release) error {
	if r.facts.Unmet != "" {
		return Unfit(r.scenario, r.facts.Unmet)
	}
	if cv := cluster.Version(); cv != nil {
		r.state.Channel = cv.Spec.Channel
	}
	if forbidden := cluster.Forbidden(); len(forbidden) > 0 {
		r.notef("forbidden to read: %s", strings.Join(forbidden, ", "))
	}
	r.note(shapeNotes(r.scenario.Cluster, cluster)...)
	last, leaving := converge.Underway(cluster)
	joining := leaving && (r.config.Observe || r.headsForFirstHop(cluster))
	if joining {
		running = last
	}
	operators, err := olm.Targets(cluster, r.scenario)
	if err != nil {
		return err
	}
	target := r.scoped(converge.Target{Version: running.Version, Image: running.Image, Hosted: r.facts.Hosted, Operators: operators})
	if !r.config.Observe {
		if err := openshift.CheckPauses(cluster, r.scenario.Path); err != nil {
			return err
		}
		// Pools that the first hop pauses may be paused, and behind, already. The hop itself reports a name that is wrong.
		target.Paused, _ = openshift.PoolsToPause(cluster, r.scenario.Path[0], nil)
	}
	start.setTarget(target)
	if joining {
		r.join(start, cluster)
	}
	return checkStart(r.scenario.From, running)
}

// join passes over a start that the cluster has left already.
func (r *Run) join(start *step, cluster *snapshot.Snapshot) {
	start.Underway = true
	start.status.Cluster = cluster
	start.record.Version, start.record.Image = start.Target.Version, start.Target.Image
	r.note("the upgrade had begun before the run, so its beginning was not seen")
}

// headsForFirstHop reports a cluster that has accepted the first hop's release already, such as one that an earlier run left stuck.
func (r *Run) headsForFirstHop(cluster *snapshot.Snapshot) bool {
	hop := r.scenario.Path[0]
	wanted, _ := hop.Release() // one that names no release matches nothing
	newest, _ := platform.Newest(cluster.Version())
	return hop.OfCluster() && hop.Midway == nil && len(r.scenario.Operators)+len(r.scenario.Pools) == 0 &&
		platform.SameRelease(newest, configv1.Release{Version: wanted.Version.String(), Image: wanted.Image})
}
