package invariant

import (
	"strconv"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

const etcdNamespace = "openshift-etcd"

// failInstallers plays so many tries at revision 7 on a node.
func (h *hop) failInstallers(node string, times int) {
	for failures := range times {
		pod := h.AddPod(etcdNamespace, platform.InstallerName(7, failures, node), node)
		pod.CreationTimestamp = metav1.NewTime(h.now)
		pod.Status.Phase = corev1.PodFailed
		exit := &corev1.ContainerStateTerminated{ExitCode: 1, Reason: "Error", Message: "no space left on device"}
		pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "installer", State: corev1.ContainerState{Terminated: exit}}}
		h.lasts(time.Minute)
		h.lasts(time.Minute)
	}
}

func (h *hop) runEtcd(node string, revision int) {
	pod := h.AddPod(etcdNamespace, "etcd-"+node, node)
	pod.Annotations[corev1.MirrorPodAnnotationKey] = "hash"
	pod.Labels[platform.StaticPodRevisionLabel] = strconv.Itoa(revision)
	h.lasts(time.Minute)
}

func TestFailedInstallers(t *testing.T) {
	const check, first = "installer-failures", "installer-7-master-0"
	missing := func(h *hop) {
		h.SetOperatorCondition("etcd", "Degraded=True",
			"MissingStaticPodController_SyncError", "MissingStaticPodControllerDegraded: static pod "+
				`lifecycle failure - static pod: "etcd" in namespace: "openshift-etcd" for revision: 7 on node: "master-0" didn't show up, waited: 3m0s`, 0)
		h.lasts(time.Minute)
	}
	expectTrips(t, map[string]trips{
		"one that is retried": {func(h *hop) {
			h.failInstallers("master-0", 1)
			h.runEtcd("master-0", 7)
		}, found{check: "flakes " + first}},
		"one whose revision is overtaken": {
			func(h *hop) { h.failInstallers("master-0", 1); h.runEtcd("master-0", 8) }, found{check: "flakes " + first},
		},
		"one whose revision never arrives": {
			func(h *hop) { h.failInstallers("master-0", 1); h.runEtcd("master-0", 6) }, found{check: "fails " + first},
		},
		"one that is the last word": {func(h *hop) { h.failInstallers("master-0", 1) }, found{check: "fails " + first}},
		"one whose retry succeeded": {func(h *hop) {
			h.failInstallers("master-0", 1)
			h.AddPod(etcdNamespace, platform.InstallerName(7, 1, "master-0"), "master-0").Status.Phase = corev1.PodSucceeded
		}, found{check: "flakes " + first}},
		"one that a drain has removed": {func(h *hop) {
			h.failInstallers("master-0", 1)
			delete(h.Cluster, snapshot.Ref{Kind: "Pod", Namespace: etcdNamespace, Name: first})
		}, found{check: "flakes " + first}},
		"five on one node": {
			func(h *hop) { h.failInstallers("master-0", 5); h.runEtcd("master-0", 7) }, found{check: "fails installer-7-retry-4-master-0"},
		},
		"three on each of two nodes": {func(h *hop) {
			for _, node := range []string{"master-0", "master-1"} {
				h.failInstallers(node, 3)
				h.runEtcd(node, 7)
			}
		}, found{check: "flakes installer-7-retry-2-master-0"}},
		"one in a gap": {
			func(h *hop) {
				h.unobserved(func() { h.failInstallers("master-0", 1); h.runEtcd("master-0", 7) })
			}, found{check: "flakes " + first},
		},
		"a pod of that name elsewhere": {func(h *hop) {
			h.AddPod("openshift-dns", first, "master-0").Status.Phase = corev1.PodFailed
			h.lasts(time.Minute)
		}, nil},
		"a static pod that shows up late": {
			func(h *hop) { missing(h); h.runEtcd("master-0", 7) }, found{check: "flakes etcd", "operator-degraded": "flakes etcd"},
		},
		"a static pod that never shows up": {missing, found{check: "fails etcd", "operator-degraded": "flakes etcd"}},
	})
}

func TestAnInstallerThatFailedBeforeTheHopIsNotTheHops(t *testing.T) {
	g, h := NewWithT(t), newHop(t)
	h.failInstallers("master-0", 1)
	began := h.now
	h.lasts(time.Minute)
	j := h.seen()

	j.From = began

	g.Expect(j.installers()).To(Equal(Verdict{}))
}

func TestTheLimitOnFailedInstallers(t *testing.T) {
	g, h := NewWithT(t), newHop(t)
	h.failInstallers("master-0", 1)
	h.runEtcd("master-0", 7)
	j := h.seen()

	j.Limits.InstallerFailures = scenario.Limit[int]{Fail: new(0)}

	g.Expect(j.installers().Findings).
		To(ConsistOf(And(HaveField("Fails", true), HaveField("Message", HaveSuffix("no space left on device")))))
}
