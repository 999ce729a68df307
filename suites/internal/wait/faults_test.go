package wait

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/rules"
	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/fixtures"
	"github.com/hopcheck/hopcheck/internal/platform"
)

const attacherFault = "csi-attacher-forbidden"

// onset is what a built-in fault shows from its first moment on, when all else in the update has been done.
type onset struct {
	show   func(sample.Cluster)
	ending report.Ending
	root   string
}

// newPod adds an operator's one pod, made at the onset.
func newPod(c sample.Cluster, reason, message string) *corev1.Pod {
	c.BeginUpdate("dns")
	c.AddDeployment("openshift-dns", "dns-operator", "master-0")
	pod := c.Waiting("dns-operator-0", reason, message)
	pod.CreationTimestamp = sample.Ago(0)
	return pod
}

// crashLoop has the kubelet's back-off of 10, 20 and 40 seconds between the first restarts.
func crashLoop(c sample.Cluster, elapsed time.Duration) {
	status := &newPod(c, "CrashLoopBackOff", "").Status.ContainerStatuses[0]
	for _, restart := range []time.Duration{0, 10 * time.Second, 30 * time.Second, 70 * time.Second} {
		if elapsed >= restart {
			status.RestartCount++
		}
	}
}

func stallingFaults(elapsed time.Duration) map[string]onset {
	return map[string]onset{
		"budget-blocks-drain": {blockDrain, report.Proven, "PodDisruptionBudget"},
		"pod-never-terminates": {func(c sample.Cluster) {
			c.Drain("master-0", 0)
			pod := c.AddPod("shop", "db", "master-0")
			pod.DeletionTimestamp, pod.Finalizers = new(sample.Ago(-30*time.Second)), []string{"example.com/keep"}
		}, report.Proven, "Pod"},
		"on-disk-drift": {func(c sample.Cluster) { c.Degrade("worker-1", "unexpected on-disk state") }, report.Proven, "Node"},
		"unsigned-release": {func(c sample.Cluster) {
			c.RefuseUpdate("RetrievePayload", "The update cannot be verified: unable to verify against keyrings")
		}, report.Proven, "ClusterVersion"},
		"admin-ack-required": {func(c sample.Cluster) {
			c.RefuseUpdate("PreconditionChecks", `Precondition "ClusterVersionUpgradeable" failed`)
			c.SetVersionCondition("Upgradeable=False", "AdminAckRequired", "acknowledge the removed APIs", 0)
		}, report.Proven, "ConfigMap"},
		"image-pull-fails": {func(c sample.Cluster) { newPod(c, "ErrImagePull", "manifest unknown") }, report.Proven, "Deployment"},
		"webhook-down": {func(c sample.Cluster) {
			c.CannotCreate("openshift-dns", "dns", `failed calling webhook "policy.example.com"`)
			c.Add(&admissionv1.ValidatingWebhookConfiguration{ObjectMeta: sample.Meta("", "policy"),
				Webhooks: []admissionv1.ValidatingWebhook{{
					Name: "policy.example.com",
					ClientConfig: admissionv1.WebhookClientConfig{
						Service: &admissionv1.ServiceReference{Namespace: "policy", Name: "policy"},
					},
				}}})
		}, report.Proven, "ValidatingWebhookConfiguration"},
		"node-never-returns": {func(c sample.Cluster) {
			c.Drain("master-0", 0)
			c.Down("master-0", 0)
		}, report.Stalled, "Node"},
		"operator-crash-loops": {func(c sample.Cluster) { crashLoop(c, elapsed) }, report.Stalled, "Pod"},
		"job-needs-control-plane": {func(c sample.Cluster) {
			c.Host()
			c.AddJob("openshift-cnv", "install-strategy", "")
			c.AddPod("openshift-cnv", "install-strategy-0", "").OwnerReferences = sample.OwnedBy("Job", "install-strategy")
			c.Unschedulable("install-strategy-0", "0/2 nodes are available").Spec.NodeSelector = map[string]string{platform.MasterLabel: ""}
		}, report.Proven, "Job"},
		attacherFault: {func(c sample.Cluster) {
			c.AddDeployment("openshift-image-registry", "registry", "worker-0")
			claim := &corev1.PersistentVolumeClaim{ObjectMeta: sample.Meta("openshift-image-registry", "data")}
			claim.Spec.VolumeName = "disk"
			source := corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data"}}
			c.Starting("registry-0").Spec.Volumes = []corev1.Volume{{VolumeSource: source}}
			attachment := &storagev1.VolumeAttachment{ObjectMeta: sample.Meta("", "disk")}
			attachment.Spec.NodeName, attachment.Spec.Source.PersistentVolumeName = "worker-0", new("disk")
			c.Add(claim, attachment)
			c.AddPod("drivers", "driver", "master-0").Spec.Containers[0].Name = "attacher"
		}, report.Proven, "ServiceAccount"},
		"no-platform-status-backfill": {func(c sample.Cluster) {
			sample.Get[*configv1.Infrastructure](c, "cluster").Status.PlatformStatus = nil
		}, report.Proven, "Infrastructure"},
		"os-pull-ignores-proxy": {func(c sample.Cluster) {
			c.Degrade("worker-0", "failed to update OS: pinging container registry quay.io: dial tcp: i/o timeout")
			daemon := &appsv1.DaemonSet{ObjectMeta: sample.Meta(platform.MachineConfigNamespace, platform.MachineConfigDaemonName)}
			daemon.Spec.Template.Spec.Containers = []corev1.Container{{Name: platform.MachineConfigDaemonName}}
			proxy := &configv1.Proxy{ObjectMeta: sample.Meta("", "cluster")}
			proxy.Spec.HTTPSProxy, proxy.Status.HTTPSProxy = "http://proxy.test", "http://proxy.test"
			c.Add(daemon, proxy)
		}, report.Proven, "DaemonSet"},
	}
}

