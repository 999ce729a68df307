package diagnose

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	apiserverv1 "github.com/openshift/api/apiserver/v1"
	configv1 "github.com/openshift/api/config/v1"
	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// running puts the cluster on another release, from which it is offered the updates.
func running(version string, offered ...string) func(cluster) {
	return func(c cluster) {
		c.Add(sample.Machines(version).Objects()...)
		status := &c.ClusterVersion().Status
		status.Desired.Version, status.History[0].Version, status.AvailableUpdates = version, version, nil
		for _, update := range offered {
			status.AvailableUpdates = append(status.AvailableUpdates, configv1.Release{Version: update})
		}
		for _, operator := range snapshot.All[*configv1.ClusterOperator](c.Snapshot()) {
			operator.Status.Versions[0].Version = version
		}
	}
}

// machineConfigHolds has the operator hold the next minor, while the workers are paused on the last one.
func machineConfigHolds(reason string) func(cluster) {
	return inOrder(rendered("worker"), pausing("worker"), func(c cluster) {
		c.SetVersionCondition("Upgradeable=False", reason, "", time.Hour)
		c.SetOperatorCondition("machine-config", "Upgradeable=False", reason, "", time.Hour)
	})
}

func unnamedGate(c cluster) {
	running("5.0.1")(c)
	c.ClusterVersion().Spec.DesiredUpdate = &configv1.Update{Version: "5.1.0", Image: sample.NextImage}
	const reason = "RiskNameNotCompatibleWithReasonProperty"
	c.SetVersionCondition("Upgradeable=False", reason, "Some APIs are removed.", time.Hour)
	c.SetVersionCondition("ReleaseAccepted=False", "PreconditionChecks",
		`image="`+sample.NextImage+`": Precondition "ClusterVersionUpgradeable" failed because of "`+reason+`"`, time.Minute)
}

func gateMechanisms() map[string]mechanism {
	return map[string]mechanism{
		"admin gate that no condition names": {inOrder(unnamedGate, func(c cluster) {
			gates := sample.Meta(platform.GatesNamespace, platform.GatesName)
			c.Add(&corev1.ConfigMap{ObjectMeta: gates, Data: map[string]string{"ack-5.0-kube-1.37-api-removals": "Some APIs are removed."}},
				&corev1.ConfigMap{ObjectMeta: sample.Meta(platform.AcksNamespace, platform.AcksName)})
		}), ruleAdminAck, Proven, "ConfigMap/openshift-config/admin-acks"},
		"version cap, in today's words": {
			held("ClusterServiceVersions blocking minor version upgrades to 4.18 " +
				"or higher:\n- maximum supported OCP version for dell/csm.v1.2 is 4.17"),
			ruleVersionCap, Proven, "ClusterServiceVersion/dell/csm.v1.2",
		},
	}
}

func TestACaptureWithoutTheGatesSaysToCollectThem(t *testing.T) {
	state := sample.Healthy()
	unnamedGate(state)
	NewWithT(t).Expect(Diagnose(readCapture(t, mustGather(t, state)), Question{}).Causes[0]).To(And(
		HaveField("Rule", ruleReleaseRefused), HaveField("Collect", ContainElement(ContainSubstring(platform.GatesName)))))
}

func cappedAt(minor string) func(cluster) {
	return func(c cluster) {
		csv := c.AddCSV("demo.v1", olmv1alpha1.CSVPhaseSucceeded, "")
		csv.Annotations["olm.properties"] = `[{"type":"olm.maxOpenShiftVersion","value":"` + minor + `"}]`
	}
}

func removedIn(kubernetes string) func(cluster) {
	return func(c cluster) {
		count := &apiserverv1.APIRequestCount{ObjectMeta: sample.Meta("", "old.v1beta1")}
		count.Status.RemovedInRelease = kubernetes
		count.Status.CurrentHour.ByNode = []apiserverv1.PerNodeAPIRequestLog{
			{ByUser: []apiserverv1.PerUserAPIRequestCount{{UserName: "shop"}}},
		}
		c.Add(count)
	}
}

