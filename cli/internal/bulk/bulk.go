// Package bulk generates large clusters of full-size objects, for benchmarks.
package bulk

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/hopcheck/hopcheck/e2e/sample"
)

const (
	replicas    = 5
	appsInSpace = 20
	// Planted is the one cause in a must-gather.
	Planted = "PodDisruptionBudget/shop/db"
)

// The words POD, APP, SPACE and NODE in it are for replacing.
//
//go:embed pod.yaml
var podYAML []byte

// Pod gives a running pod of two containers.
func Pod(t testing.TB) *corev1.Pod {
	pod := &corev1.Pod{}
	NewWithT(t).Expect(yaml.Unmarshal(podYAML, pod)).To(Succeed())
	return pod
}

// owned gives the set of a value's fields, as managedFields lists them. Lists without keys are owned whole.
func owned(value any) map[string]any {
	set := map[string]any{}
	switch v := value.(type) {
	case map[string]any:
		for key, inner := range v {
			set["."], set["f:"+key] = struct{}{}, owned(inner)
		}
	case []any:
		for _, item := range v {
			fields, _ := item.(map[string]any)
			for _, key := range []string{"type", "name"} {
				if name, keyed := fields[key].(string); keyed && fields["containerID"] == nil {
					set[fmt.Sprintf(`k:{%q:%q}`, key, name)] = owned(fields)
				}
			}
		}
	}
	return set
}

// item gives an object, with managedFields, as oc prints it in a list.
func item(t testing.TB, object metav1.Object) string {
	var fields map[string]any
	data, err := json.Marshal(object)
	NewWithT(t).Expect(json.Unmarshal(data, &fields), err).To(Succeed())
	for _, part := range []string{"metadata", "spec", "status"} {
		data, _ = json.Marshal(map[string]any{"f:" + part: owned(fields[part])})
		object.SetManagedFields(append(object.GetManagedFields(), metav1.ManagedFieldsEntry{
			Manager:    part + "-writer",
			Operation:  "Update",
			APIVersion: "v1",
			Time:       new(sample.Ago(time.Hour)),
			FieldsType: "FieldsV1",
			FieldsV1:   metav1.NewFieldsV1(string(data)),
		}))
	}
	data, err = yaml.Marshal([]any{object})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return string(data)
}

// MustGather writes one of a cluster in mid-upgrade, in which a budget blocks one drain.
func MustGather(t testing.TB, nodes, pods int) (dir string) {
	g, cluster := NewWithT(t), sample.Healthy()
	dir = t.TempDir()
	write := func(path, apiVersion, kind, items string) {
		path = filepath.Join(dir, path)
		g.Expect(os.MkdirAll(filepath.Dir(path), 0o700)).To(Succeed())
		g.Expect(os.WriteFile(path, fmt.Appendf(nil, "apiVersion: %s\nitems:\n%skind: %sList\n", apiVersion, items, kind), 0o600)).
			To(Succeed())
	}
	cluster.AddNode("worker-NUMBER", sample.Version)
	node := cluster.Node("worker-NUMBER")
	for i := range 50 {
		node.Status.Images = append(node.Status.Images,
			corev1.ContainerImage{Names: []string{fmt.Sprintf("registry.example.com/ocp/part@sha256:%064d", i)}, SizeBytes: 500 << 20})
	}
	nodeItem := item(t, node)
	for i := 2; i < nodes-1; i++ {
		write(fmt.Sprintf("cluster-scoped-resources/core/nodes/worker-%d.yaml", i),
			"v1", "Node", strings.ReplaceAll(nodeItem, "NUMBER", fmt.Sprint(i)))
	}
	cluster = sample.Healthy()
	cluster.Drain("worker-0", time.Hour)
	cluster.AddDeployment("shop", "db", "worker-0")
	cluster.AddPDB("shop", "db", "db", 1, 1, 1)
	g.Expect(cluster.Snapshot().Save(dir, nil)).To(Succeed())

	pod := Pod(t)
	deploymentItem := item(t, &appsv1.Deployment{
		ObjectMeta: sample.Meta("SPACE", "APP"),
		Spec: appsv1.DeploymentSpec{
			Replicas: new(int32(replicas)),
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: pod.Labels}, Spec: pod.Spec},
		},
		Status: appsv1.DeploymentStatus{Replicas: replicas, UpdatedReplicas: replicas, AvailableReplicas: replicas},
	})
	podItem := item(t, pod)
	for first := 0; first < pods; first += replicas * appsInSpace {
		var podItems, deploymentItems strings.Builder
		space := fmt.Sprint("openshift-part-", first)
		for i := first; i < first+replicas*appsInSpace; i++ {
			app := fmt.Sprint("app-", i/replicas)
			names := strings.NewReplacer("POD_NAME", "POD_NAME", "POD", fmt.Sprint(app, "-7f8b9c5d6c-", i),
				"APP", app, "SPACE", space, "NODE", fmt.Sprint("worker-", 1+i%(nodes-2)))
			podItems.WriteString(names.Replace(podItem))
			if i%replicas == 0 {
				deploymentItems.WriteString(names.Replace(deploymentItem))
			}
		}
		write("namespaces/"+space+"/core/pods.yaml", "v1", "Pod", podItems.String())
		write("namespaces/"+space+"/apps/deployments.yaml", "apps/v1", "Deployment", deploymentItems.String())
	}
	return dir
}