// otherFaults do not leave a wait to end by a clock. The first is noticed at once, and the rest converge.
func otherFaults() []string {
	return []string{
		"another-updater",
		"event-storm", "installer-fails", "kubelet-hangs", "node-reboots-twice", "operator-crashes-then-starts", "operator-restarts-late",
		"pool-ignores-max-unavailable", "router-starts-slowly", "slow-but-healthy",
	}
}

// withAttachersLog goes through files, since only those and a cluster can give a snapshot logs.
func withAttachersLog(t *testing.T, cluster *snapshot.Snapshot) func(time.Duration) *snapshot.Snapshot {
	const denial = `volumeattachments is forbidden: User "system:serviceaccount:drivers:driver" cannot list resource "volumeattachments"`
	g, dir := NewWithT(t), t.TempDir()
	g.Expect(cluster.Save(dir, nil)).To(Succeed())
	g.Expect(snapshot.SaveLog(dir, snapshot.Ref{Namespace: "drivers", Name: "driver"}, "attacher", false, []byte(denial))).To(Succeed())
	cluster, err := snapshot.ReadCapture(t.Context(), nil, dir)
	g.Expect(err).NotTo(HaveOccurred())
	return func(time.Duration) *snapshot.Snapshot { return cluster }
}

// TestMinutesToVerdict holds the table of docs/performance.md to what the default clocks of a real cluster give.
func TestMinutesToVerdict(t *testing.T) {
	g := NewWithT(t)
	page, err := os.ReadFile("../../../docs/performance.md")
	g.Expect(err).NotTo(HaveOccurred())
	names := slices.Sorted(maps.Keys(stallingFaults(0)))
	g.Expect(fixtures.Names("faults")).To(ConsistOf(slices.Concat(names, otherFaults())))
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			shown := scripted(func(c sample.Cluster, elapsed time.Duration) { stallingFaults(elapsed)[name].show(c) })
			if name == attacherFault {
				shown = withAttachersLog(t, shown(0))
			}
			status, took := playToEnd(converge.Target{}, shown)
			g, fault := NewWithT(t), stallingFaults(0)[name]
			g.Expect(status.Ending).To(Equal(fault.ending), "%s", status.Causes)
			g.Expect(status.Causes[0].Object.Kind).To(Equal(fault.root))
			row := fmt.Sprintf("| `%s` | %.1f |", name, took.Minutes())
			g.Expect(strings.Contains(string(page), row)).To(BeTrue(), "the page lacks the row %s", row)
		})
	}
}

func TestAnErrorThatRepeatsEndsAWaitOnlyIfNothingElseIsGoingOn(t *testing.T) {
	const looping = 30 * time.Second
	for name, c := range map[string]struct {
		besides func(sample.Cluster, time.Duration)
		after   time.Duration
	}{
		"nothing":        {func(sample.Cluster, time.Duration) {}, 10*time.Minute + looping},
		"a node is away": {func(c sample.Cluster, _ time.Duration) { c.Down("worker-0", 0) }, 30 * time.Minute},
		"a node updates": {func(c sample.Cluster, _ time.Duration) { c.Drain("worker-0", 0) }, time.Hour},
		"a pod is starting": {func(c sample.Cluster, _ time.Duration) {
			c.AddDeployment("openshift-monitoring", "database", "worker-0")
			c.Starting("database-0")
		}, 29*time.Minute + tick},
		"a count moves": {func(c sample.Cluster, elapsed time.Duration) {
			c.SetOperatorCondition("ingress",
				"Progressing=True", "", fmt.Sprintf("%d out of 9 updated", min(elapsed/(8*time.Minute), 5)), 0)
		}, 50 * time.Minute},
		"a startup probe allows an hour": {func(c sample.Cluster, _ time.Duration) {
			c.AddDeployment("openshift-monitoring", "database", "worker-0")
			pod := c.Waiting("database-0", "", "")
			pod.Spec.Containers[0].StartupProbe = &corev1.Probe{PeriodSeconds: 60, FailureThreshold: 60}
			pod.Status.ContainerStatuses[0].State = corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: sample.Ago(0)}}
		}, 70*time.Minute + tick},
	} {
		t.Run(name, func(t *testing.T) {
			ending, after := play(func(state sample.Cluster, elapsed time.Duration) {
				crashLoop(state, elapsed)
				c.besides(state, elapsed)
			})
			NewWithT(t).Expect(ending).To(Equal(report.Stalled))
			NewWithT(t).Expect(after).To(Equal(c.after))
		})
	}
}

func TestAUsersRuleEndsAWaitThatWouldHaveConverged(t *testing.T) {
	own := &rules.Set{Rules: []rules.Rule{{Name: "no-aws", Kind: "Infrastructure", Condition: `self.status.platformStatus.type == "AWS"`}}}
	status, _ := playToEnd(converge.Target{Rules: own}, scripted(func(sample.Cluster, time.Duration) {}))
	NewWithT(t).Expect(status).To(And(HaveField("Ending", report.Proven), HaveField("Causes", ConsistOf(HaveField("Rule", "no-aws")))))

	own.Rules[0].Severity = rules.Warning
	status, _ = playToEnd(converge.Target{Rules: own}, scripted(func(sample.Cluster, time.Duration) {}))
	NewWithT(t).Expect(status.Ending).To(Equal(report.Reached))
}
