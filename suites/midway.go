package suites

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/monitor"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/wait"
)

// reboot is the boot of a master that the run ends.
type reboot struct {
	Node   string `json:"node"`
	BootID string `json:"bootID"`
	Over   bool   `json:"over,omitempty"`
}

// percentUpdated counts operators, as origin does. The ClusterVersion's own percentage falls on each restart.
func percentUpdated(cluster *snapshot.Snapshot, version string) int {
	operators, updated := snapshot.All[*configv1.ClusterOperator](cluster), 0
	for _, operator := range operators {
		if platform.ReportedVersion(operator) == version {
			updated++
		}
	}
	return 100 * updated / max(len(operators), 1)
}

// spareMaster gives a master to reboot, or nil while any is unavailable: two down would cost etcd its quorum.
func spareMaster(cluster *snapshot.Snapshot) *corev1.Node {
	masters := slices.DeleteFunc(slices.Clone(snapshot.All[*corev1.Node](cluster)), func(node *corev1.Node) bool { return !platform.IsMaster(node) })
	if len(masters) == 0 || slices.ContainsFunc(masters, platform.Unavailable) {
		return nil
	}
	return masters[len(masters)-1]
}

// midway waits for the hop's moment, and does what the scenario asks for then.
func (r *run) midway(ctx context.Context, s *step) error {
	m := s.hop.Midway
	if m == nil || s.Redirect != nil {
		return nil
	}
	if s.Reboot == nil {
		r.follow(ctx, s, func(status wait.Status) bool {
			return percentUpdated(status.Cluster, s.Target.Release(status.Cluster).Version) >= m.At && (!m.RebootMaster || spareMaster(status.Cluster) != nil)
		})
		if _, completed := platform.Newest(r.live.Snapshot().Version()); r.ended() {
			return nil
		} else if completed || s.status.Ending == report.Reached {
			return fmt.Errorf("%s: the update was complete before %d%% of it was seen, so nothing was tested; lower midway.at", r.title(s), m.At)
		}
	}
	if m.RebootMaster {
		return r.rebootMaster(ctx, s)
	}
	redirect := scenario.Hop{To: m.Retarget, Force: s.hop.Force, AllowNotRecommended: s.hop.AllowNotRecommended, AcceptRisks: s.hop.AcceptRisks}
	action := monitor.Interval{Kind: monitor.Action, Object: snapshot.RefTo(s.status.Cluster.Version()), From: now(), To: now(), Message: "retargeted to " + m.Retarget}
	if m.Rollback {
		redirect.To, redirect.Version, action.Detail, action.Message = s.From.Image, s.From.Version, monitor.Rollback, "rolled back to "+s.From.Version
	}
	s.Redirect, s.From, s.Requested = &redirect, s.Target, false
	r.display.Step(fmt.Sprintf("%s: at %d%% of the operators, %s", r.title(s), percentUpdated(s.status.Cluster, s.Target.Version), action.Message))
	r.recorder.Add(action)
	err := r.checkpoint()
	if err == nil {
		err = r.ask(ctx, s, redirect)
	}
	if err == nil && !r.ended() {
		r.awaitAcceptance(ctx, s)
	}
	return err
}

func (r *run) rebootMaster(ctx context.Context, s *step) error {
	if s.Reboot == nil {
		master := spareMaster(s.status.Cluster)
		s.Reboot, r.workloads.Present = &reboot{Node: master.Name, BootID: master.Status.NodeInfo.BootID}, true
		r.recorder.Add(monitor.Interval{Kind: monitor.Action, Object: snapshot.RefTo(master), Detail: monitor.Reboot, Message: "rebooted by hopcheck", From: now(), To: time.Now()})
		r.display.Step(r.title(s) + ": rebooting " + master.Name)
	}
	if s.Reboot.Over {
		return nil
	}
	if err := errors.Join(r.checkpoint(), r.workloads.Reboot(ctx, s.Reboot.Node, s.Reboot.BootID)); err != nil {
		return fmt.Errorf("reboot %s: %w", s.Reboot.Node, err)
	}
	// The update's own reboot of the node must not be taken for ours.
	r.follow(ctx, s, func(status wait.Status) bool {
		node := snapshot.Get[*corev1.Node](status.Cluster, "", s.Reboot.Node)
		s.Reboot.Over = node != nil && node.Status.NodeInfo.BootID != s.Reboot.BootID
		return s.Reboot.Over || (node != nil && node.Spec.Unschedulable)
	})
	if !r.ended() && !s.Reboot.Over {
		return fmt.Errorf("%s did not reboot before its own update began, so nothing was tested; check that it can pull the workloads' image, or lower midway.at", s.Reboot.Node)
	}
	return nil
}

// hijacked reports whether someone else has changed the target more often than the scenario allows.
// Within that limit, and when there was no target to hold on to, the run follows the new one.
func (r *run) hijacked(s *step, cluster *snapshot.Snapshot) bool {
	if !s.opened || s.number == 0 || !s.hop.OfCluster() || cluster.Version() == nil {
		return false
	}
	aim := converge.Target{}.Release(cluster)
	if platform.SameRelease(aim, s.Target.Release(cluster)) {
		return false
	}
	if !r.options.Observe || s.hop.To != scenario.Latest {
		r.recorder.Add(monitor.Interval{Kind: monitor.TargetChanged, Object: snapshot.RefTo(cluster.Version()), From: now(), To: time.Now(),
			Message: fmt.Sprintf("from %s to %s", platform.ReleaseName(s.Target.Release(cluster)), platform.ReleaseName(aim))})
		if verdict := r.journeyOf(s, cluster).TargetKept(); verdict.Fails() {
			return true
		}
	}
	s.Target.Version, s.Target.Image = aim.Version, aim.Image
	s.referee.Retarget(s.Target)
	return false
}
