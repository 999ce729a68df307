package workload

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hopcheck/hopcheck/internal/apicall"
)

// The kubelet may start the container again after the reboot, so it checks which boot it is in.
const rebootOnce = `[ "$(cat /proc/sys/kernel/random/boot_id)" != "$1" ] || chroot /host systemctl reboot`

func (s *Set) rebootNamespace() string { return s.Namespace + "-reboot" }

// Reboot starts a privileged pod that ends one boot of a node, as `oc debug node` would.
func (s *Set) Reboot(ctx context.Context, node, bootID string) error {
	err := s.createNamespace(ctx, s.rebootNamespace(), map[string]string{
		"pod-security.kubernetes.io/enforce": "privileged", "security.openshift.io/scc.podSecurityLabelSync": "false",
	})
	if err != nil {
		return err
	}
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "reboot-" + bootID}, Spec: corev1.PodSpec{
		NodeName: node, HostPID: true, RestartPolicy: corev1.RestartPolicyNever, Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
		Volumes: []corev1.Volume{{Name: "host", VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/"}}}},
		Containers: []corev1.Container{{
			Name: "reboot", Image: s.settings.Image, Command: []string{"sh", "-c", rebootOnce, "sh", bootID},
			SecurityContext: &corev1.SecurityContext{Privileged: new(true), RunAsUser: new(int64(0))},
			VolumeMounts:    []corev1.VolumeMount{{Name: "host", MountPath: "/host"}},
		}},
	}}
	return apicall.Retry(ctx, func(ctx context.Context) error {
		// A pod is refused until its new namespace has an account. This error has no status, and so is retried.
		if _, err := s.core.CoreV1().ServiceAccounts(s.rebootNamespace()).Get(ctx, "default", metav1.GetOptions{}); apierrors.IsNotFound(err) {
			return fmt.Errorf("namespace %s has no service account", s.rebootNamespace())
		}
		if _, err := s.core.CoreV1().Pods(s.rebootNamespace()).Create(ctx, pod, metav1.CreateOptions{}); !apierrors.IsAlreadyExists(err) {
			return err
		}
		return nil
	})
}
