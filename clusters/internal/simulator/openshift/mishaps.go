package openshift

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/hopcheck/hopcheck/clusters/internal/simulator/clusterspec"
	"github.com/hopcheck/hopcheck/clusters/internal/simulator/kubelet"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

const (
	// Both are long enough for a busy machine's watches to see.
	kubeletHang     = 3 * time.Second
	shortestRestart = 2 * time.Second

	recoveredAnnotation = "hopcheck.io/kubelet-recovered"
	restartedAnnotation = "hopcheck.io/restarted-for"
)

// built gives an operator's Deployment the defects of its later builds.
func (s *Simulator) built(component clusterspec.Component, operand clusterspec.Operand, version string) clusterspec.Operand {
	if component.Name == "" || version == s.spec.Version {
		return operand
	}
	crash := []string{"/bin/sh", "-c", "echo 'panic: runtime error: invalid memory address or nil pointer dereference'; exit 2"}
	switch component.Name {
	case s.mechanisms.BrokenBuild:
		operand.Command = crash
	case s.mechanisms.RacyBuild:
		operand.Command = crash
		operand.Env = append(operand.Env, corev1.EnvVar{Name: kubelet.LuckyTryVariable, Value: strconv.Itoa(6)})
	}
	return operand
}

// kubeletHangs reports whether a node's kubelet is due to hang, or has not yet recovered.
func (s *Simulator) kubeletHangs(node *corev1.Node) bool {
	if node.Name != s.mechanisms.HangsOnce || node.Annotations[recoveredAnnotation] != "" {
		return false
	}
	version, runs := s.Running("openshift-network-operator", "network-operator")
	return poweredOff(node) || (runs && version.String() != s.spec.Version && s.mechanismsOf(version).HangsOnce != "")
}

// hangKubelet silences a node's kubelet, and brings it back in the same boot.
func (s *Simulator) hangKubelet(ctx context.Context, node *corev1.Node) error {
	after := node.DeepCopy()
	after.Labels[kubelet.PowerLabel] = kubelet.PoweredOff
	if s.Timers.Held("hang "+node.Name, poweredOff(node)) > kubeletHang {
		delete(after.Labels, kubelet.PowerLabel)
		after.Annotations[recoveredAnnotation] = "true"
	}
	return s.Patch(ctx, node, after)
}

// restartLate has an operator roll its operands once more when the rest of an update is over. It reports whether that is under way.
func (s *Simulator) restartLate(ctx context.Context, component clusterspec.Component, version release.Version) (bool, error) {
	if component.Name != s.mechanismsOf(version).LateRestart || version.String() == s.spec.Version || !s.machinesAreAt(version) {
		return false, nil
	}
	underWay := s.Timers.Held("restart "+version.String(), true) < shortestRestart
	for _, operand := range component.Operands {
		workload := s.Cluster.Find(snapshot.Ref{Kind: operand.Kind, Namespace: operand.Namespace, Name: operand.Name})
		rollout, rolls := platform.RolloutOf(workload)
		if rolls && rollout.Template.Annotations[restartedAnnotation] != version.String() {
			patch := fmt.Appendf(nil, `{"spec":{"template":{"metadata":{"annotations":{%q:%q}}}}}`, restartedAnnotation, version)
			return true, s.Client.Patch(ctx, s.Workload(operand, version.String()), client.RawPatch(types.MergePatchType, patch))
		}
		underWay = underWay || (rolls && !rollout.Done())
	}
	return underWay, nil
}

// machinesAreAt reports whether machine-config, and every pool that is not paused, has reached a release.
func (s *Simulator) machinesAreAt(version release.Version) bool {
	operator := snapshot.Get[*configv1.ClusterOperator](s.Cluster, "", platform.MachineConfigName)
	behind := slices.ContainsFunc(snapshot.All[*mcfgv1.MachineConfigPool](s.Cluster), func(pool *mcfgv1.MachineConfigPool) bool {
		return !pool.Spec.Paused && !s.renderedBy(version, pool.Status.Configuration.Name)
	})
	return operator != nil && platform.ReportedVersion(operator) == versionOf(version) && !behind
}

// retryHotly has an operator without back-off warn on every pass of an update.
func (s *Simulator) retryHotly(ctx context.Context, component clusterspec.Component) error {
	_, completed := platform.Newest(s.Cluster.Version())
	if component.Name != s.mechanisms.HotLoop || completed || len(s.Cluster.Version().Status.History) < 2 {
		return nil
	}
	s.retries++
	return s.Put(ctx, &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Namespace: component.Namespace, Name: component.Deployment + ".retry"},
		InvolvedObject: corev1.ObjectReference{Kind: "Deployment", Namespace: component.Namespace, Name: component.Deployment},
		Type:           corev1.EventTypeWarning,
		Reason:         "ConfigMapUpdateFailed",
		Message:        "the object has been modified",
		Count:          s.retries,
		LastTimestamp:  metav1.Now(),
	})
}

// runAutoUpdater plays a fleet manager that moves any update on to the next patch release.
func (s *Simulator) runAutoUpdater(ctx context.Context) []error {
	before := s.Cluster.Version()
	_, completed := platform.Newest(before)
	desired, err := release.Parse(before.Status.Desired.Version)
	updating := !completed && len(before.Status.History) > 1
	if !s.mechanisms.AutoUpdater || err != nil || !updating || s.redirected || s.apiServerAt != desired.String() {
		return nil
	}
	after := before.DeepCopy()
	next := desired.Minor().String() + "." + strconv.Itoa(desired.Patch()+1)
	after.Spec.DesiredUpdate = &configv1.Update{Version: next, Image: clusterspec.ReleaseImage(next)}
	err = s.Patch(ctx, before, after)
	s.redirected = err == nil
	return []error{err}
}
