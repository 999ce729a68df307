package minimize

import (
	"regexp"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1alpha1 "github.com/openshift/api/operator/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

// publicRepository matches those that releases come from, the local cluster's among them.
var publicRepository = regexp.MustCompile(
	`^(quay\.io/openshift-release-dev(/ocp-release|/ocp-v4\.0-art-dev)?|registry\.redhat\.io|registry\.hopcheck\.test(/[a-z]+)?)$`)

// neverStarting gives a placeholder for the chain's workload, whose pods the run waits for in vain. Without one it sets the obstacle.
func (d *draft) neverStarting() *placeholder {
	w := d.chainWorkload()
	if w == nil {
		d.obstacle = "the capture does not hold the workload whose pods it stops"
		return nil
	}
	s := d.placeholderFor(w)
	s.starts = false
	s.replicas = 1
	d.includeNamespace(s.name.Namespace)
	return s
}

func (d *draft) unpullableImage() {
	switch d.cause.Object.Kind {
	case "Node", "Proxy":
		d.obstacle = onAMachine
	case "ImageContentSourcePolicy", "ImageDigestMirrorSet":
		d.mirror()
	default:
		if s := d.neverStarting(); s != nil {
			s.pod.Containers[0].Image = "registry.invalid/missing"
			d.root = s.name
			d.create(s)
		}
	}
}

func (d *draft) mirror() {
	source, mirrors := d.failedMirror()
	if source == "" {
		d.obstacle = notCaptured
		return
	}
	if d.Anonymize {
		mirrors = []string{"mirror.example.com/images"}
		if !publicRepository.MatchString(source) {
			source = d.names.domain("registry", source) + "/images"
		}
	}
	var policy snapshot.Object
	if kind := d.cause.Object.Kind; kind == "ImageContentSourcePolicy" {
		old := &operatorv1alpha1.ImageContentSourcePolicy{
			TypeMeta: typeOf(operatorv1alpha1.GroupVersion, kind), ObjectMeta: d.meta(d.cause.Object),
		}
		old.Spec.RepositoryDigestMirrors = []operatorv1alpha1.RepositoryDigestMirrors{{Source: source, Mirrors: mirrors}}
		policy = old
	} else {
		set := &configv1.ImageDigestMirrorSet{TypeMeta: typeOf(configv1.GroupVersion, kind), ObjectMeta: d.meta(d.cause.Object)}
		set.Spec.ImageDigestMirrors = []configv1.ImageDigestMirrors{{Source: source}}
		for _, mirror := range mirrors {
			set.Spec.ImageDigestMirrors[0].Mirrors = append(set.Spec.ImageDigestMirrors[0].Mirrors, configv1.ImageMirror(mirror))
		}
		policy = set
	}
	d.root = snapshot.RefTo(policy)
	d.assertAbsent(policy)
	d.apply(preparing, "The cause: a mirror that lacks the image. A cluster that can reach the source itself will pull from there.", policy)
	if d.chainWorkload() != nil && d.extra("a workload with an image of that source") {
		s := d.neverStarting()
		s.pod.Containers[0].Image = source + "/missing@sha256:" + strings.Repeat("0", 64)
		d.create(s)
	}
}

// failedMirror gives the root's entry for the image that could not be pulled, or else its first.
func (d *draft) failedMirror() (source string, mirrors []string) {
	var entries []operatorv1alpha1.RepositoryDigestMirrors
	switch policy := d.Capture.Find(d.cause.Object).(type) {
	case *operatorv1alpha1.ImageContentSourcePolicy:
		entries = policy.Spec.RepositoryDigestMirrors
	case *configv1.ImageDigestMirrorSet:
		for _, given := range policy.Spec.ImageDigestMirrors {
			entry := operatorv1alpha1.RepositoryDigestMirrors{Source: given.Source}
			for _, mirror := range given.Mirrors {
				entry.Mirrors = append(entry.Mirrors, string(mirror))
			}
			entries = append(entries, entry)
		}
	}
	for i, entry := range entries {
		if i == 0 || strings.Contains(d.cause.Summary, entry.Source) {
			source, mirrors = entry.Source, entry.Mirrors
		}
	}
	return source, mirrors
}

func (d *draft) missingAccount() {
	if d.cause.Object.Kind != "ServiceAccount" {
		d.obstacle = "the local cluster's kubelets start a pod without its ConfigMaps and Secrets, so nothing could prove it"
		return
	}
	if s := d.neverStarting(); s != nil {
		s.pod.ServiceAccountName = d.names.of(d.cause.Object.Kind, d.cause.Object.Name)
		d.root = snapshot.Ref{Kind: d.cause.Object.Kind, Namespace: s.name.Namespace, Name: s.pod.ServiceAccountName}
		d.create(s)
	}
}

func (d *draft) unusableClaim() {
	unbound := strings.HasPrefix(d.cause.Summary, "it is not bound")
	if !unbound && !strings.Contains(d.cause.Summary, "not found") {
		d.obstacle = "it depends on a storage driver; " + inAProgram
		return
	}
	s := d.neverStarting()
	if s == nil {
		return
	}
	claim := &corev1.PersistentVolumeClaim{TypeMeta: typeOf(corev1.SchemeGroupVersion, "PersistentVolumeClaim")}
	claim.Namespace = s.name.Namespace
	claim.Name = d.names.of(claim.Kind, d.cause.Object.Name)
	d.root = snapshot.RefTo(claim)
	s.pod.Volumes = []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{
		PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name},
	}}}
	d.create(s)
	if unbound {
		claim.Spec.StorageClassName = new(placeholderPrefix + "absent")
		claim.Spec.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
		claim.Spec.Resources.Requests = corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}
		d.apply(preparing, "The cause: a claim that nothing provisions.", claim)
	}
}

func (d *draft) pausedRollout() {
	deployment, known := d.Capture.Find(d.cause.Object).(*appsv1.Deployment)
	if !known || !deployment.Spec.Paused {
		d.obstacle = noObject
		return
	}
	s := d.placeholderFor(d.workload(d.cause.Object))
	s.rolls = true
	d.root = s.name
	d.includeNamespace(s.name.Namespace)
	d.patch(restricting, "The cause: its rollout is paused.", scenario.Patch{Objects: d.create(s)}, `{"spec":{"paused":true}}`)
}
