package diagnose

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/internal/platform"
)

const (
	router    = "Deployment/openshift-ingress/router"
	routerPod = "Pod/openshift-ingress/router-0"
)

// waiting has the one router's container wait, and then makes changes.
func waiting(reason, message string, changes ...func(cluster, *corev1.Pod)) func(cluster) {
	return func(c cluster) {
		c.AddDeployment("openshift-ingress", "router", "worker-0")
		pod := c.Waiting("router-0", reason, message)
		for _, change := range changes {
			change(c, pod)
		}
	}
}

func restarts(count int32, message string) func(cluster, *corev1.Pod) {
	return func(_ cluster, pod *corev1.Pod) {
		status := &pod.Status.ContainerStatuses[0]
		status.RestartCount, status.LastTerminationState.Terminated = count, &corev1.ContainerStateTerminated{ExitCode: 1, Message: message}
	}
}

func admittedBy(scc string) func(cluster, *corev1.Pod) {
	return func(_ cluster, pod *corev1.Pod) { pod.Annotations["openshift.io/scc"] = scc }
}

func mountClaim(pod *corev1.Pod) {
	pod.Spec.Volumes = []corev1.Volume{
		{VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data"}}},
	}
}

// hooked has a webhook refuse the router's pod, with a backend on the given nodes.
func hooked(change func(cluster), backend ...string) func(cluster) {
	return func(c cluster) {
		c.CannotCreate("openshift-ingress", "router",
			`Internal error occurred: failed calling webhook "policy.example.com": no endpoints available`)
		c.AddDeployment("policy", "gate", backend...)
		c.Add(&corev1.Service{
			ObjectMeta: sample.Meta("policy", "gate"),
			Spec:       corev1.ServiceSpec{Selector: map[string]string{"app": "gate"}},
		},
			&admissionv1.MutatingWebhookConfiguration{ObjectMeta: sample.Meta("", "policy"), Webhooks: []admissionv1.MutatingWebhook{{
				Name:         "policy.example.com",
				ClientConfig: admissionv1.WebhookClientConfig{Service: &admissionv1.ServiceReference{Namespace: "policy", Name: "gate"}},
			}}})
		change(c)
	}
}

func uncreated(message string) func(cluster) {
	return func(c cluster) { c.CannotCreate("openshift-ingress", "router", message) }
}

func podMechanisms() map[string]mechanism {
	const hook, asRoot = "MutatingWebhookConfiguration/policy", "container has runAsNonRoot and image will run as root"
	return map[string]mechanism{
		"no such image":         {waiting("ErrImagePull", "manifest unknown"), ruleImage, Proven, router},
		"registry out of reach": {waiting("ErrImagePull", "dial tcp: i/o timeout"), ruleImage, Suspect, router},
		"answer only in an event": {waiting("ImagePullBackOff", "Back-off pulling image", func(c cluster, pod *corev1.Pod) {
			c.Warn(pod, "Failed", "Failed to pull image: manifest unknown")
		}), ruleImage, Proven, router},
		"release not mirrored": {waiting("ErrImagePull",
			"(Mirrors also failed: [mirror/main: manifest unknown]): quay.io: no such host", func(c cluster, _ *corev1.Pod) {
				c.Add(&configv1.ImageDigestMirrorSet{ObjectMeta: sample.Meta("", "mirror"), Spec: configv1.ImageDigestMirrorSetSpec{
					ImageDigestMirrors: []configv1.ImageDigestMirrors{{Source: "quay.io/app"}},
				}})
			}), ruleImage, Proven, "ImageDigestMirrorSet/mirror"},
		"node's resolver": {
			waiting("ErrImagePull", "lookup quay.io on 10.0.0.2:53: read udp: i/o timeout"), ruleImage, Suspect, "Node/worker-0",
		},
		"crash loop":  {waiting("CrashLoopBackOff", "", restarts(4, "")), ruleCrash, Overdue, routerPod},
		"first crash": {waiting("CrashLoopBackOff", "", restarts(1, "")), ruleCrash, Suspect, routerPod},
		"crashes after a reboot": {waiting("CrashLoopBackOff", "", restarts(4, ""), func(c cluster, _ *corev1.Pod) {
			c.Node("worker-0").Status.Conditions[0].LastTransitionTime = sample.Ago(30 * time.Second)
		}), ruleCrash, Suspect, routerPod},
		"SCC that forbids root": {
			waiting("CreateContainerConfigError", asRoot, admittedBy("vendor")), ruleSCC, Proven, "SecurityContextConstraints/vendor",
		},
		"SCC that forbids writes": {
			waiting("CrashLoopBackOff", "", restarts(1, "mkdir: Read-only file system"), admittedBy("vendor")),
			ruleSCC, Overdue, "SecurityContextConstraints/vendor",
		},
		"crash under a vendor's SCC": {
			waiting("CrashLoopBackOff", "", restarts(4, "panic"), admittedBy("vendor")), ruleCrash, Overdue, routerPod,
		},
		"stale run-level": {waiting("CreateContainerConfigError", asRoot, func(c cluster, _ *corev1.Pod) {
			namespace := &corev1.Namespace{ObjectMeta: sample.Meta("", "openshift-ingress")}
			namespace.Labels["openshift.io/run-level"] = "1"
			c.Add(namespace)
		}), ruleNotBackfilled, Proven, "Namespace/openshift-ingress"},
		"missing ConfigMap": {waiting("ContainerCreating", "", func(c cluster, pod *corev1.Pod) {
			c.Warn(pod, "FailedMount", `MountVolume.SetUp failed for volume "conf" : configmap "cloud-conf" not found`)
		}), ruleMissingObject, Suspect, "ConfigMap/openshift-ingress/cloud-conf"},
		"volume will not attach": {waiting("ContainerCreating", "", func(c cluster, pod *corev1.Pod) {
			mountClaim(pod)
			c.Warn(pod, "FailedAttachVolume", "timed out")
		}), ruleVolume, Suspect, "PersistentVolumeClaim/openshift-ingress/data"},
		"volume held by the old pod": {func(c cluster) {
			c.AddDeployment("openshift-ingress", "router", "worker-0", "worker-1").Spec.Replicas = new(int32(1))
			mountClaim(c.Starting("router-1"))
			mountClaim(sample.Get[*corev1.Pod](c, "router-0"))
			c.Warn(sample.Get[*corev1.Pod](c, "router-1"), "FailedAttachVolume", "Multi-Attach error for volume")
		}, ruleVolumeDeadlock, Proven, router},
		"unlisted pod trouble": {waiting("CreateContainerError", "something new", func(_ cluster, pod *corev1.Pod) {
			pod.CreationTimestamp, pod.Status.Conditions = sample.Ago(time.Hour), nil
		}), rulePodUnfinished, Overdue, routerPod},
		"webhook without a backend": {hooked(func(cluster) {}), ruleWebhook, Proven, hook},
		"webhook that refuses its own backend": {hooked(func(c cluster) {
			c.CannotCreate("policy", "gate", `failed calling webhook "policy.example.com"`)
		}), ruleWebhook, Proven, hook},
		"webhook whose backend is starting": {hooked(func(c cluster) { c.Starting("gate-0") }, "worker-0"), ruleWebhook, Suspect, hook},
		"quota": {
			uncreated(`pods "a" is forbidden: exceeded quota: pods, requested: pods=1`),
			ruleQuota, Suspect, "ResourceQuota/openshift-ingress/pods",
		},
		"missing account": {
			uncreated(`serviceaccount "router" not found`), ruleMissingObject, Suspect, "ServiceAccount/openshift-ingress/router",
		},
		"unlisted refusal": {uncreated("something new"), ruleRolloutUnfinished, Suspect, router},
		"proxy not injected": {func(c cluster) {
			c.Add(&configv1.Proxy{ObjectMeta: sample.Meta("", "cluster"), Status: configv1.ProxyStatus{HTTPSProxy: "http://proxy"}})
			deployment := c.AddDeployment("openshift-ingress", "router", "worker-0")
			deployment.Annotations[platform.InjectProxyAnnotation] = "main"
			deployment.Spec.Template.Spec.Containers = []corev1.Container{{Name: "main"}}
		}, ruleUnproxied, Overdue, router},
		"crash on a denial": {
			waiting("CrashLoopBackOff", "", restarts(4, `User "system:serviceaccount:a:b" cannot list resource "pods"`)),
			ruleDenied, Overdue, "ServiceAccount/a/b",
		},
		"failed job": {func(c cluster) {
			c.AddJob("openshift-dns", "once", batchv1.JobFailed)
		}, ruleJobFailed, Proven, "Job/openshift-dns/once"},
		"failed cron job": {func(c cluster) {
			c.AddJob("openshift-dns", "run", batchv1.JobFailed).OwnerReferences = sample.OwnedBy("CronJob", "cron")
			c.SetOperatorCondition("dns", "Degraded=True", "", "", time.Minute)
		}, ruleJobFailed, Suspect, "Job/openshift-dns/run"},
	}
}

// unplaced has the last of the routers on the nodes turned down, with a spec that change gives it.
func unplaced(change func(cluster, *corev1.Pod), nodes ...string) func(cluster) {
	return func(c cluster) {
		c.AddDeployment("openshift-ingress", "router", append([]string{""}, nodes...)...)
		change(c, c.Unschedulable("router-0", "0/3 nodes are available"))
	}
}

func needLabel(_ cluster, pod *corev1.Pod) { pod.Spec.NodeSelector = map[string]string{"gpu": "yes"} }

func spread(_ cluster, pod *corev1.Pod) {
	pod.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{
		TopologyKey: corev1.LabelHostname, LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "router"}},
	}}}}
}

