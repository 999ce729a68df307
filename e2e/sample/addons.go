package sample

import (
	"time"

	"github.com/blang/semver/v4"
	configv1 "github.com/openshift/api/config/v1"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hopcheck/hopcheck/internal/platform"
)

// AddDemo adds the operator "demo" at one version, and its Demo resource at another.
func (c Cluster) AddDemo(operator, operand string) {
	c.Subscribe("", "")
	Get[*olmv1alpha1.ClusterServiceVersion](c, "demo.v1").Spec.Version.Version = semver.MustParse(operator)
	c.Add(&unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "demo.hopcheck.io/v1", "kind": "Demo", "metadata": map[string]any{"namespace": "operators", "name": "demo"},
		"status": map[string]any{"version": operand},
	}})
}

// Host makes the cluster a guest, and adds its finished HostedCluster clusters/guest and NodePool clusters/pool.
func (c Cluster) Host() (*hyperv1.HostedCluster, *hyperv1.NodePool) {
	Get[*configv1.Infrastructure](c, platform.ConfigName).Status.ControlPlaneTopology = configv1.ExternalTopologyMode
	for ref, object := range c {
		if ref.Kind == "MachineConfigPool" || ref.Name == "master-0" {
			delete(c, ref)
		} else if ref.Kind == "Node" {
			object.GetLabels()[hyperv1.NodePoolLabel] = "pool"
			object.SetAnnotations(nil)
		}
	}
	hosted := &hyperv1.HostedCluster{ObjectMeta: Meta("clusters", "guest"), Status: hyperv1.HostedClusterStatus{
		Version:    &hyperv1.ClusterVersionStatus{History: c.ClusterVersion().Status.DeepCopy().History},
		Conditions: []metav1.Condition{{Type: "Available", Status: "True"}},
	}}
	hosted.Spec.Release.Image = Image
	pool := &hyperv1.NodePool{
		ObjectMeta: Meta("clusters", "pool"), Spec: hyperv1.NodePoolSpec{ClusterName: "guest", Replicas: new(int32(2))},
		Status: hyperv1.NodePoolStatus{Version: Version, Replicas: 2},
	}
	for _, name := range []string{"AllMachinesReady", "AllNodesHealthy", "Ready"} {
		pool.Status.Conditions = append(pool.Status.Conditions,
			hyperv1.NodePoolCondition{Type: name, Status: "True", LastTransitionTime: Ago(2 * time.Hour)})
	}
	c.Add(hosted, pool)
	return hosted, pool
}
