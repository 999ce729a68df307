package timeline

import (
	"fmt"
	"maps"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/changed"
	"github.com/hopcheck/hopcheck/internal/platform"
)

type counter struct {
	uid       types.UID
	container string
}

// reading compares the counters of the objects that have changed with their last values.
type reading struct {
	// before is nil for a run's first snapshot. A resumed run then goes by what is dated in its gap.
	before, now map[counter]int32
	inGap       func(time.Time) bool
}

// counts gives the crashes, failed installers and warnings since the last snapshot.
func (o *observer) counts(cluster *snapshot.Snapshot, inGap func(time.Time) bool) (found []Interval) {
	r := reading{before: o.counted, now: map[counter]int32{}, inGap: inGap}
	var outdated []counter
	pods, events := snapshot.All[*corev1.Pod](cluster), snapshot.All[*corev1.Event](cluster)
	for old, pod := range changed.Between(o.pods, pods) {
		if old != nil {
			outdated = append(outdated, countersOf(old)...)
		}
		if pod != nil && platform.OwnsNamespace(pod.Namespace) {
			found = append(found, r.crashes(pod)...)
			found = append(found, r.failedInstaller(pod)...)
		}
	}
	for old, event := range changed.Between(o.events, events) {
		if old != nil {
			outdated = append(outdated, counter{uid: old.UID})
		}
		if event != nil {
			found = append(found, r.warnings(event)...)
		}
	}
	o.pods, o.events = pods, events
	o.replaceCounters(outdated, r.now)
	return found
}

func countersOf(pod *corev1.Pod) []counter {
	counters := []counter{{uid: pod.UID}}
	for _, container := range platform.Containers(pod) {
		counters = append(counters, counter{pod.UID, container.Name})
	}
	return counters
}

func (o *observer) replaceCounters(outdated []counter, fresh map[counter]int32) {
	if o.counted == nil {
		o.counted = map[counter]int32{}
	}
	for _, c := range outdated {
		delete(o.counted, c)
	}
	maps.Copy(o.counted, fresh)
}

func (r reading) rise(c counter, value int32, created, lastRise time.Time) int {
	r.now[c] = value
	switch {
	case r.before != nil || r.inGap(created):
		return int(value - r.before[c])
	case r.inGap(lastRise):
		return min(int(value), 1)
	}
	return 0
}

func (r reading) crashes(pod *corev1.Pod) (found []Interval) {
	for _, container := range platform.Containers(pod) {
		exit := container.LastTerminationState.Terminated
		if exit == nil {
			exit = &corev1.ContainerStateTerminated{}
		}
		more := r.rise(counter{pod.UID, container.Name}, container.RestartCount, pod.CreationTimestamp.Time, exit.FinishedAt.Time)
		// A container that went down with its node has no exit of its own.
		if more <= 0 || exit.ExitCode == 0 || strings.HasSuffix(exit.Reason, "Unknown") {
			continue
		}
		found = append(found, Interval{
			Kind:   Crashes,
			Object: snapshot.RefTo(pod),
			// The pods of a StatefulSet, and static pods, come back under the same name.
			Detail:  container.Name + " " + string(pod.UID),
			Count:   more,
			Message: describeExit(container.Name, exit),
		})
	}
	return found
}

func describeExit(container string, exit *corev1.ContainerStateTerminated) string {
	return fmt.Sprintf("container %s: exit code %d (%s) %s", container, exit.ExitCode, exit.Reason, exit.Message)
}

func (r reading) failedInstaller(pod *corev1.Pod) []Interval {
	if pod.Status.Phase != corev1.PodFailed || !platform.IsInstaller(pod) {
		return nil
	}
	message, failed := platform.PodState(pod), pod.CreationTimestamp.Time
	for _, container := range pod.Status.ContainerStatuses {
		if container.State.Terminated != nil {
			message = describeExit(container.Name, container.State.Terminated)
			failed = container.State.Terminated.FinishedAt.Time
		}
	}
	if r.rise(counter{uid: pod.UID}, 1, pod.CreationTimestamp.Time, failed) <= 0 {
		return nil
	}
	return []Interval{{Kind: InstallerFailed, Object: snapshot.RefTo(pod), Detail: pod.Spec.NodeName, Count: 1, Message: message}}
}

func (r reading) warnings(event *corev1.Event) []Interval {
	about, count := event.InvolvedObject, max(event.Count, 1)
	if event.Series != nil {
		count = event.Series.Count
	}
	more := r.rise(counter{uid: event.UID}, count, event.CreationTimestamp.Time, platform.LastSeen(event))
	if more <= 0 || (about.Namespace != "" && !platform.OwnsNamespace(about.Namespace)) {
		return nil
	}
	return []Interval{{
		Kind:    Warnings,
		Object:  snapshot.Ref{Kind: about.Kind, Namespace: about.Namespace, Name: about.Name},
		Detail:  event.Name,
		Count:   more,
		Message: event.Reason + ": " + event.Message,
	}}
}