func needCPU(pod *corev1.Pod, amount string) {
	pod.Spec.Containers[0].Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(amount)}
}

// waitedForItsNode is a pod that has been unschedulable for an hour, and whose one possible node is ready again.
func waitedForItsNode(readyFor time.Duration) func(cluster) {
	return unplaced(func(c cluster, pod *corev1.Pod) {
		spread(c, pod)
		pod.Status.Conditions[0].LastTransitionTime = sample.Ago(time.Hour)
		c.Node("worker-1").Status.Conditions[0].LastTransitionTime = sample.Ago(readyFor)
	}, "worker-0")
}

func host(c cluster) {
	sample.Get[*configv1.Infrastructure](c, "cluster").Status.ControlPlaneTopology = configv1.ExternalTopologyMode
}

func schedulingMechanisms() map[string]mechanism {
	return map[string]mechanism{
		"label that no node has": {unplaced(needLabel), ruleUnschedulable, Proven, router},
		"an autoscaler may add the node": {unplaced(func(c cluster, pod *corev1.Pod) {
			needLabel(c, pod)
			c.AddDeployment("openshift-machine-api", "cluster-autoscaler-default", "master-0")
		}), ruleUnschedulable, Suspect, router},
		"a hosted cluster may add the node": {
			unplaced(func(c cluster, pod *corev1.Pod) { needLabel(c, pod); host(c) }), ruleUnschedulable, Suspect, router,
		},
		"control plane of a hosted cluster": {unplaced(func(c cluster, pod *corev1.Pod) {
			pod.Spec.NodeSelector = map[string]string{platform.ControlPlaneLabel: ""}
			host(c)
		}), ruleUnschedulable, Proven, router},
		"its only node reboots": {unplaced(func(c cluster, pod *corev1.Pod) {
			spread(c, pod)
			c.Drain("worker-1", time.Minute)
			c.Down("worker-1", time.Minute)
		}, "worker-0"), ruleNodeDown, Suspect, "Node/worker-1"},
		"its only node is just back": {waitedForItsNode(time.Minute), ruleUnschedulable, Suspect, router},
		"its only node is long back": {waitedForItsNode(30 * time.Minute), ruleUnschedulable, Overdue, router},
		"more replicas than nodes":   {unplaced(spread, "worker-0", "worker-1"), ruleUnschedulable, Proven, router},
		"surge pod behind a terminating one": {unplaced(func(c cluster, pod *corev1.Pod) {
			spread(c, pod)
			sample.Get[*corev1.Pod](c, "router-1").DeletionTimestamp = new(sample.Ago(-time.Minute))
		}, "worker-0", "worker-1"), ruleUnschedulable, Suspect, router},
		"surge pod of a rollout that will make room": {unplaced(func(c cluster, pod *corev1.Pod) {
			spread(c, pod)
			pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey], pod.OwnerReferences = "new", sample.OwnedBy("ReplicaSet", "router-new")
			sample.Get[*appsv1.Deployment](c, "router").Spec.Replicas = new(int32(4))
		}, "worker-0", "worker-1"), ruleUnschedulable, Suspect, router},
		"larger than any node": {unplaced(func(_ cluster, pod *corev1.Pod) { needCPU(pod, "64") }), ruleUnschedulable, Proven, router},
		"nodes full for now": {unplaced(func(c cluster, pod *corev1.Pod) {
			needCPU(pod, "2")
			needCPU(c.AddPod("ci", "a", "worker-0"), "3")
			needCPU(c.AddPod("ci", "b", "worker-1"), "3")
		}), ruleUnschedulable, Suspect, router},
		"claim being deleted": {unplaced(func(_ cluster, pod *corev1.Pod) {
			mountClaim(pod)
			pod.Status.Conditions[0].Message = `persistentvolumeclaim "data" is being deleted`
		}), ruleVolume, Suspect, "PersistentVolumeClaim/openshift-ingress/data"},
	}
}

func TestAnUnschedulablePodSaysWhatRulesOutWhichNodes(t *testing.T) {
	d := diagnoseAfter(unplaced(spread, "worker-0", "worker-1"))
	NewWithT(t).Expect(d.Causes[0].Summary).
		To(Equal("pod router-0 fits no node: the taint node-role.kubernetes.io/master:NoSchedule rules out master-0; " +
			"pod anti-affinity on kubernetes.io/hostname rules out worker-0, worker-1; the scheduler says: 0/3 nodes are available"))
}
