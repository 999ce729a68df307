package runner

import (
	"cmp"
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/usage"
)

// runningRelease gives the release that the cluster runs, if it is one that the run can upgrade.
func (r *Run) runningRelease(cluster *snapshot.Snapshot) (configv1.Release, error) {
	if r.facts.Kubeadm && !r.config.Observe {
		// The oldest kubelet tells where a hop that was left half done began.
		running := configv1.Release{Version: oldestKubelet(cluster).String()}
		if r.steps[0].Done {
			return running, nil
		}
		_, err := scenario.KubernetesVersions(running.Version, r.scenario.Path)
		return running, err
	}
	operatorsOnly := !slices.ContainsFunc(r.scenario.Path, func(hop scenario.Hop) bool { return hop.Operator == "" })
	if operatorsOnly && cluster.Version() == nil && cluster.Coverage("ClusterVersion") != snapshot.Forbidden {
		// OLM runs on plain Kubernetes too.
		return configv1.Release{}, r.guardManagement(cluster)
	}
	// Operators are upgraded in the guest itself, so they need nothing of HyperShift.
	if err := checkUpgradable(cluster, r.facts.Hosted != nil || r.facts.ROSA != nil || r.config.Observe || operatorsOnly); err != nil {
		return configv1.Release{}, err
	}
	if err := r.guardManagement(cluster); err != nil {
		return configv1.Release{}, err
	}
	if r.facts.ROSA != nil && !cluster.Hosted() {
		return configv1.Release{}, usage.Errorf("--rosa-cluster is for a cluster with a hosted control plane, " +
			"and this one has its own; check the kubeconfig")
	}
	return cluster.Version().Status.Desired, nil
}

// guardManagement keeps a forgotten --hosted-cluster from upgrading the management cluster, which is usually OpenShift too.
func (r *Run) guardManagement(cluster *snapshot.Snapshot) error {
	if r.facts.Hosted != nil || cluster.Hosted() {
		return nil
	}
	guests := snapshot.All[*hyperv1.HostedCluster](cluster)
	wantsGuest := r.scenario.Cluster.Topology == scenario.Hosted
	switch {
	case wantsGuest && len(guests) > 0:
		return usage.Errorf("the scenario is for a hosted cluster, and this is a management cluster; "+
			"name the cluster to upgrade, as in --hosted-cluster %s/%s", guests[0].Namespace, guests[0].Name)
	case wantsGuest && cluster.Coverage("HostedCluster") == snapshot.Forbidden:
		return usage.Errorf("the scenario is for a hosted cluster, and this may be its management cluster: it is forbidden to list %s; "+
			"name the cluster to upgrade with --hosted-cluster NAMESPACE/NAME", snapshot.Resource("HostedCluster"))
	case len(guests) > 0:
		warning := fmt.Sprintf("this run upgrades the management cluster itself, and none of its hosted clusters; "+
			"to upgrade one of those, use --hosted-cluster %s/%s", guests[0].Namespace, guests[0].Name)
		r.display.Step("warning: " + warning)
		r.note(warning)
	}
	return nil
}

func oldestKubelet(cluster *snapshot.Snapshot) (oldest release.Version) {
	for _, node := range snapshot.All[*corev1.Node](cluster) {
		version, err := release.Parse(node.Status.NodeInfo.KubeletVersion)
		if err == nil && (oldest.IsZero() || version.Compare(oldest) < 0) {
			oldest = version
		}
	}
	return oldest
}

// checkUpgradable refuses at once a cluster on which a request could only be waited for in vain.
func checkUpgradable(cluster *snapshot.Snapshot, mayBeHosted bool) error {
	hosted := snapshot.All[*hyperv1.HostedCluster](cluster)
	switch {
	case cluster.Coverage("ClusterVersion") == snapshot.Forbidden:
		return fmt.Errorf("forbidden to list and watch %s; use an administrator's kubeconfig", snapshot.Resource("ClusterVersion"))
	case cluster.Version() == nil && len(hosted) > 0:
		return usage.Errorf("this is a management cluster; name the cluster to upgrade, as in --hosted-cluster %s/%s",
			hosted[0].Namespace, hosted[0].Name)
	case cluster.Version() == nil:
		return usage.Errorf("the cluster has no ClusterVersion, so it is not OpenShift 4; " +
			"check the kubeconfig and its context, or use --provider kind to upgrade Kubernetes")
	case cluster.Hosted() && !mayBeHosted:
		return usage.Errorf("this is a hosted cluster, and HyperShift would undo a request made to it; " +
			"give its management cluster's kubeconfig, and --hosted-cluster NAMESPACE/NAME, or for ROSA --rosa-cluster NAME")
	}
	return nil
}

// Unfit is the error for a cluster that lacks something that its scenario requires.
func Unfit(s *scenario.Scenario, unmet string) error {
	return usage.Errorf("scenario %s requires %s; use a cluster that meets this, or change the scenario's \"requires\"", s.Name, unmet)
}

// checkStart refuses a cluster that does not run the scenario's starting release.
func checkStart(from string, running configv1.Release) error {
	if from == "" {
		return nil
	}
	wanted, err := release.ParseRelease(from)
	if err != nil {
		return usage.Mark(err)
	}
	version, _ := release.Parse(running.Version) // one that does not parse matches nothing
	if release.SameImage(wanted.Image, running.Image) || (!wanted.Version.IsZero() && wanted.Version.Covers(version)) {
		return nil
	}
	return usage.Errorf("the cluster runs %s, but the scenario starts from %s; "+
		"use another cluster, or override the scenario's path with --from %[1]s and --to", platform.ReleaseName(running), wanted)
}

// mismatchNotes say where a cluster differs from the scenario's, since a pass then proves less.
func mismatchNotes(wanted scenario.Cluster, cluster *snapshot.Snapshot) (notes []string) {
	if wanted.Topology == scenario.Hosted && !cluster.Hosted() {
		notes = append(notes, "the scenario is for a hosted cluster, and this one is not")
	}
	hasArbiter := slices.ContainsFunc(snapshot.All[*corev1.Node](cluster), platform.IsArbiter)
	if wanted.Topology == scenario.Arbiter && !hasArbiter {
		notes = append(notes, "the scenario is for a cluster with an arbiter, and this one has none")
	}
	configs := snapshot.All[*mcfgv1.MachineConfig](cluster)
	fips := slices.ContainsFunc(configs, func(config *mcfgv1.MachineConfig) bool { return config.Spec.FIPS })
	if wanted.FIPS && len(configs) > 0 && !fips {
		notes = append(notes, "the scenario is for a cluster in FIPS mode, and this one is not")
	}
	infrastructure := snapshot.Get[*configv1.Infrastructure](cluster, "", platform.ConfigName)
	if infrastructure != nil && infrastructure.Status.PlatformStatus != nil {
		if actual := string(infrastructure.Status.PlatformStatus.Type); actual != cmp.Or(wanted.Platform, actual) {
			notes = append(notes, fmt.Sprintf("the scenario is for platform %s, and the cluster is on %s", wanted.Platform, actual))
		}
	}
	proxy := snapshot.Get[*configv1.Proxy](cluster, "", platform.ConfigName)
	if wanted.Proxy != nil && proxy != nil && proxy.Spec.HTTPProxy+proxy.Spec.HTTPSProxy == "" {
		notes = append(notes, "the scenario is for a cluster behind a proxy, and this one has none")
	}
	return notes
}
