package suites

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/attach"
	"github.com/hopcheck/hopcheck/internal/claim"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/upgrade"
	"github.com/hopcheck/hopcheck/internal/usage"
	"github.com/hopcheck/hopcheck/internal/wait"
	"github.com/hopcheck/hopcheck/internal/workload"
)

// connect gets the cluster, begins to watch it, and checks that it is what the scenario starts from.
func (r *run) connect(ctx context.Context, s *step) (err error) {
	if r.cluster, err = r.options.Provider.Provide(ctx, r.scenario, filepath.Join(r.dir(), logsFolder), r.display.Step); err != nil {
		return err
	}
	if r.result.Notes = append(r.result.Notes, r.cluster.Notes...); r.cluster.InstallFailure != nil {
		return r.diagnoseInstall(ctx)
	}
	patience := attach.FirstContact
	if r.options.Resume {
		r.display.Step("reaching the cluster again")
		patience = attach.Return
	}
	r.watching, r.stopWatching = context.WithCancel(context.WithoutCancel(ctx))
	var hosted *converge.HostedTarget
	if r.config, r.live, hosted, err = attach.Watch(ctx, r.watching, r.cluster.Config, r.cluster.HostedCluster, patience); err != nil {
		return err
	}
	if r.client, err = kubernetes.NewForConfig(r.config); err != nil {
		return err
	}
	cluster, err := attach.First(ctx, r.live, patience)
	if err != nil {
		return err
	}
	running, err := r.identify(cluster, hosted != nil)
	if err != nil {
		return err
	}
	if err = r.recognize(cluster); err == nil {
		err = r.claimCluster(ctx, cluster)
	}
	if err != nil {
		r.live = nil // nothing in it is ours
		return err
	}
	operators, err := r.equip(hosted)
	if err != nil {
		return err
	}
	if r.observe(); s.replayed {
		r.sample(ctx)
		return nil
	}
	if forbidden := cluster.Forbidden(); len(forbidden) > 0 {
		r.note("forbidden to read: %s", strings.Join(forbidden, ", "))
	}
	r.noteShape(cluster)
	if last, leaving := converge.Underway(cluster); leaving && (r.options.Observe || r.headsForFirstHop(cluster)) {
		running, s.Underway = last, true
	}
	s.Target = r.scoped(converge.Target{Version: running.Version, Image: running.Image, Hosted: hosted, Operators: operators})
	if !r.options.Observe {
		// Pools that the first hop pauses may be paused, and behind, already. The hop itself reports a name that is wrong.
		s.Target.Paused, _ = upgrade.ToPause(cluster, r.scenario.Path[0], nil)
	}
	// The start's only work is to install the operators.
	s.driver, s.referee = r.operatorDriver, wait.NewReferee(s.Target, r.scenario.Timings)
	if s.Underway {
		s.status.Cluster, s.record.Version, s.record.Image = cluster, running.Version, running.Image
		r.note("the upgrade had begun before the run, so its beginning was not seen")
	}
	return r.checkStart(running)
}

// headsForFirstHop reports a cluster that has accepted the first hop's release already, such as one that an earlier run left stuck.
func (r *run) headsForFirstHop(cluster *snapshot.Snapshot) bool {
	hop := r.scenario.Path[0]
	wanted, _ := hop.Release() // one that names no release matches nothing
	newest, _ := platform.Newest(cluster.Version())
	return hop.OfCluster() && hop.Midway == nil && len(r.scenario.Operators)+len(r.scenario.Pools) == 0 &&
		platform.SameRelease(newest, configv1.Release{Version: wanted.Version.String(), Image: wanted.Image})
}

// recognize keeps a resumed run off another cluster than its own.
func (r *run) recognize(cluster *snapshot.Snapshot) error {
	system := cluster.Find(snapshot.Ref{Kind: "Namespace", Name: metav1.NamespaceSystem})
	switch {
	case system == nil:
	case r.memory.Cluster == "":
		r.memory.Cluster = string(system.GetUID())
	case r.memory.Cluster != string(system.GetUID()):
		return usage.Errorf("the run was on another cluster; resume it with that cluster's kubeconfig")
	}
	if cv := cluster.Version(); cv != nil && !r.steps[0].replayed {
		r.memory.Channel = cv.Spec.Channel
	}
	return nil
}

// claimCluster keeps other runs, on any machine, off a cluster that was given.
func (r *run) claimCluster(ctx context.Context, cluster *snapshot.Snapshot) error {
	if r.options.Observe || r.cluster.Name != "" {
		return nil
	}
	beat := 10 * time.Second
	if cluster.Simulated() {
		beat = 3 * time.Second
	}
	err := r.hold(claim.Cluster(ctx, r.client, r.memory.Run, beat))
	if apierrors.IsForbidden(err) {
		r.note("a second run would not be kept off this cluster: %v", err)
		return nil
	}
	return err
}

// equip makes all that changes the cluster, and gives the operators that the start must have.
func (r *run) equip(hosted *converge.HostedTarget) (operators []converge.OperatorTarget, err error) {
	settings := r.scenario.Workloads
	if r.options.Observe {
		settings.Skip = true
	}
	var failures [4]error
	r.workloads, failures[0] = workload.New(r.config, settings, &r.memory.Workloads)
	r.pools, failures[1] = upgrade.NewPools(r.config, r.live, r.display.Step)
	r.clusterDriver, failures[2] = r.chooseDriver(hosted)
	r.operatorDriver, operators, failures[3] = upgrade.NewOperators(r.watching, r.config, r.scenario.Operators, r.live, r.display.Step)
	return operators, errors.Join(failures[:]...)
}

