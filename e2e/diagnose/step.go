package diagnose

import (
	"regexp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

var staticPodTimeout = regexp.MustCompile(`static Pod hash for component ([a-z-]+) on Node ([a-z0-9.-]+) did not change`)

// step explains work that the driver has not finished. What the cluster itself shows ranks above it.
func (w *walk) step(step converge.Step) []Cause {
	if match := staticPodTimeout.FindStringSubmatch(step.Fact); step.Failed && match != nil {
		pod := snapshot.Ref{Kind: "Pod", Namespace: metav1.NamespaceSystem, Name: match[1] + "-" + match[2]}
		return w.through(step.Object, step.Fact, w.through(pod, "was not replaced", found(ruleStaticPod, Proven, pod,
			"kubeadm rewrote its manifest, saw no new pod, and rolled back").
			fix("read the kubelet's journal on the node, and compare the manifests under /etc/kubernetes/tmp").list()))
	}
	cause := found(ruleStepUnfinished, Suspect, step.Object, "%s", step.Fact).fix("read the tool's log among the run's reports")
	if step.Failed {
		cause.Certainty = Proven
	}
	return w.through(step.Object, step.Fact, cause.list())
}
