package diagnose

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

var (
	missingConfig = regexp.MustCompile(`"(rendered-[^"]+)" not found`)
	osFailure     = regexp.MustCompile(
		`failed to update OS|failed to run pivot|rpm-ostree|podman pull|pinging (container|docker) registry|extracting.*image`)
	finalOSError = regexp.MustCompile(`No enabled repositories|Could not depsolve|manifest unknown|unauthorized`)
)

// degradedNode explains a node whose machine-config daemon has given up.
func (w *walk) degradedNode(node snapshot.Ref, reason string, since time.Time) Cause {
	return w.quoteHostLogs(w.byDaemonsReason(node, reason, since), node.Name)
}

func (w *walk) daemonOn(node string) (pods []snapshot.Ref) {
	for _, pod := range w.cluster.PodsOn(node) {
		if pod.Namespace == platform.MachineConfigNamespace && strings.HasPrefix(pod.Name, platform.MachineConfigDaemonName) {
			pods = append(pods, snapshot.RefTo(pod))
		}
	}
	return pods
}

// quoteHostLogs quotes a node's machine-config daemon, and then the services that the daemon calls.
func (w *walk) quoteHostLogs(cause Cause, node string) Cause {
	since := w.updateStarted()
	if object := snapshot.Get[*corev1.Node](w.cluster, "", node); object != nil {
		since = cmp.Or(w.drainSince(object), since)
	}
	cause = w.quoteLogs(cause, since, w.daemonOn(node)...)
	return w.quoteLogs(cause, since, snapshot.Ref{Kind: "Node", Name: node})
}

func (w *walk) byDaemonsReason(node snapshot.Ref, reason string, since time.Time) Cause {
	since = w.faultSince(since)
	byClock := w.byClock(since, platform.ProgressDeadline)
	missing := missingConfig.FindStringSubmatch(reason)
	switch {
	case strings.Contains(reason, "No space left on device") || strings.Contains(reason, "failed to finalize"):
		return found(ruleBootFull, Proven, node, "%s", reason).
			fix("free space in /boot (`rpm-ostree cleanup -r`), and let the update run again")
	case strings.Contains(reason, "unexpected on-disk state") || strings.Contains(reason, "content mismatch for file"):
		return found(ruleOnDisk, Proven, node, "%s", reason).
			fix("restore the file, or rebase to the expected image; " +
				"`touch /run/machine-config-daemon-force` on the host makes the daemon overwrite it")
	case missing != nil:
		config := snapshot.Ref{Kind: "MachineConfig", Name: missing[1]}
		gone := w.cluster.Find(config) == nil && w.cluster.Coverage(config.Kind).Seen()
		return found(ruleMissingConfig, w.provenOr(gone, since, platform.ProgressDeadline), config,
			"node %s refers to it, and it does not exist", node.Name).
			fix("restore the config, or point the node's currentConfig and desiredConfig annotations at its pool's config")
	case strings.Contains(reason, "failed to drain"):
		return w.unfinishedDrain(node, Overdue, reason)
	case osFailure.MatchString(reason):
		if causes := w.unproxiedDaemon(); len(causes) > 0 && !finalOSError.MatchString(reason) {
			return causes[0]
		}
		if root, remedy, known := w.pullPath(reason, reason, node); known && root != node {
			return found(ruleImage, w.provenOr(finalOSError.MatchString(reason), since, platform.ProgressDeadline), root,
				"node %s cannot pull its OS: %s", node.Name, reason).fix("%s", remedy)
		}
		return found(ruleOSUpdate, w.provenOr(finalOSError.MatchString(reason), since, platform.ProgressDeadline), node, "%s", reason).
			fix("act on the first error, which later attempts may hide; on the host, check that the OS image can be pulled " +
				"and can run there, remove layered packages that conflict, and restart rpm-ostreed")
	case strings.Contains(reason, "can't reconcile config") ||
		strings.Contains(reason, "unreconcilable") || refusedValues.MatchString(reason):
		return w.unreconcilable(node, reason)
	}
	return found(ruleNodeUnfinished, byClock, node, "its machine-config daemon reports: %s", reason).
		fix("read the log of the machine-config daemon on this node")
}
