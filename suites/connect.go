package suites

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/kubernetes"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/e2e/upgrade"
	"github.com/hopcheck/hopcheck/e2e/wait"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/usage"
)

// firstContactLimit is short: a cluster that has never answered is most likely not there.
const firstContactLimit = 15 * time.Second

// connect gets the cluster, begins to watch it, and checks that it is what the scenario starts from.
func (r *run) connect(ctx context.Context, s *step) (err error) {
	if r.cluster, err = r.options.Provider.Provide(ctx, r.scenario, r.display.Step); err != nil {
		return err
	}
	if r.client, err = kubernetes.NewForConfig(r.cluster.Config); err != nil {
		return err
	}
	// The watches outlive the spec that starts them.
	watching, stop := context.WithCancel(context.WithoutCancel(ctx))
	r.stopWatching = stop
	if r.live, err = snapshot.Watch(watching, r.cluster.Config); err != nil {
		return err
	}
	if r.driver, err = upgrade.NewClusterVersion(r.cluster.Config, r.live, r.display.Step); err != nil {
		return err
	}
	cluster, err := r.firstSnapshot(ctx)
	if err != nil {
		return err
	}
	cv := cluster.Version()
	if cluster.Coverage("ClusterVersion") == snapshot.Forbidden {
		return fmt.Errorf("forbidden to list and watch %s; use an administrator's kubeconfig", snapshot.Resource("ClusterVersion"))
	} else if cv == nil {
		return usage.Errorf("the cluster has no ClusterVersion, so it is not OpenShift 4; check the kubeconfig and its context")
	}
	if r.result.Evidence = report.OpenShift; cluster.Simulated() {
		r.result.Evidence = report.Simulated
	}
	if forbidden := cluster.Forbidden(); len(forbidden) > 0 {
		r.note("forbidden to read: %s", strings.Join(forbidden, ", "))
	}
	if err := r.checkStart(cv.Status.Desired); err != nil {
		return err
	}
	r.noteShape(cluster)
	s.target = r.scoped(converge.Target{Version: cv.Status.Desired.Version, Image: cv.Status.Desired.Image})
	s.referee = wait.NewReferee(s.target, r.scenario.Timings)
	return nil
}

func (r *run) firstSnapshot(ctx context.Context) (cluster *snapshot.Snapshot, err error) {
	began := time.Now()
	err = wait.Until(ctx, r.live, func(latest *snapshot.Snapshot) bool {
		cluster = latest
		limit := firstContactLimit
		if latest.Coverage("ClusterVersion") != snapshot.NotCaptured {
			limit = platform.ProgressDeadline // it answers, and listing a large cluster takes time
		}
		return latest.Stale() == nil || apierrors.IsUnauthorized(latest.Stale()) || time.Since(began) > limit
	})
	if err == nil && cluster.Stale() != nil {
		err = fmt.Errorf("cannot read the cluster: %w; check that `oc get clusterversion` works with this kubeconfig", cluster.Stale())
	}
	return cluster, err
}

func (r *run) checkStart(running configv1.Release) error {
	if r.scenario.From == "" {
		return nil
	}
	wanted, err := release.ParseRelease(r.scenario.From)
	if err != nil {
		return usage.Mark(err)
	}
	version, _ := release.Parse(running.Version) // one that does not parse matches nothing
	if release.SameImage(wanted.Image, running.Image) || (!wanted.Version.IsZero() && wanted.Version.Covers(version)) {
		return nil
	}
	return usage.Errorf("the cluster runs %s, but the scenario starts from %s; use another cluster, or re-aim the scenario with --from %[1]s and --to",
		platform.ReleaseName(running), wanted)
}

// noteShape says where a cluster that was given differs from the scenario's, since a pass then proves less.
func (r *run) noteShape(cluster *snapshot.Snapshot) {
	wanted := r.scenario.Cluster
	if infrastructure := snapshot.Get[*configv1.Infrastructure](cluster, "", platform.ConfigName); infrastructure != nil && infrastructure.Status.PlatformStatus != nil {
		if actual := string(infrastructure.Status.PlatformStatus.Type); actual != cmp.Or(wanted.Platform, actual) {
			r.note("the scenario is for platform %s, and the cluster is on %s", wanted.Platform, actual)
		}
	}
	if proxy := snapshot.Get[*configv1.Proxy](cluster, "", platform.ConfigName); wanted.Proxy != nil && proxy != nil && proxy.Spec.HTTPProxy+proxy.Spec.HTTPSProxy == "" {
		r.note("the scenario is for a cluster behind a proxy, and this one has none")
	}
}
