package diagnose

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	"sigs.k8s.io/yaml"

	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/testing/corpus"
)

// gatherEdit changes a copy of a real must-gather.
type gatherEdit func(g *WithT, dir string)

func filesIn(g *WithT, dir, pattern string) []string {
	paths, err := filepath.Glob(filepath.Join(dir, "*", "*", pattern))
	g.Expect(paths, err).NotTo(BeEmpty(), pattern)
	return paths
}

// editFile changes the object or list in the first file that matches a pattern.
func editFile[T any](pattern string, change func(*T)) gatherEdit {
	return func(g *WithT, dir string) {
		path := filesIn(g, dir, pattern)[0]
		data, err := os.ReadFile(path)
		g.Expect(err).NotTo(HaveOccurred())
		var content T
		g.Expect(yaml.Unmarshal(data, &content)).To(Succeed())
		change(&content)
		data, err = yaml.Marshal(content)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(os.WriteFile(path, data, 0o600)).To(Succeed())
	}
}

func editPod(namespace, prefix string, change func(*corev1.Pod)) gatherEdit {
	return editFile("namespaces/"+namespace+"/core/pods.yaml", func(list *corev1.PodList) {
		i := slices.IndexFunc(list.Items, func(pod corev1.Pod) bool { return strings.HasPrefix(pod.Name, prefix) })
		change(&list.Items[i])
	})
}

func TestOneFaultInARealMustGatherIsNamed(t *testing.T) {
	if testing.Short() {
		t.Skip("reads a real must-gather many times")
	}
	const nodes = "cluster-scoped-resources/core/nodes/*.yaml"
	withCondition := func(name corev1.NodeConditionType) gatherEdit {
		return editFile(nodes, func(node *corev1.Node) {
			others := slices.DeleteFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == name })
			others = append(others, corev1.NodeCondition{Type: name, Status: "True"})
			node.Status.Conditions = others
		})
	}
	for name, test := range map[string]struct {
		edit    gatherEdit
		verdict Verdict
		// kind is that of the object that must be named.
		kind string
	}{
		"a failed static pod": {editPod("openshift-etcd", "etcd-ip-", func(pod *corev1.Pod) {
			pod.Status.Phase = corev1.PodFailed
		}), Stuck, "Pod"},
		"no network": {withCondition(corev1.NodeNetworkUnavailable), Stuck, "Node"},
		"no disk":    {withCondition(corev1.NodeDiskPressure), Stuck, "Node"},
		"not initialized": {editFile(nodes, func(node *corev1.Node) {
			node.Spec.Taints = []corev1.Taint{{Key: platform.UninitializedTaint, Effect: corev1.TaintEffectNoSchedule}}
		}), Stuck, "Node"},
		"in no pool": {editFile(nodes, func(node *corev1.Node) {
			node.Labels = map[string]string{"node-role.kubernetes.io/other": ""}
		}), Stuck, "Node"},
		"the version operator at zero": {editFile("namespaces/openshift-cluster-version/apps/deployments.yaml",
			func(list *appsv1.DeploymentList) {
				list.Items[0].Spec.Replicas = new(int32(0))
				list.Items[0].Status = appsv1.DeploymentStatus{ObservedGeneration: list.Items[0].Generation}
			}), Stuck, "Deployment"},
		"an unavailable API": {editFile("cluster-scoped-resources/*/apiservices/v1.route.*", func(api *apiregistrationv1.APIService) {
			api.Status.Conditions[0].Status = "False"
		}), Stuck, "APIService"},
		"a crashing catalog": {editPod("openshift-marketplace", "redhat-operators-", func(pod *corev1.Pod) {
			pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: "False"}}
			container := &pod.Status.ContainerStatuses[0]
			container.Ready, container.RestartCount = false, 9
			container.State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}}
		}), Converged, "Pod"},
		"a lost claim": {editFile("namespaces/openshift-etcd/core/persistentvolumeclaims.yaml",
			func(list *corev1.PersistentVolumeClaimList) {
				list.Items = make([]corev1.PersistentVolumeClaim, 1)
				list.Items[0].Namespace, list.Items[0].Name = "openshift-etcd", "backup"
				list.Items[0].Status.Phase = corev1.ClaimLost
			}), Stuck, "PersistentVolumeClaim"},
		"a terminating namespace": {editFile("namespaces/openshift-dns/openshift-dns.yaml", func(namespace *corev1.Namespace) {
			namespace.Status.Phase = corev1.NamespaceTerminating
		}), Stuck, "Namespace"},
		"one node of six": {func(g *WithT, dir string) {
			for _, path := range filesIn(g, dir, nodes)[1:] {
				g.Expect(os.Remove(path)).To(Succeed())
			}
		}, Unknown, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g, dir := NewWithT(t), t.TempDir()
			g.Expect(os.CopyFS(dir, os.DirFS(corpus.Path(t, "captures", "mg-4.8-aws")))).To(Succeed())
			test.edit(g, dir)
			capture := readCapture(t, dir)

			// The cluster was new, so some faults are still within their grace when it is captured.
			d := Diagnose(capture.At(capture.Time().Add(time.Hour)), Question{})

			g.Expect(d.Verdict).To(Equal(test.verdict), "%s", d.Causes)
			if test.kind != "" {
				g.Expect(slices.Concat(d.Causes, d.OtherFaults)).To(HaveExactElements(HaveField("Object.Kind", test.kind)))
			}
		})
	}
}
