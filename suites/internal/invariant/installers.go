package invariant

import (
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/suites/internal/timeline"
)

// failedInstallation is one try that did not put a static pod on a node.
type failedInstallation struct {
	platform.Installation
	timeline.Interval
}

// installers follows origin, which fails a static pod only if it never arrives. The operator retries a failed
// installer, so that flakes until it has happened as often as a container may crash.
func (h Hop) installers() Verdict {
	if h.Cluster.Version() == nil || h.Cluster.Hosted() {
		return Skip("no operator installs static pods on this cluster")
	}
	var measures []measure[int]
	var lost Verdict
	for _, tries := range h.failedInstallations() {
		last := tries[len(tries)-1]
		if h.neverArrived(last) {
			lost.Fail(last.Object, "revision %d never reached %s: %s", last.Revision, last.Node, last.Message)
			continue
		}
		message := fmt.Sprintf("revision %d on %s: %s", last.Revision, last.Node, last.Message)
		measures = append(measures, measure[int]{object: last.Object, value: len(tries), message: message})
	}
	verdict := judge(h.Limits.InstallerFailures, 0, maxExits, "failed to install its static pod %v times", measures)
	if verdict.Skipped == "" {
		verdict.Findings = append(lost.Findings, verdict.Findings...)
	}
	return verdict
}

// failedInstallations gives the failed tries for each static pod and node, oldest first.
func (h Hop) failedInstallations() (grouped [][]failedInstallation) {
	for _, interval := range timeline.InOrder(slices.Concat(h.Begun(timeline.InstallerFailed), h.Begun(timeline.Degraded))) {
		installation, failed := installationOf(interval)
		if !failed {
			continue
		}
		i := slices.IndexFunc(grouped, func(tries []failedInstallation) bool {
			return tries[0].Namespace == installation.Namespace && tries[0].Node == installation.Node
		})
		if i < 0 {
			i = len(grouped)
			grouped = append(grouped, nil)
		}
		// An operator can degrade more than once over the same missing pod.
		repeated := interval.Kind == timeline.Degraded && slices.ContainsFunc(grouped[i], func(try failedInstallation) bool {
			return try.Kind == timeline.Degraded && try.Installation == installation
		})
		if !repeated {
			grouped[i] = append(grouped[i], failedInstallation{installation, interval})
		}
	}
	return grouped
}

func installationOf(interval timeline.Interval) (installation platform.Installation, failed bool) {
	if interval.Kind == timeline.Degraded {
		return platform.MissingStaticPod(interval.Message)
	}
	pod := interval.Object
	return platform.Installation{Namespace: pod.Namespace, Node: interval.Detail, Revision: platform.InstallerRevision(pod.Name)}, true
}

// neverArrived reports whether the node still lacks the revision at the end of the hop.
func (h Hop) neverArrived(try failedInstallation) bool {
	if snapshot.Get[*corev1.Node](h.Cluster, "", try.Node) == nil {
		return false
	}
	retried := false
	for _, pod := range h.Cluster.PodsOn(try.Node) {
		if pod.Namespace != try.Namespace {
			continue
		}
		revision, err := strconv.Atoi(pod.Labels[platform.StaticPodRevisionLabel])
		if platform.IsMirror(pod) && err == nil {
			return revision < try.Revision
		}
		retried = retried || (pod.Status.Phase == corev1.PodSucceeded && platform.InstallerRevision(pod.Name) >= try.Revision)
	}
	// With no static pod to go by, only the installers tell. A drain removes the failed ones with the rest.
	return try.Kind == timeline.Degraded || (!retried && h.Cluster.Find(try.Object) != nil)
}
