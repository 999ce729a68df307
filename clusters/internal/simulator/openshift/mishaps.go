package openshift

import (
	"context"
	"strconv"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hopcheck/hopcheck/clusters/internal/simulator/clusterspec"
	"github.com/hopcheck/hopcheck/clusters/internal/simulator/kubelet"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/internal/platform"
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
		operand.Command, operand.Env = crash, append(operand.Env, corev1.EnvVar{Name: kubelet.LuckyTryVariable, Value: strconv.Itoa(6)})
	}
	return operand
}

// retryHotly has an operator without back-off warn on every pass of an update.
func (s *Simulator) retryHotly(ctx context.Context, component clusterspec.Component) error {
	if _, completed := platform.Newest(s.Cluster.Version()); component.Name != s.mechanisms.HotLoop || completed || len(s.Cluster.Version().Status.History) < 2 {
		return nil
	}
	s.retries++
	return s.Put(ctx, &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Namespace: component.Namespace, Name: component.Deployment + ".retry"},
		InvolvedObject: corev1.ObjectReference{Kind: "Deployment", Namespace: component.Namespace, Name: component.Deployment},
		Type:           corev1.EventTypeWarning, Reason: "ConfigMapUpdateFailed", Message: "the object has been modified", Count: s.retries, LastTimestamp: metav1.Now(),
	})
}

// runAutoUpdater plays a fleet manager that moves any update on to the next patch release.
func (s *Simulator) runAutoUpdater(ctx context.Context) []error {
	before := s.Cluster.Version()
	_, completed := platform.Newest(before)
	desired, err := release.Parse(before.Status.Desired.Version)
	if !s.mechanisms.AutoUpdater || err != nil || completed || len(before.Status.History) != 2 || s.apiServerAt != desired.String() {
		return nil
	}
	after, next := before.DeepCopy(), desired.Minor().String()+"."+strconv.Itoa(desired.Patch()+1)
	after.Spec.DesiredUpdate = &configv1.Update{Version: next, Image: clusterspec.ReleaseImage(next)}
	return []error{s.Patch(ctx, before, after)}
}
