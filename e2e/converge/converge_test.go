package converge

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

type cluster = sample.Cluster

func target() Target {
	return Target{Version: sample.Version, Image: sample.Image}.KeepingNodes(sample.Healthy().Snapshot())
}

func infrastructure(c cluster) *configv1.InfrastructureStatus {
	return &sample.Get[*configv1.Infrastructure](c, "cluster").Status
}

func TestEachGoalNamesWhatHoldsItUp(t *testing.T) {
	for name, c := range map[string]struct {
		change func(cluster)
		goal   Goal
		want   string
	}{
		"partial history": {func(c cluster) {
			c.ClusterVersion().Status.History[0].State = configv1.PartialUpdate
		}, Version, "ClusterVersion/version: 4.17.5 is Partial"},
		"target only in older history": {func(c cluster) { c.BeginUpdate("etcd") }, Version, "has not accepted the update to 4.17.5"},
		"failing":                      {func(c cluster) { c.SetVersionCondition("Failing=True", "", "", 0) }, Version, "Failing=True"},
		"failing unknown": {func(c cluster) {
			c.SetVersionCondition("Failing=Unknown", "", "", 0)
		}, Version, "Failing=Unknown"},
		"progressing": {func(c cluster) {
			c.SetVersionCondition("Progressing=True", "", "", 0)
		}, Version, "Progressing=True"},
		"unavailable": {func(c cluster) {
			c.SetVersionCondition("Available=False", "", "", 0)
		}, Version, "Available=False"},
		"invalid":         {func(c cluster) { c.SetVersionCondition("Invalid=True", "", "", 0) }, Version, "Invalid=True"},
		"another request": {cluster.RequestUpdate, Version, "another update, to 4.18.3"},
		"image of another version": {func(c cluster) {
			c.ClusterVersion().Status.History[0].Version = "4.17.6"
		}, Version, "the image is version 4.17.6"},

		"operator behind": {func(c cluster) {
			c.AddOperator("dns").Status.Versions[0].Version = "4.16.20"
		}, Operators, "ClusterOperator/dns: at 4.16.20, not 4.17.5"},
		"operator silent": {func(c cluster) {
			c.AddOperator("dns").Status = configv1.ClusterOperatorStatus{}
		}, Operators, "ClusterOperator/dns: at no version"},
		"operator unavailable": {func(c cluster) {
			c.SetOperatorCondition("dns", "Available=Unknown", "", "", 0)
		}, Operators, "dns: Available=Unknown"},
		"operator degraded": {func(c cluster) {
			c.SetOperatorCondition("dns", "Degraded=True", "", "", 0)
		}, Operators, "dns: Degraded=True"},
		"operator progressing": {func(c cluster) {
			c.SetOperatorCondition("dns", "Progressing=True", "", "", 0)
		}, Operators, "dns: Progressing=True"},

		"pool rolling":    {func(c cluster) { c.Drain("worker-0", 0) }, Pools, "MachineConfigPool/worker: 0 of 2 nodes updated"},
		"pool degraded":   {func(c cluster) { c.Pool("worker").Status.DegradedMachineCount = 1 }, Pools, "1 degraded"},
		"pool unready":    {func(c cluster) { c.Pool("worker").Status.ReadyMachineCount = 1 }, Pools, "1 of 2 nodes ready"},
		"pool unobserved": {func(c cluster) { c.Pool("worker").Generation = 2 }, Pools, "has not seen the latest spec"},
		"pool not rendered yet": {func(c cluster) {
			sample.Get[*mcfgv1.MachineConfig](c, "rendered-worker-1").Annotations[platform.ReleaseVersionAnnotation] = "4.17.4"
		}, Pools, "MachineConfigPool/worker: its config is for 4.17.4"},
		"old pool not rendered yet": {func(c cluster) {
			sample.Get[*mcfgv1.MachineConfig](c, "rendered-worker-1").Annotations =
				map[string]string{platform.ControllerBuildAnnotation: "old"}
		}, Pools, "worker: its config and the masters' config were rendered by different"},

		"node down":     {func(c cluster) { c.Down("worker-1", 0) }, Nodes, "Node/worker-1: Ready=Unknown"},
		"node cordoned": {func(c cluster) { c.Node("worker-1").Spec.Unschedulable = true }, Nodes, "Node/worker-1: cordoned"},
		"node behind":   {func(c cluster) { c.Drain("worker-0", 0) }, Nodes, "Node/worker-1: on rendered-worker-1, not rendered-worker-2"},
		"old kubelet":   {func(c cluster) { c.AddNode("worker-1", "4.16.0") }, Nodes, "Node/worker-1: kubelet v1.29.4+b4ffb45, not 1.30"},
		"node lost":     {func(c cluster) { delete(c, snapshot.RefTo(c.Node("worker-1"))) }, Nodes, "Node/worker-1: was there before"},

		"old pods left": {func(c cluster) {
			c.AddDeployment("openshift-dns", "a", "worker-0").Status.Replicas = 2
		}, Workloads, "Deployment/openshift-dns/a: 1 of 1 pods updated, 1 available, 1 old"},
		"daemon set": {func(c cluster) {
			c.Add(&appsv1.DaemonSet{ObjectMeta: sample.Meta("kube-system", "a"), Status: appsv1.DaemonSetStatus{DesiredNumberScheduled: 3}})
		}, Workloads, "DaemonSet/kube-system/a: 0 of 3"},
		"stateful set": {func(c cluster) {
			c.Add(&appsv1.StatefulSet{ObjectMeta: sample.Meta("openshift-monitoring", "a")})
		}, Workloads, "StatefulSet/openshift-monitoring/a"},
		"pod in an operator's namespace": {func(c cluster) {
			c.Subscribe("", "")
			c.AddDeployment("operators", "a", "worker-0")
			c.Waiting("a-0", "CrashLoopBackOff", "")
		}, Workloads, "Pod/operators/a-0: container main is in CrashLoopBackOff"},

		"job failed":  {func(c cluster) { c.AddJob("openshift-dns", "a", batchv1.JobFailed) }, Jobs, "Job/openshift-dns/a: Failed=True"},
		"job running": {func(c cluster) { c.AddJob("openshift-dns", "a", "") }, Jobs, "Job/openshift-dns/a: has not finished"},
		"cron job's pod unschedulable": {func(c cluster) {
			c.AddJob("openshift-dns", "a", "").OwnerReferences = sample.OwnedBy("CronJob", "cron")
			c.AddPod("openshift-dns", "a-0", "").OwnerReferences = sample.OwnedBy("Job", "a")
			c.Unschedulable("a-0", "")
		}, Jobs, "pod a-0: unschedulable"},

		"no platformStatus": {func(c cluster) {
			infrastructure(c).PlatformStatus = nil
		}, Infrastructure, "Infrastructure/cluster: status.platformStatus is empty"},
		"no region":        {func(c cluster) { infrastructure(c).PlatformStatus.AWS = nil }, Infrastructure, "aws.region is empty"},
		"platforms differ": {func(c cluster) { infrastructure(c).Platform = "GCP" }, Infrastructure, "but status.platform is GCP"}, //nolint:staticcheck // The field under test.

		"daemon without the proxy": {func(c cluster) {
			c.Add(&configv1.Proxy{ObjectMeta: sample.Meta("", "cluster"), Status: configv1.ProxyStatus{HTTPSProxy: "http://proxy"}})
			daemon := &appsv1.DaemonSet{ObjectMeta: sample.Meta(platform.MachineConfigNamespace, platform.MachineConfigDaemonName)}
			daemon.Spec.Template.Spec.Containers = []corev1.Container{{Name: platform.MachineConfigDaemonName}}
			c.Add(daemon)
		}, Workloads, "machine-config-daemon: lacks the cluster Proxy's HTTPS_PROXY"},

		"plan failed": {func(c cluster) { c.FailPlan("") }, OLM, "Subscription/operators/demo: its InstallPlan install-1 has failed"},
		"csv installing": {func(c cluster) {
			c.AddCSV("a.v1", olmv1alpha1.CSVPhaseInstalling, "")
		}, OLM, "ClusterServiceVersion/operators/a.v1: phase Installing"},
	} {
		t.Run(name, func(t *testing.T) {
			state := sample.Healthy()
			c.change(state)
			results := Judge(state.Snapshot(), target())
			NewWithT(t).Expect(results.Of(c.goal)).
				To(And(HaveField("State", Unmet), WithTransform(Result.String, ContainSubstring(c.want))))
			NewWithT(t).Expect(state.Snapshot()).NotTo(BeConverged(target()))
		})
	}
}

