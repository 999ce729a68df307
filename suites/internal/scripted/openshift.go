package scripted

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// LaterVersion is offered besides sample.NextVersion.
const LaterVersion = "4.18.4"

// OpenShift serves a healthy sample that offers updates. Nothing happens in it without a script.
func OpenShift(ctx context.Context) *Cluster {
	state := sample.Healthy()
	for _, node := range all[*corev1.Node](state) {
		node.Labels[corev1.LabelOSStable] = "linux"
		node.Status.NodeInfo.BootID = "installed"
	}
	cv := state.ClusterVersion()
	cv.Spec.Channel = "stable-4.18"
	cv.Status.AvailableUpdates = []configv1.Release{ReleaseOf(sample.NextVersion), ReleaseOf(LaterVersion)}
	state.SetVersionCondition("RetrievedUpdates=True", "", "", 0)
	return New(ctx, state)
}

// ReleaseOf gives a version with its image.
func ReleaseOf(version string) configv1.Release {
	image := fmt.Sprintf("quay.io/ocp/release@sha256:%x", sha256.Sum256([]byte(version)))
	switch version {
	case sample.Version:
		image = sample.Image
	case sample.NextVersion:
		image = sample.NextImage
	}
	return configv1.Release{Version: version, Image: image}
}

// all gives the objects of a type, in order. Unlike a snapshot's, they may be changed.
func all[T snapshot.Object](state sample.Cluster) []T { return snapshot.All[T](state.Snapshot()) }

// Upgrade plays the version and machine-config operators through one healthy hop, once that is asked for.
func (c *Cluster) Upgrade() {
	c.Accept()
	c.UpdateOperators()
	c.UpdatePools()
	c.Complete()
}

// AwaitRequest returns once the ClusterVersion is asked for another release than it has accepted.
func (c *Cluster) AwaitRequest() {
	c.Await(func(state sample.Cluster) bool {
		cv := state.ClusterVersion()
		return cv.Spec.DesiredUpdate != nil && cv.Spec.DesiredUpdate.Image != cv.Status.Desired.Image
	})
}

// Accept waits for a request, and begins the update.
func (c *Cluster) Accept() {
	c.AwaitRequest()
	c.Step(func(state sample.Cluster) {
		update := state.ClusterVersion().Spec.DesiredUpdate
		Begin(state, configv1.Release{Version: update.Version, Image: update.Image})
	})
}

// Begin has the version operator start on a release. One without a version has been run before.
func Begin(state sample.Cluster, target configv1.Release) {
	cv := state.ClusterVersion()
	for _, past := range cv.Status.History {
		if target.Version == "" && past.Image == target.Image {
			target.Version = past.Version
		}
	}
	begun := configv1.UpdateHistory{State: configv1.PartialUpdate, Version: target.Version, Image: target.Image, StartedTime: metav1.Now()}
	cv.Status.History = slices.Insert(cv.Status.History, 0, begun)
	cv.Status.Desired = target
	cv.Status.ObservedGeneration = cv.Generation
	state.SetVersionCondition("ReleaseAccepted=True",
		"PayloadLoaded", fmt.Sprintf("Payload loaded version=%q image=%q", target.Version, target.Image), JustNow())
	state.SetVersionCondition("Progressing=True", "", "Working towards "+target.Version, JustNow())
}

// Refuse waits for a request, and turns it down.
func (c *Cluster) Refuse(reason, failure string) {
	c.AwaitRequest()
	c.Step(func(state sample.Cluster) {
		cv := state.ClusterVersion()
		cv.Status.ObservedGeneration = cv.Generation
		message := fmt.Sprintf("failed version=%q image=%q: %s", cv.Spec.DesiredUpdate.Version, cv.Spec.DesiredUpdate.Image, failure)
		state.SetVersionCondition("ReleaseAccepted=False", reason, message, JustNow())
	})
}

// UpdateOperators brings the named operators to the accepted release, one in each step. With no names
// it does so for all but machine-config, which reports its version only after the masters.
func (c *Cluster) UpdateOperators(names ...string) {
	if names == nil {
		names = []string{"etcd", "ingress", "monitoring", "dns"}
	}
	for _, name := range names {
		c.Step(func(state sample.Cluster) {
			sample.Get[*configv1.ClusterOperator](state, name).Status.Versions[0].Version = state.ClusterVersion().Status.Desired.Version
		})
	}
}

