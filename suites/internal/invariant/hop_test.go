package invariant

import (
	"cmp"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/suites/internal/timeline"
)

// hop plays states of a real-time cluster on AWS with three masters, and judges them with the defaults.
type hop struct {
	sample.Cluster
	recorder *timeline.Recorder
	now      time.Time
	// stopped is true while the states are not seen.
	stopped bool
}

func newHop(t *testing.T) *hop {
	everything := func(*snapshot.Snapshot) func(string) bool { return func(string) bool { return true } }
	recorder, err := timeline.Record(filepath.Join(t.TempDir(), "timeline"), timeline.Journal{}, time.Now, everything)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { NewWithT(t).Expect(recorder.Close()).To(Succeed()) })
	h := &hop{Cluster: sample.Healthy(), recorder: recorder, now: sample.Now()}
	h.AddNode("master-1", sample.Version)
	h.AddNode("master-2", sample.Version)
	h.addDNSPod(40)
	h.lasts(time.Minute)
	return h
}

func (h *hop) addDNSPod(restarts int32) *corev1.Pod {
	pod := h.AddPod("openshift-dns", "dns", "worker-0")
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "dns", RestartCount: restarts}}
	return pod
}

func (h *hop) lasts(span time.Duration) {
	for _, object := range h.Cluster {
		object.SetUID(cmp.Or(object.GetUID(), types.UID(object.GetName())))
	}
	if !h.stopped {
		h.recorder.Observe(h.Snapshot().At(h.now), h.now)
	}
	h.now = h.now.Add(span)
}

// unobserved plays a time in which hopcheck is not running.
func (h *hop) unobserved(play func()) {
	from := h.now
	h.stopped = true
	h.lasts(time.Minute)
	play()
	h.stopped = false
	h.recorder.Resume(from, h.now)
	h.now = h.now.Add(time.Second)
	h.lasts(time.Minute)
}

func (h *hop) infrastructure() *configv1.InfrastructureStatus {
	return &sample.Get[*configv1.Infrastructure](h.Cluster, platform.ConfigName).Status
}

// becomes gives an operator a condition, as of now.
func (h *hop) becomes(operator, state, reason string) {
	h.SetOperatorCondition(operator, state, reason, "", sample.Now().Sub(h.now))
}

func (h *hop) setReady(name string, status corev1.ConditionStatus) {
	h.Node(name).Status.Conditions = []corev1.NodeCondition{
		{Type: corev1.NodeReady, Status: status, LastTransitionTime: metav1.NewTime(h.now)},
	}
}

// flap has worker-0 go unready, and come back in the same boot.
func (h *hop) flap() {
	h.setReady("worker-0", corev1.ConditionUnknown)
	h.lasts(10 * time.Second)
	h.setReady("worker-0", corev1.ConditionTrue)
	h.lasts(time.Minute)
}

func (h *hop) reboot(name string, takes time.Duration) {
	h.setReady(name, corev1.ConditionUnknown)
	h.lasts(takes)
	h.setReady(name, corev1.ConditionTrue)
	h.Node(name).Status.NodeInfo.BootID = h.now.String()
	h.lasts(time.Minute)
}

// updating plays a node's update around what happens while it is drained. The uncordon comes before currentConfig.
func (h *hop) updating(name string, drained func()) {
	node, config := h.Node(name), "rendered-"+h.now.String()
	node.Annotations[platform.DesiredConfigAnnotation] = config
	node.Spec.Unschedulable = true
	h.lasts(time.Minute)
	drained()
	node.Spec.Unschedulable = false
	h.lasts(time.Second)
	node.Annotations[platform.CurrentConfigAnnotation] = config
	h.lasts(time.Second)
}

func (h *hop) update(name string, rebootTakes time.Duration) {
	h.updating(name, func() { h.reboot(name, rebootTakes) })
}

func (h *hop) crash(times int32, reason string) {
	status := &sample.Get[*corev1.Pod](h.Cluster, "dns").Status.ContainerStatuses[0]
	status.RestartCount += times
	status.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{ExitCode: 255, Reason: reason}
	h.lasts(time.Minute)
}

func (h *hop) seen() Hop {
	window := h.recorder.Since(sample.Now().Add(time.Second))
	window.To = h.now
	return Hop{Window: window, Cluster: h.Snapshot()}
}

// found holds, by invariant, whether it fails or flakes and for which object.
type found map[string]string

func tripped(j Hop) found {
	all := found{}
	for _, invariant := range Invariants() {
		verdict := invariant.Judge(j)
		for _, finding := range verdict.Findings {
			if finding.Fails {
				all[invariant.Name] = "fails " + finding.Object.Name
				break
			}
			all[invariant.Name] = "flakes " + verdict.Findings[0].Object.Name
		}
	}
	return all
}

type trips struct {
	play func(*hop)
	want found
}

func expectTrips(t *testing.T, cases map[string]trips) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			h := newHop(t)
			if c.want == nil {
				c.want = found{}
			}

			c.play(h)

			NewWithT(t).Expect(tripped(h.seen())).To(Equal(c.want))
		})
	}
}

func verdictOf(name string, j Hop) Verdict {
	for _, invariant := range Invariants() {
		if invariant.Name == name {
			return invariant.Judge(j)
		}
	}
	panic("no invariant is called " + name)
}