// diagnoseInstall fails the run if the half-made cluster shows a cause. Without one there is no answer.
func (r *run) diagnoseInstall(ctx context.Context) error {
	failure := fmt.Errorf("the install failed: %w", r.cluster.InstallFailure)
	cluster, question, err := attach.HalfMade(ctx, r.cluster.Config, r.cluster.HostedCluster)
	if err != nil || len(diagnose.Diagnose(cluster, question).Causes) == 0 || cluster.Version() == nil {
		return failure
	}
	if r.client, err = kubernetes.NewForConfig(r.cluster.Config); err != nil {
		return errors.Join(failure, err)
	}
	r.result.Evidence = evidenceOf(cluster)
	r.fail(cluster, question, failure)
	return nil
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

// identify gives the release that the cluster runs, if it is one that we can upgrade.
func (r *run) identify(cluster *snapshot.Snapshot, throughManagement bool) (configv1.Release, error) {
	if r.cluster.Machines != nil && !r.options.Observe {
		// The oldest kubelet tells where a hop that was left half done began.
		var oldest release.Version
		for _, node := range snapshot.All[*corev1.Node](cluster) {
			if version, err := release.Parse(node.Status.NodeInfo.KubeletVersion); err == nil && (oldest.IsZero() || version.Compare(oldest) < 0) {
				oldest = version
			}
		}
		if r.result.Evidence = evidenceOf(cluster); r.steps[0].replayed {
			return configv1.Release{}, nil
		}
		_, err := upgrade.KubernetesPath(oldest.String(), r.scenario.Path)
		return configv1.Release{Version: oldest.String()}, err
	}
	if err := upgradable(cluster, throughManagement || r.cluster.ROSA != nil || r.options.Observe); err != nil {
		return configv1.Release{}, err
	}
	if r.cluster.ROSA != nil && !cluster.Hosted() {
		return configv1.Release{}, usage.Errorf("--rosa-cluster is for a cluster with a hosted control plane, and this one has its own; check the kubeconfig")
	}
	r.result.Evidence = evidenceOf(cluster)
	return cluster.Version().Status.Desired, nil
}

func (r *run) chooseDriver(hosted *converge.HostedTarget) (upgrade.Driver, error) {
	switch {
	case r.options.Observe:
		return upgrade.NewObserver(r.live, r.display.Step), nil
	case r.cluster.Machines != nil:
		return upgrade.NewKubeadm(r.config, r.cluster.Machines, r.live, r.display.Step)
	case r.cluster.ROSA != nil:
		return upgrade.NewROSA(*r.cluster.ROSA, r.live, r.display.Step), nil
	case hosted != nil:
		return upgrade.NewHosted(r.cluster.Config, r.config, hosted.Namespace, hosted.Name, r.live, r.display.Step)
	}
	return upgrade.NewClusterVersion(r.config, r.live, r.display.Step)
}

// upgradable refuses at once a cluster on which a request could only be waited for in vain.
func upgradable(cluster *snapshot.Snapshot, throughManagement bool) error {
	hosted := snapshot.All[*hyperv1.HostedCluster](cluster)
	switch {
	case cluster.Coverage("ClusterVersion") == snapshot.Forbidden:
		return fmt.Errorf("forbidden to list and watch %s; use an administrator's kubeconfig", snapshot.Resource("ClusterVersion"))
	case cluster.Version() == nil && len(hosted) > 0:
		return usage.Errorf("this is a management cluster; name the cluster to upgrade, as in --hosted-cluster %s/%s", hosted[0].Namespace, hosted[0].Name)
	case cluster.Version() == nil:
		return usage.Errorf("the cluster has no ClusterVersion, so it is not OpenShift 4; check the kubeconfig and its context, or use --provider kind to upgrade Kubernetes")
	case cluster.Hosted() && !throughManagement:
		return usage.Errorf("this is a hosted cluster, and HyperShift would undo a request made to it; " +
			"give its management cluster's kubeconfig, and --hosted-cluster NAMESPACE/NAME, or for ROSA --rosa-cluster NAME")
	}
	return nil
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
	if wanted.Topology == scenario.Hosted && !cluster.Hosted() {
		r.note("the scenario is for a hosted cluster, and this one is not")
	}
	if configs := snapshot.All[*mcfgv1.MachineConfig](cluster); wanted.FIPS && len(configs) > 0 &&
		!slices.ContainsFunc(configs, func(config *mcfgv1.MachineConfig) bool { return config.Spec.FIPS }) {
		r.note("the scenario is for a cluster in FIPS mode, and this one is not")
	}
	if infrastructure := snapshot.Get[*configv1.Infrastructure](cluster, "", platform.ConfigName); infrastructure != nil && infrastructure.Status.PlatformStatus != nil {
		if actual := string(infrastructure.Status.PlatformStatus.Type); actual != cmp.Or(wanted.Platform, actual) {
			r.note("the scenario is for platform %s, and the cluster is on %s", wanted.Platform, actual)
		}
	}
	if proxy := snapshot.Get[*configv1.Proxy](cluster, "", platform.ConfigName); wanted.Proxy != nil && proxy != nil && proxy.Spec.HTTPProxy+proxy.Spec.HTTPSProxy == "" {
		r.note("the scenario is for a cluster behind a proxy, and this one has none")
	}
}