func TestWhatHealthyClustersShowHoldsNothingUp(t *testing.T) {
	for name, change := range map[string]func(cluster){
		"nothing":                      func(cluster) {},
		"an earlier refusal":           func(c cluster) { c.RefuseUpdate("RetrievePayload", "") },
		"a managed service's operator": func(c cluster) { c.AddOperator("aro").Status.Versions[0].Version = "v20240101.00" },
		"a replaced node": func(c cluster) {
			delete(c, snapshot.RefTo(c.Node("worker-1")))
			c.AddNode("worker-9", sample.Version)
		},
		"a node that the autoscaler removed": func(c cluster) {
			delete(c, snapshot.RefTo(c.Node("worker-1")))
			c.AddDeployment("openshift-machine-api", "cluster-autoscaler-default", "master-0")
		},
		"a RHEL worker's old kubelet": func(c cluster) {
			c.Node("worker-1").Status.NodeInfo = corev1.NodeSystemInfo{OSImage: "Red Hat Enterprise Linux 8.10", KubeletVersion: "v1.29.1"}
		},
		"a failed installer pod": func(c cluster) {
			c.AddPod("openshift-etcd", "installer-5", "master-0").Status = corev1.PodStatus{Phase: corev1.PodFailed}
		},
		"a catalog pod that cannot pull": func(c cluster) {
			c.AddPod("openshift-marketplace", "redhat-operators", "master-0").OwnerReferences =
				sample.OwnedBy("CatalogSource", "redhat-operators")
			c.Waiting("redhat-operators", "ImagePullBackOff", "")
		},
		"a user's broken app": func(c cluster) { c.CannotCreate("shop", "web", "") },
		"a cron job at work": func(c cluster) {
			c.AddJob("openshift-dns", "a", "").OwnerReferences = sample.OwnedBy("CronJob", "cron")
		},
		"a cron job's old failure": func(c cluster) {
			failed := c.AddJob("openshift-dns", "a", batchv1.JobFailed)
			failed.OwnerReferences, failed.CreationTimestamp = sample.OwnedBy("CronJob", "cron"), sample.Ago(time.Hour)
			c.AddJob("openshift-dns", "b", batchv1.JobComplete).OwnerReferences = failed.OwnerReferences
		},
		"a resolution failure that outlived its hop": func(c cluster) {
			c.Subscribe("ResolutionFailed", "clusterserviceversion demo.v0 exists and is not referenced by a subscription")
		},
	} {
		state := sample.Healthy()
		change(state)
		NewWithT(t).Expect(state.Snapshot()).To(BeConverged(target()), name)
	}
}

func TestNamespacesCanBeAddedAndLeftOut(t *testing.T) {
	g, state := NewWithT(t), sample.Healthy()
	state.CannotCreate("shop-eu", "web", "")
	state.CannotCreate("openshift-logging", "web", "")
	g.Expect(state.Snapshot()).To(MeetGoal(Workloads, Target{Exclude: []string{"openshift-logging"}}))
	g.Expect(state.Snapshot()).
		To(BeHeldUpBy(snapshot.Ref{Kind: "Deployment", Namespace: "shop-eu", Name: "web"}, Target{Include: []string{"shop-*"}}))
}

func TestAMatcherFailureStandsAlone(t *testing.T) {
	g, state, matcher := NewWithT(t), sample.Healthy(), MeetGoal(Nodes, Target{})
	state.Down("worker-0", 0)
	g.Expect(matcher.Match(state.Snapshot())).To(BeFalse())
	g.Expect(matcher.FailureMessage(nil)).To(ContainSubstring("goal nodes is unmet\n  Node/worker-0: Ready=Unknown"))
	g.Expect(matcher.Match("a string")).Error().To(HaveOccurred())
}
