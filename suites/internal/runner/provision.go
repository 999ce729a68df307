package runner

import (
	"context"
	"errors"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/usage"
	"github.com/hopcheck/hopcheck/suites/internal/driver/olm"
	"github.com/hopcheck/hopcheck/suites/internal/driver/openshift"
)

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
	return r.concludeCheck(start, providedName, orInterrupted(ctx, err))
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
	if err := r.checkSameCluster(cluster); err != nil {
		return err
	}
	if !start.Done {
		if err := r.setStartTarget(start, cluster, running); err != nil {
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

// checkSameCluster keeps a resumed run off another cluster than its own.
func (r *Run) checkSameCluster(cluster *snapshot.Snapshot) error {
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

// setStartTarget sets what the cluster must converge to before the first hop.
func (r *Run) setStartTarget(start *step, cluster *snapshot.Snapshot, running configv1.Release) error {
	if r.facts.Unmet != "" {
		return Unfit(r.scenario, r.facts.Unmet)
	}
	if cv := cluster.Version(); cv != nil {
		r.state.Channel = cv.Spec.Channel
	}
	if forbidden := cluster.Forbidden(); len(forbidden) > 0 {
		r.notef("forbidden to read: %s", strings.Join(forbidden, ", "))
	}
	r.note(mismatchNotes(r.scenario.Cluster, cluster)...)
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

// join skips the wait for the starting version, because the upgrade has begun already.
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
