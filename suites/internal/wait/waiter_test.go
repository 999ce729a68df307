package wait

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

const tick = 10 * time.Second

// play shows a waiter, with the default timings, the state that script gives for each tick.
func play(script func(c sample.Cluster, elapsed time.Duration)) (report.Ending, time.Duration) {
	status, elapsed := playToEnd(converge.Target{}, scripted(script))
	return status.Ending, elapsed
}

func scripted(script func(c sample.Cluster, elapsed time.Duration)) func(time.Duration) *snapshot.Snapshot {
	return func(elapsed time.Duration) *snapshot.Snapshot {
		state := sample.Healthy()
		script(state, elapsed)
		return state.Snapshot()
	}
}

func playToEnd(target converge.Target, shown func(elapsed time.Duration) *snapshot.Snapshot) (Status, time.Duration) {
	waiter := NewWaiter(target, scenario.Timings{})
	for elapsed := time.Duration(0); ; elapsed += tick {
		if status := waiter.Observe(shown(elapsed).At(sample.Now().Add(elapsed))); status.Ending != "" {
			return status, elapsed
		}
	}
}

func blockDrain(c sample.Cluster) {
	c.Drain("worker-0", 0)
	c.AddDeployment("shop", "db", "worker-0")
	c.AddPDB("shop", "db", "db", 1, 1, 1)
}

func rollStaticPod(c sample.Cluster, revision int) {
	c.SetOperatorCondition("etcd", "Progressing=True", "NodeInstaller", "", 0)
	pod := c.AddPod("openshift-etcd", "etcd-master-0", "master-0")
	pod.Labels["revision"], pod.Annotations[corev1.MirrorPodAnnotationKey] = strconv.Itoa(revision), "hash"
}

func every(period, elapsed time.Duration) bool { return elapsed%period == 0 }

func TestEndings(t *testing.T) {
	for name, c := range map[string]struct {
		script func(sample.Cluster, time.Duration)
		ending report.Ending
		after  time.Duration
	}{
		"goals must hold for the settle period": {func(c sample.Cluster, elapsed time.Duration) {
			if elapsed == 50*time.Second {
				c.SetOperatorCondition("dns", "Degraded=True", "", "", 0)
			}
		}, report.Reached, 2 * time.Minute},
		"a proven cause is confirmed": {func(c sample.Cluster, _ time.Duration) { blockDrain(c) }, report.Proven, 2 * time.Minute},
		"a flicker does not restart the confirmation": {func(c sample.Cluster, elapsed time.Duration) {
			c.Drain("worker-1", 0)
			if elapsed != time.Minute {
				blockDrain(c)
			}
		}, report.Proven, 2 * time.Minute},
		"a proven cause that someone fixes ends nothing": {func(c sample.Cluster, elapsed time.Duration) {
			if elapsed < 110*time.Second {
				blockDrain(c)
			}
		}, report.Reached, 170 * time.Second},
		"a refusal that might pass gets its grace": {func(c sample.Cluster, _ time.Duration) {
			c.RefuseUpdate("PreconditionChecks", `Precondition "EtcdRecentBackup" failed`)
		}, report.Refused, 10 * time.Minute},
		"a flapping condition is no progress": {func(c sample.Cluster, elapsed time.Duration) {
			c.SetOperatorCondition("dns",
				"Degraded="+map[bool]string{true: "True", false: "False"}[every(2*tick, elapsed)], "", elapsed.String(), 0)
		}, report.Stalled, 30*time.Minute + 2*tick},
		"a recreated pod is no progress": {func(c sample.Cluster, elapsed time.Duration) {
			c.AddDeployment("openshift-dns", "dns", "worker-0")
			c.Starting("dns-0").Name = fmt.Sprint("dns-", elapsed)
		}, report.Stalled, 30 * time.Minute},
		"a count that falls and rises is no progress": {func(c sample.Cluster, elapsed time.Duration) {
			c.BeginUpdate("dns")
			c.SetVersionCondition("Progressing=True", "", fmt.Sprintf("Working towards 4.18.3: %d of 900 done", 9-elapsed/tick%9), 0)
		}, report.Stalled, 30 * time.Minute},
		"an operand that is rewritten without end is no progress": {func(c sample.Cluster, elapsed time.Duration) {
			c.CannotCreate("openshift-dns", "dns", "")
			sample.Get[*appsv1.Deployment](c, "dns").Spec.Template.Labels["hash"] = elapsed.String()
		}, report.Stalled, 30*time.Minute + 4*tick},
		"static pods that roll by revision are progress": {func(c sample.Cluster, elapsed time.Duration) {
			if elapsed < 80*time.Minute {
				rollStaticPod(c, int(elapsed/(20*time.Minute)))
			}
		}, report.Reached, 81 * time.Minute},
		"revisions without end are no progress": {func(c sample.Cluster, elapsed time.Duration) {
			rollStaticPod(c, int(elapsed/time.Minute))
		}, report.Stalled, 39 * time.Minute},
		"nodes from an autoscaler are no progress": {func(c sample.Cluster, elapsed time.Duration) {
			c.SetOperatorCondition("dns", "Degraded=True", "", "", 0)
			c.AddNode(fmt.Sprint("worker-", elapsed), sample.Version)
		}, report.Stalled, 30 * time.Minute},
		"a node gets the drain's hour": {func(c sample.Cluster, _ time.Duration) {
			c.Drain("worker-0", 0)
			c.Down("worker-0", 0)
		}, report.Stalled, time.Hour},
		"a slow drain that moves is not failed": {func(c sample.Cluster, elapsed time.Duration) {
			for left := 4 - int(elapsed/(50*time.Minute)); left > 0; left-- {
				c.Drain("worker-0", 0)
				c.AddPod("shop", strconv.Itoa(left), "worker-0")
			}
		}, report.Reached, 201 * time.Minute},
		"a pod may take its whole grace period": {func(c sample.Cluster, elapsed time.Duration) {
			if elapsed < 2*time.Hour {
				c.Drain("worker-0", 0)
				c.AddPod("shop", "db", "worker-0").DeletionTimestamp = new(sample.Ago(-2 * time.Hour))
			}
		}, report.Reached, 121 * time.Minute},
		"the timeout is the last resort": {func(c sample.Cluster, elapsed time.Duration) {
			c.Drain("worker-0", 0)
			c.Node("worker-0").Annotations[platform.DesiredConfigAnnotation] = elapsed.String()
		}, report.TimedOut, 4 * time.Hour},
		"a slow rollout that moves is not failed": {func(c sample.Cluster, elapsed time.Duration) {
			done := min(int32(elapsed/(25*time.Minute)), 4)
			c.Add(&appsv1.DaemonSet{ObjectMeta: sample.Meta("openshift-dns", "dns"),
				Status: appsv1.DaemonSetStatus{
					DesiredNumberScheduled: 4,
					CurrentNumberScheduled: 4,
					NumberAvailable:        4,
					UpdatedNumberScheduled: done,
				}})
		}, report.Reached, 101 * time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			ending, after := play(c.script)
			NewWithT(t).Expect([]any{ending, after}).To(Equal([]any{c.ending, c.after}))
		})
	}
}
