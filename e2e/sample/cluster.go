// Package sample builds the states of a small cluster, for tests of the pure judgements.
package sample

import (
	"maps"
	"slices"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// The release that a healthy sample runs, and the next.
const (
	Version     = "4.17.5"
	Image       = "quay.io/ocp/release@sha256:1111111111111111111111111111111111111111111111111111111111111111"
	NextVersion = "4.18.3"
	NextImage   = "quay.io/ocp/release@sha256:2222222222222222222222222222222222222222222222222222222222222222"
)

// Now is the instant of every sample.
func Now() time.Time { return time.Date(2025, time.March, 1, 12, 0, 0, 0, time.UTC) }

// Ago gives a time before Now.
func Ago(span time.Duration) metav1.Time { return metav1.NewTime(Now().Add(-span)) }

const longAgo = 24 * time.Hour

// Cluster is a set of objects that a test may change.
type Cluster map[snapshot.Ref]snapshot.Object

// Healthy gives a converged cluster of five operators, one master and two workers.
func Healthy() Cluster {
	c := Machines(Version)
	c.Add(&configv1.ClusterVersion{
		ObjectMeta: Meta("", platform.VersionName),
		Status: configv1.ClusterVersionStatus{
			Desired: configv1.Release{Version: Version, Image: Image},
			History: []configv1.UpdateHistory{{State: configv1.CompletedUpdate, Version: Version, Image: Image, StartedTime: Ago(longAgo)}},
		},
	})
	c.SetVersionCondition("ReleaseAccepted=True", "PayloadLoaded", `Payload loaded version="`+Version+`" image="`+Image+`"`, longAgo)
	for _, state := range []string{"Available=True", "Failing=False", "Progressing=False"} {
		c.SetVersionCondition(state, "", "", longAgo)
	}
	for _, name := range []string{"dns", "etcd", "ingress", "machine-config", "monitoring"} {
		c.AddOperator(name)
	}
	return c
}

// Machines gives the converged pools, nodes and Infrastructure of a release.
func Machines(version string) Cluster {
	c := Cluster{}
	c.Add(&configv1.Infrastructure{ObjectMeta: Meta("", platform.ConfigName), Status: configv1.InfrastructureStatus{
		APIServerURL: "https://api.example.com:6443", InfrastructureName: "sample",
		PlatformStatus: &configv1.PlatformStatus{
			Type: configv1.AWSPlatformType, AWS: &configv1.AWSPlatformStatus{Region: "us-east-1"},
		},
		ControlPlaneTopology: configv1.HighlyAvailableTopologyMode, InfrastructureTopology: configv1.HighlyAvailableTopologyMode,
	}})
	for role, count := range map[string]int32{platform.Master: 1, platform.Worker: 2} {
		config := &mcfgv1.MachineConfig{ObjectMeta: Meta("", "rendered-"+role+"-1")}
		config.Annotations[platform.ReleaseVersionAnnotation] = version
		pool := &mcfgv1.MachineConfigPool{ObjectMeta: Meta("", role), Status: mcfgv1.MachineConfigPoolStatus{
			MachineCount: count, UpdatedMachineCount: count, ReadyMachineCount: count,
			Conditions: []mcfgv1.MachineConfigPoolCondition{{Type: "Updated", Status: "True"}},
		}}
		pool.Spec.NodeSelector = &metav1.LabelSelector{MatchLabels: map[string]string{platform.RolePrefix + role: ""}}
		pool.Spec.Configuration.Name, pool.Status.Configuration.Name = config.Name, config.Name
		c.Add(config, pool)
	}
	for _, name := range []string{"master-0", "worker-0", "worker-1"} {
		c.AddNode(name, version)
	}
	return c
}

// Meta gives metadata whose maps can be written to.
func Meta(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace:         namespace,
		Name:              name,
		CreationTimestamp: Ago(longAgo),
		Labels:            map[string]string{},
		Annotations:       map[string]string{},
	}
}

// Add puts objects into the cluster.
func (c Cluster) Add(objects ...snapshot.Object) {
	for _, object := range objects {
		c[snapshot.RefTo(object)] = object
	}
}

// Objects lists the cluster's objects.
func (c Cluster) Objects() []snapshot.Object { return slices.Collect(maps.Values(c)) }

// Snapshot gives the cluster at Now.
func (c Cluster) Snapshot() *snapshot.Snapshot { return snapshot.New(Now(), c.Objects()...) }

// Get gives the object of a type with a name, in whichever namespace.
func Get[T snapshot.Object](c Cluster, name string) T {
	for ref, object := range c {
		if typed, ok := object.(T); ok && ref.Name == name {
			return typed
		}
	}
	panic("the sample has no such object: " + name)
}

// ClusterVersion gives the ClusterVersion.
func (c Cluster) ClusterVersion() *configv1.ClusterVersion {
	return Get[*configv1.ClusterVersion](c, platform.VersionName)
}

func set(conditions *[]configv1.ClusterOperatorStatusCondition, state, reason, message string, age time.Duration) {
	name, status, _ := strings.Cut(state, "=")
	*conditions = append(slices.DeleteFunc(*conditions,
		func(c configv1.ClusterOperatorStatusCondition) bool { return string(c.Type) == name }),
		configv1.ClusterOperatorStatusCondition{
			Type:               configv1.ClusterStatusConditionType(name),
			Status:             configv1.ConditionStatus(status),
			Reason:             reason,
			Message:            message,
			LastTransitionTime: Ago(age),
		})
}

