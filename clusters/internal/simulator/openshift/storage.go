package openshift

import (
	"context"
	"errors"
	"slices"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/hopcheck/hopcheck/clusters/internal/simulator/clusterspec"
	"github.com/hopcheck/hopcheck/clusters/internal/simulator/kubelet"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

const (
	csiDriver         = "csi.ovirt.org"
	attacherRole      = "ovirt-external-attacher-role"
	registryName      = "image-registry"
	registryNamespace = "openshift-image-registry"
	registryClaim     = "image-registry-storage"
	attacherPause     = 300 * time.Millisecond
)

func (s *Simulator) storage() (clusterspec.Component, bool) {
	i := slices.IndexFunc(s.payload, func(component clusterspec.Component) bool {
		return component.Name == "storage" && !component.Captured
	})
	if i < 0 {
		return clusterspec.Component{}, false
	}
	return s.payload[i], true
}

func (s *Simulator) hasStorage(version release.Version) bool {
	component, found := s.storage()
	return found && component.In(version)
}

// storageObjects gives the attacher's rights, and the registry's volume. The real
// kube-controller-manager then asks for that volume's attachment.
func (s *Simulator) storageObjects() []client.Object {
	component, found := s.storage()
	if !found {
		return nil
	}
	attacher := component.Operands[0]
	rules := slices.DeleteFunc([]rbacv1.PolicyRule{
		{APIGroups: []string{""}, Resources: []string{"persistentvolumes"}, Verbs: []string{"get", "list", "watch"}},
		{
			APIGroups: []string{storagev1.GroupName},
			Resources: []string{"volumeattachments", "volumeattachments/status"},
			Verbs:     []string{"list", "watch", "update"},
		},
	}, func(rule rbacv1.PolicyRule) bool {
		return slices.Contains(rule.Resources, s.mechanisms.AttacherRoleLacks)
	})
	size := corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("100Gi")}
	once := []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	return []client.Object{
		&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: attacher.Namespace, Name: attacher.ServiceAccount}},
		&rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: attacherRole}, Rules: rules},
		&rbacv1.ClusterRoleBinding{
			ObjectMeta: metav1.ObjectMeta{Name: attacherRole},
			RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: attacherRole},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: attacher.Namespace, Name: attacher.ServiceAccount}},
		},
		&corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: "registry"}, Spec: corev1.PersistentVolumeSpec{
			Capacity: size, AccessModes: once, ClaimRef: &corev1.ObjectReference{Namespace: registryNamespace, Name: registryClaim},
			PersistentVolumeSource: corev1.PersistentVolumeSource{
				CSI: &corev1.CSIPersistentVolumeSource{Driver: csiDriver, VolumeHandle: "registry"},
			},
		}},
		&corev1.PersistentVolumeClaim{
			ObjectMeta: metav1.ObjectMeta{
				Namespace:   registryNamespace,
				Name:        registryClaim,
				Annotations: map[string]string{kubelet.ProvisionerAnnotation: csiDriver},
			},
			Spec: corev1.PersistentVolumeClaimSpec{
				AccessModes: once,
				VolumeName:  "registry",
				Resources:   corev1.VolumeResourceRequirements{Requests: size},
			},
		},
	}
}

// runAttacher plays the CSI attacher with its own ServiceAccount's token, so the real authorizer decides what it may do.
func (s *Simulator) runAttacher(ctx context.Context, attacher clusterspec.Operand) error {
	pods := s.Cluster.PodsOf(snapshot.Ref{Kind: attacher.Kind, Namespace: attacher.Namespace, Name: attacher.Name})
	serving := slices.IndexFunc(pods, platform.PodServing)
	pending := slices.ContainsFunc(snapshot.All[*storagev1.VolumeAttachment](s.Cluster),
		func(a *storagev1.VolumeAttachment) bool { return !a.Status.Attached })
	if serving < 0 || !pending || time.Since(s.Timers["attacher"]) < attacherPause {
		return nil
	}
	s.Timers["attacher"] = time.Now()
	err := s.attach(ctx, attacher)
	if apierrors.IsForbidden(err) {
		s.Kubelets.Log(pods[serving], "Failed to watch *v1.VolumeAttachment: "+err.Error())
		return nil
	} else if apierrors.IsUnauthorized(err) {
		s.attacher = nil // the token has expired
	}
	return err
}

func (s *Simulator) attach(ctx context.Context, attacher clusterspec.Operand) error {
	if s.attacher == nil {
		token, err := s.Clientset.CoreV1().ServiceAccounts(attacher.Namespace).
			CreateToken(ctx, attacher.ServiceAccount, &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
		if err != nil {
			return err
		}
		config := rest.AnonymousClientConfig(s.plane.Config())
		config.BearerToken = token.Status.Token
		s.attacher, err = kubernetes.NewForConfig(config)
		if err != nil {
			return err
		}
	}
	attachments, err := s.attacher.StorageV1().VolumeAttachments().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, attachment := range attachments.Items {
		if attachment.Spec.Attacher == csiDriver && !attachment.Status.Attached {
			attachment.Status.Attached = true
			_, failure := s.attacher.StorageV1().VolumeAttachments().UpdateStatus(ctx, &attachment, metav1.UpdateOptions{})
			err = errors.Join(err, failure)
		}
	}
	return err
}