// UpdatePools renders a config for the accepted release, and takes each node of the pools that are not paused to it.
func (c *Cluster) UpdatePools() {
	var nodes []string
	c.Step(func(state sample.Cluster) {
		pools := all[*mcfgv1.MachineConfigPool](state)
		for _, pool := range pools {
			render(state, pool)
		}
		for _, node := range all[*corev1.Node](state) {
			if pool := platform.PoolOf(node, pools); !pool.Spec.Paused && platform.ConfigOf(node).Current != pool.Spec.Configuration.Name {
				nodes = append(nodes, node.Name)
			}
		}
	})
	for _, name := range nodes {
		c.Step(func(state sample.Cluster) { cordon(state, state.Node(name)) })
		c.Step(func(state sample.Cluster) { state.Down(name, JustNow()) })
		c.Step(func(state sample.Cluster) { bootUpdated(state, state.Node(name)) })
	}
}

// Complete ends the update.
func (c *Cluster) Complete() {
	c.UpdateOperators("machine-config")
	c.Step(MarkCompleted)
}

// MarkCompleted has the ClusterVersion say that the update is over.
func MarkCompleted(state sample.Cluster) {
	newest := &state.ClusterVersion().Status.History[0]
	newest.State, newest.CompletionTime = configv1.CompletedUpdate, new(metav1.Now())
	state.SetVersionCondition("Progressing=False", "", "Cluster version is "+newest.Version, JustNow())
}

func render(state sample.Cluster, pool *mcfgv1.MachineConfigPool) {
	target := state.ClusterVersion().Status.Desired
	config := &mcfgv1.MachineConfig{
		ObjectMeta: sample.Meta("", fmt.Sprintf("rendered-%s-%.4x", pool.Name, sha256.Sum256([]byte(target.Image)))),
	}
	config.Annotations[platform.ReleaseVersionAnnotation] = target.Version
	if pool.Spec.Configuration.Name != config.Name {
		state.Add(config)
		pool.Spec.Configuration.Name = config.Name
	}
	CountMachines(state)
}

// CountMachines brings each pool's status in line with its nodes.
func CountMachines(state sample.Cluster) {
	pools := all[*mcfgv1.MachineConfigPool](state)
	for _, pool := range pools {
		status := &pool.Status
		status.ObservedGeneration = pool.Generation
		status.MachineCount, status.UpdatedMachineCount = 0, 0
		for _, node := range all[*corev1.Node](state) {
			if platform.PoolOf(node, pools) != pool {
				continue
			}
			status.MachineCount++
			if platform.ConfigOf(node).Current == pool.Spec.Configuration.Name {
				status.UpdatedMachineCount++
			}
		}
		status.ReadyMachineCount = status.UpdatedMachineCount
		status.Conditions = []mcfgv1.MachineConfigPoolCondition{{Type: "Updated", Status: corev1.ConditionFalse}}
		if status.UpdatedMachineCount == status.MachineCount {
			status.Configuration.Name = pool.Spec.Configuration.Name
			status.Conditions[0].Status = corev1.ConditionTrue
		}
	}
}

func cordon(state sample.Cluster, node *corev1.Node) {
	node.Spec.Unschedulable = true
	node.Annotations[platform.StateAnnotation] = platform.StateWorking
	node.Annotations[platform.DesiredConfigAnnotation] =
		platform.PoolOf(node, all[*mcfgv1.MachineConfigPool](state)).Spec.Configuration.Name
}

func bootUpdated(state sample.Cluster, node *corev1.Node) {
	Boot(node, kubeletOf(state.ClusterVersion().Status.Desired.Version))
	node.Spec.Unschedulable = false
	node.Annotations[platform.StateAnnotation] = platform.StateDone
	node.Annotations[platform.CurrentConfigAnnotation] = node.Annotations[platform.DesiredConfigAnnotation]
	CountMachines(state)
}

// Boot has a node come up with a kubelet's version.
func Boot(node *corev1.Node, kubelet string) {
	node.Status.NodeInfo.BootID = "boot-" + node.ResourceVersion
	node.Status.NodeInfo.KubeletVersion = kubelet
	node.Status.Conditions = []corev1.NodeCondition{
		{Type: corev1.NodeReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Now()},
	}
}

func kubeletOf(openshift string) string {
	version, _ := release.Parse(openshift) // scripts use only known versions
	kubernetes, _ := version.Minor().Kubernetes()
	return "v" + kubernetes.String() + ".4"
}