// SetVersionCondition sets a condition, written like "Failing=True", on the ClusterVersion.
func (c Cluster) SetVersionCondition(state, reason, message string, age time.Duration) {
	set(&c.ClusterVersion().Status.Conditions, state, reason, message, age)
}

// SetOperatorCondition sets a condition on a ClusterOperator.
func (c Cluster) SetOperatorCondition(name, state, reason, message string, age time.Duration) {
	set(&Get[*configv1.ClusterOperator](c, name).Status.Conditions, state, reason, message, age)
}

// AddOperator adds a healthy operator whose namespace is openshift-<name>.
func (c Cluster) AddOperator(name string) *configv1.ClusterOperator {
	operator := &configv1.ClusterOperator{ObjectMeta: Meta("", name), Status: configv1.ClusterOperatorStatus{
		Versions:       []configv1.OperandVersion{{Name: platform.OperatorVersion, Version: Version}},
		RelatedObjects: []configv1.ObjectReference{{Resource: "namespaces", Name: "openshift-" + name}},
	}}
	c.Add(operator)
	for _, state := range []string{"Available=True", "Degraded=False", "Progressing=False"} {
		c.SetOperatorCondition(name, state, "", "", longAgo)
	}
	return operator
}

// RequestUpdate asks for the next release.
func (c Cluster) RequestUpdate() {
	c.ClusterVersion().Spec.DesiredUpdate = &configv1.Update{Version: NextVersion, Image: NextImage}
}

// RefuseUpdate asks for the next release, and has the cluster refuse it.
func (c Cluster) RefuseUpdate(reason, failure string) {
	c.RequestUpdate()
	c.SetVersionCondition("ReleaseAccepted=False", reason, `failed version="`+NextVersion+`" image="`+NextImage+`": `+failure, time.Minute)
}

// BeginUpdate has the cluster work towards the next release, waiting on an operator.
func (c Cluster) BeginUpdate(awaited string) {
	c.RequestUpdate()
	status := &c.ClusterVersion().Status
	status.Desired = configv1.Release{Version: NextVersion, Image: NextImage}
	status.History = append([]configv1.UpdateHistory{
		{State: configv1.PartialUpdate, Version: NextVersion, Image: NextImage, StartedTime: Ago(time.Minute)},
	}, status.History...)
	c.SetVersionCondition("Progressing=True",
		"", "Working towards "+NextVersion+": 10 of 900 done (1% complete), waiting on "+awaited, time.Minute)
}

// AddNode adds a healthy node whose role is the first word of its name.
func (c Cluster) AddNode(name, version string) {
	role, _, _ := strings.Cut(name, "-")
	parsed, _ := release.Parse(version)
	kubernetes, _ := parsed.Minor().Kubernetes()
	node := &corev1.Node{ObjectMeta: Meta("", name), Status: corev1.NodeStatus{
		NodeInfo: corev1.NodeSystemInfo{
			KubeletVersion: "v" + kubernetes.String() + ".4+b4ffb45",
			OSImage:        "Red Hat Enterprise Linux CoreOS",
		},
		Conditions:  []corev1.NodeCondition{{Type: corev1.NodeReady, Status: "True", LastTransitionTime: Ago(longAgo)}},
		Allocatable: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("4")},
	}}
	node.Labels[platform.RolePrefix+role], node.Labels[corev1.LabelHostname] = "", name
	node.Annotations = map[string]string{
		platform.CurrentConfigAnnotation: "rendered-" + role + "-1",
		platform.DesiredConfigAnnotation: "rendered-" + role + "-1",
		platform.StateAnnotation:         platform.StateDone,
	}
	if role == platform.Master {
		node.Spec.Taints = []corev1.Taint{{Key: platform.MasterLabel, Effect: corev1.TaintEffectNoSchedule}}
	}
	c.Add(node)
}

// Node gives a node.
func (c Cluster) Node(name string) *corev1.Node { return Get[*corev1.Node](c, name) }

// Pool gives a pool.
func (c Cluster) Pool(name string) *mcfgv1.MachineConfigPool {
	return Get[*mcfgv1.MachineConfigPool](c, name)
}

// Drain has the machine-config operator begin to drain a node.
func (c Cluster) Drain(name string, age time.Duration) {
	role, _, _ := strings.Cut(name, "-")
	node, pool := c.Node(name), c.Pool(role)
	pool.Spec.Configuration.Name, pool.Status.UpdatedMachineCount = "rendered-"+role+"-2", 0
	node.Spec.Unschedulable = true
	node.Spec.Taints = append(node.Spec.Taints,
		corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule, TimeAdded: new(Ago(age))})
	node.Annotations[platform.DesiredConfigAnnotation] = pool.Spec.Configuration.Name
	node.Annotations[platform.StateAnnotation] = platform.StateWorking
	node.Annotations[platform.DesiredDrainAnnotation] = "drain-" + pool.Spec.Configuration.Name
}

// Down makes a node NotReady.
func (c Cluster) Down(name string, age time.Duration) {
	c.Node(name).Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: "Unknown", LastTransitionTime: Ago(age)}}
}

// Degrade has a node's machine-config daemon give up.
func (c Cluster) Degrade(name, reason string) {
	c.Drain(name, time.Minute)
	c.Node(name).Annotations[platform.StateAnnotation] = platform.StateDegraded
	c.Node(name).Annotations[platform.ReasonAnnotation] = reason
}