// onChannel lists no update, on a release that is in the other channels.
func onChannel(channel string, others ...string) func(cluster) {
	return func(c cluster) {
		cv := c.ClusterVersion()
		cv.Spec.Channel, cv.Status.Desired.Channels, cv.Status.AvailableUpdates = channel, others, nil
	}
}

func releasePredictions() map[string]prediction {
	to := func(version string) scenario.Hop { return scenario.Hop{To: version} }
	controlPlane := scenario.Hop{ControlPlaneOnly: true}
	from422, host := running("4.22.3", "4.23.0", "5.0.1"), func(c cluster) { c.Host() }
	return map[string]prediction{
		"4.22 to 5.0":                  {change: from422, hop: to("5.0.1")},
		"4.22 to 4.23":                 {change: from422, hop: to("4.23.0")},
		"4.23 to 5.0":                  {change: running("4.23.1", "5.0.1"), hop: to("5.0.1")},
		"4.21 to 5.0":                  {running("4.21.3"), to("5.0.1"), ruleReleaseRefused, true},
		"4.22 to 5.1":                  {from422, to("5.1.0"), ruleReleaseRefused, true},
		"a cap of 4.23, to 5.0":        {change: inOrder(from422, cappedAt("4.23")), hop: to("5.0.1")},
		"a cap of 5.0, to 4.23":        {change: inOrder(from422, cappedAt("5.0")), hop: to("4.23.0")},
		"a cap of 4.22, to 5.0":        {inOrder(from422, cappedAt("4.22")), to("5.0.1"), ruleVersionCap, true},
		"a cap of 4.23, to 5.1":        {inOrder(running("5.0.1", "5.1.0"), cappedAt("4.23")), to("5.1.0"), ruleVersionCap, true},
		"a cap of 4.23, from 4.23":     {inOrder(running("4.23.1", "5.0.1"), cappedAt("4.23")), to("5.0.1"), ruleVersionCap, true},
		"an API removed long ago":      {change: removedIn("1.26")},
		"an API that is gone by now":   {change: removedIn("1.30")},
		"an API removed after this":    {change: removedIn("1.32")},
		"a gate for boot images":       {machineConfigHolds("ClusterBootImageSkewError"), controlPlane, ruleGate, true},
		"a gate for cgroups":           {machineConfigHolds("ClusterOnCgroupV1"), controlPlane, ruleGate, true},
		"a gate for the kubelet's age": {machineConfigHolds("KubeletSkewUnsupported"), controlPlane, rulePaused, true},
		"a gate for another pool": {inOrder(func(c cluster) {
			setPool(addPool(c, "infra"), "ImageBuildDegraded", "True", "", time.Hour)
		}, machineConfigHolds("DegradedPool")), controlPlane, ruleImageBuild, true},
		"a minor in the next channel":    {change: onChannel("stable-4.17", "stable-4.17", "stable-4.18"), rule: ruleNotRequested},
		"a minor in no channel yet":      {change: onChannel("stable-4.17", "stable-4.17"), rule: ruleNotRequested, blocks: true},
		"a minor that its channel lacks": {change: onChannel("stable-4.18"), rule: ruleNotRequested, blocks: true},
		"a patch in the hop's channel": {
			onChannel("stable-4.17"), scenario.Hop{To: "4.17.9", Channel: "fast-4.17"}, ruleNotRequested, false,
		},
		"a hosted cluster with no channel": {inOrder(host, onChannel("")), to("4.17.9"), ruleNotRequested, false},
		"a cluster with no channel":        {onChannel(""), to("4.17.9"), ruleNotRequested, true},
		"a hosted worker labelled as a master": {change: inOrder(host, func(c cluster) {
			c.Node("worker-0").Labels[platform.ControlPlaneLabel], c.Node("worker-0").Spec.Unschedulable = "", true
		}), rule: ruleCordoned},
	}
}

func TestASkippedMinorNamesTheFirstHop(t *testing.T) {
	state := sample.Healthy()
	running("4.22.3")(state)
	forecast := Preflight(state.Snapshot(), Intent{Hop: scenario.Hop{To: "5.1.0"}})
	NewWithT(t).Expect(forecast.Causes).To(ConsistOf(HaveField("Remedy", ContainSubstring("beginning with 5.0"))))
}
