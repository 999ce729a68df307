package diagnose

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/hopcheck/hopcheck/e2e/sample"
)

const (
	fullQuota   = "exceeded quota: compute, requested: pods=1, used: pods=1, limited: pods=1"
	invalidRule = `PrometheusRule.monitoring.coreos.com "rules" is invalid: spec.groups: Required value`
)

// refusedFor has the API server refuse a router's pod beside one that runs, and then makes changes.
func refusedFor(age time.Duration, message string, changes ...func(cluster)) func(cluster) {
	return func(c cluster) {
		c.CannotCreate("openshift-ingress", "router", message)
		sample.Get[*appsv1.Deployment](c, "router").Status.Conditions[0].LastTransitionTime = sample.Ago(age)
		c.AddPod("openshift-ingress", "other", "worker-0")
		for _, change := range changes {
			change(c)
		}
	}
}

func requiring(requirement olmv1alpha1.RequirementStatus) func(cluster) {
	return func(c cluster) {
		csv := c.AddCSV("demo.v2", olmv1alpha1.CSVPhasePending, "one or more requirements couldn't be found")
		csv.CreationTimestamp = sample.Ago(time.Hour)
		csv.Status.RequirementStatus = []olmv1alpha1.RequirementStatus{requirement}
	}
}

func refusalMechanisms() map[string]mechanism {
	const (
		repeated   = 3 * time.Minute
		quota      = "ResourceQuota/openshift-ingress/compute"
		monitoring = "ClusterOperator/monitoring"
		insecure   = `violates PodSecurity "restricted:latest"`
	)
	invalid := func(change func(cluster)) func(cluster) {
		return func(c cluster) {
			complaining("Degraded=True", invalidRule, repeated)(c)
			change(c)
		}
	}
	return map[string]mechanism{
		"Pod Security":            {refusedFor(repeated, insecure), rulePodRefused, Proven, router},
		"Pod Security, just once": {refusedFor(time.Second, insecure), rulePodRefused, Suspect, router},
		"Pod Security, before its turn": {
			refusedFor(repeated, insecure, func(c cluster) { c.BeginUpdate("absent") }), rulePodRefused, Suspect, router,
		},
		"Pod Security, in its turn": {
			refusedFor(repeated, insecure, func(c cluster) { c.BeginUpdate("ingress") }), rulePodRefused, Proven, router,
		},
		"admission policy": {refusedFor(repeated, "ValidatingAdmissionPolicy 'tags' with binding 'all' denied request: no"),
			rulePolicy, Proven, "ValidatingAdmissionPolicy/tags"},
		"quota that wants limits":  {refusedFor(repeated, "failed quota: compute: must specify limits.cpu"), ruleQuota, Proven, quota},
		"quota that nothing frees": {refusedFor(repeated, fullQuota), ruleQuota, Proven, quota},
		"quota that a Job will free": {refusedFor(repeated, fullQuota, func(c cluster) {
			sample.Get[*corev1.Pod](c, "other").Spec.RestartPolicy = corev1.RestartPolicyNever
		}), ruleQuota, Suspect, quota},
		"quota that has been freed": {refusedFor(repeated, fullQuota, func(c cluster) {
			sample.Get[*corev1.Pod](c, "other").Status.Phase = corev1.PodSucceeded
		}), ruleQuota, Suspect, quota},
		"invalid object": {invalid(func(cluster) {}), ruleRejectedConfig, Proven, "PrometheusRule/rules"},
		"invalid object, while API servers roll": {invalid(func(c cluster) {
			c.AddOperator("kube-apiserver")
			c.SetOperatorCondition("kube-apiserver", "Progressing=True", "", "", time.Minute)
		}), ruleRejectedConfig, Suspect, "PrometheusRule/rules"},
		"invalid object, by the old operator": {
			invalid(func(c cluster) { c.BeginUpdate("monitoring") }), ruleRejectedConfig, Suspect, "PrometheusRule/rules",
		},
		"unparsable ConfigMap": {complaining("Degraded=True", `parsing configmap "settings": unknown field "x"`, repeated),
			ruleRejectedConfig, Proven, "ConfigMap/openshift-monitoring/settings"},
		"absent Secret": {
			complaining("Degraded=True", `secrets "certs" not found`, time.Hour),
			ruleMissingObject, Overdue, "Secret/openshift-monitoring/certs",
		},
		"named object": {complaining("Degraded=True", `could not update clusterrolebinding "reader": cannot change roleRef`, time.Hour),
			ruleNamedObject, Overdue, "ClusterRoleBinding/reader"},
		"named object, behind a timeout": {complaining("Degraded=True",
			`could not update clusterrolebinding "reader": i/o timeout`, time.Hour),
			ruleOperatorUnfinished, Overdue, monitoring},
		"quoted word that is no kind": {
			complaining("Degraded=True", `failed at step "two"`, time.Hour), ruleOperatorUnfinished, Overdue, monitoring,
		},
		"absent key of a variable": {waiting("CreateContainerConfigError", "couldn't find key url in ConfigMap openshift-ingress/settings"),
			ruleMissingObject, Suspect, "ConfigMap/openshift-ingress/settings"},
		"absent key of a volume": {waiting("ContainerCreating", "", func(c cluster, pod *corev1.Pod) {
			pod.Spec.Volumes = []corev1.Volume{
				{Name: "tls", VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: "certs"}}},
			}
			c.Warn(pod, "FailedMount", `MountVolume.SetUp failed for volume "tls" : references non-existent secret key: ca.crt`)
		}), ruleMissingObject, Suspect, "Secret/openshift-ingress/certs"},
		"plan with an invalid object": {func(c cluster) { c.FailPlan(`Service "metrics" is invalid: spec.clusterIP: field is immutable`) },
			ruleRejectedConfig, Proven, "Service/operators/metrics"},
		"absent requirement": {requiring(olmv1alpha1.RequirementStatus{Kind: crdKind, Name: "a.b.io", Status: "NotPresent"}),
			ruleMissingObject, Overdue, "CustomResourceDefinition/a.b.io"},
	}
}

func TestTheEvidenceChoosesTheRemedy(t *testing.T) {
	for remedy, change := range map[string]func(cluster){
		"LimitRange": refusedFor(time.Hour, "failed quota: compute: must specify limits.cpu"),
		"memory limit of container main, which is 64Mi": waiting("CrashLoopBackOff", "", restarts(4, ""), func(_ cluster, pod *corev1.Pod) {
			pod.Spec.Containers[0].Resources.Limits = corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("64Mi")}
			pod.Status.ContainerStatuses[0].LastTerminationState.Terminated.Reason = "OOMKilled"
		}),
		"noProxy": waiting("ErrImagePull", "dial tcp 203.0.113.9:443: i/o timeout", func(c cluster, pod *corev1.Pod) {
			pod.CreationTimestamp = sample.Ago(time.Hour)
			c.Add(&configv1.Proxy{ObjectMeta: sample.Meta("", "cluster"), Spec: configv1.ProxySpec{HTTPSProxy: "http://proxy.test"}})
		}),
	} {
		NewWithT(t).Expect(diagnoseAfter(change).Causes[0].Remedy).To(ContainSubstring(remedy))
	}
}
