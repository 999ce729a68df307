// Package stuck holds, for tests, a cluster for each kind of cause that objects can bring about.
package stuck

import (
	"time"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	operatorv1alpha1 "github.com/openshift/api/operator/v1alpha1"
	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// Customer is in every name that is the customer's own.
const Customer = "acme"

const (
	shop = Customer + "-shop"
	db   = Customer + "-db"
	// firstPod is that of the Deployment db.
	firstPod = db + "-0"
	hours    = 3 * time.Hour
)

// Case is a cluster's fault, and what a scenario that reproduces it must fail on.
type Case struct {
	change func(sample.Cluster)
	Rule   string
	// Root begins the root's name.
	Root string
}

// Snapshot gives the cluster.
func (c Case) Snapshot() *snapshot.Snapshot {
	cluster := sample.Healthy()
	// An operator in the namespace makes its workloads count.
	cluster.AddCSV("other.v1", olmv1alpha1.CSVPhaseSucceeded, "").Namespace = shop
	c.change(cluster)
	return cluster.Snapshot()
}

// Cases gives them by name.
func Cases() map[string]Case {
	const workload = "Deployment/" + shop + "/" + db
	return map[string]Case{
		"pdb":            {tightPDB, "budget-blocks-drain", "PodDisruptionBudget/" + shop + "/" + db},
		"two-pdbs":       {twoPDBs, "budgets-overlap", "PodDisruptionBudget/" + shop + "/acme-a"},
		"finalizer":      {heldPod, "pod-will-not-terminate", "Pod/" + shop + "/" + db},
		"webhook":        {deadWebhook, "webhook-rejects-writes", "MutatingWebhookConfiguration/acme-policy"},
		"narrow-webhook": {narrowWebhook, "webhook-rejects-writes", "MutatingWebhookConfiguration/acme-policy"},
		"full-quota":     {fullQuota, "quota-exceeded", "ResourceQuota/" + shop + "/acme-compute"},
		"platform-quota": {demandingQuota, "quota-exceeded", "ResourceQuota/openshift-ingress/acme-compute"},
		"taint":          {taintedNodes, "pod-unschedulable", workload},
		"anti-affinity":  {noRoomToSurge, "pod-unschedulable", workload},
		"pinned-pods":    {pinnedPods, "pod-has-nowhere-to-go", workload},
		"image":          {unpullable, "image-cannot-be-pulled", workload},
		"mirror":         {lackingMirror, "image-cannot-be-pulled", "ImageContentSourcePolicy/acme-mirror"},
		"account":        {missingAccount, "referenced-object-missing", "ServiceAccount/" + shop + "/acme-account"},
		"claim":          {unboundClaim, "volume-unusable", "PersistentVolumeClaim/" + shop + "/acme-data"},
		"paused-rollout": {pausedRollout, "rollout-unfinished", workload},
		"cordon":         {func(c sample.Cluster) { c.Node("worker-1").Spec.Unschedulable = true }, "node-cordoned", "Node/worker-"},
		"paused-pool":    {pausedPool, "pool-paused", "MachineConfigPool/acme-gpu"},
		"machine-config": {unknownKernel, "machine-config-invalid", "MachineConfig/acme-kernel"},
		"kubelet-config": {refusedKubeletConfig, "machine-config-invalid", "KubeletConfig/acme-kubelet"},
		"admin-gate":     {adminGate, "admin-ack-missing", "ConfigMap/openshift-config/admin-acks"},
		"overrides":      {overrides, "upgrade-gate", "ClusterVersion/version"},
		"version-cap":    {versionCap, "operator-caps-version", "ClusterServiceVersion/operators/acme.v1"},
		"no-catalog":     {missingCatalog, "catalog-unhealthy", "CatalogSource/openshift-marketplace/acme-index"},
		"dead-catalog":   {deadCatalog, "catalog-unhealthy", "CatalogSource/repro-marketplace/acme-index"},
		"no-channel":     {missingChannel, "subscription-unresolvable", "Subscription/operators/demo"},
	}
}

func tightPDB(c sample.Cluster) {
	c.AddDeployment(shop, db, "worker-0")
	c.AddDeployment(shop, "acme-web", "worker-0", "worker-1")
	c.AddPDB(shop, db, db, 1, 1, 1).Spec.MinAvailable = new(intstr.FromInt32(1))
	c.Drain("worker-0", hours)
}

func twoPDBs(c sample.Cluster) {
	c.AddDeployment(shop, db, "worker-0", "worker-1")
	for _, name := range []string{"acme-a", "acme-b"} {
		c.AddPDB(shop, name, db, 1, 2, 2).Spec.MaxUnavailable = new(intstr.FromInt32(1))
	}
}

func heldPod(c sample.Cluster) {
	pod := c.AddPod(shop, db, "worker-0")
	pod.Finalizers = []string{"storage.acme.com/unmount"}
	pod.DeletionTimestamp = new(sample.Ago(hours))
	c.Drain("worker-0", hours)
}

func deadWebhook(c sample.Cluster) {
	creations := []admissionv1.OperationType{admissionv1.Create}
	v1 := []string{"v1"}
	c.Add(&admissionv1.MutatingWebhookConfiguration{ObjectMeta: sample.Meta("", "acme-policy"), Webhooks: []admissionv1.MutatingWebhook{{
		Name:         "pods.acme.com",
		ClientConfig: admissionv1.WebhookClientConfig{Service: &admissionv1.ServiceReference{Namespace: "acme-policy", Name: "acme-gate"}},
		Rules: []admissionv1.RuleWithOperations{
			{Operations: creations, Rule: admissionv1.Rule{APIGroups: []string{""}, APIVersions: v1, Resources: []string{"pods"}}},
			{Operations: creations, Rule: admissionv1.Rule{APIGroups: []string{"acme.com"}, APIVersions: v1, Resources: []string{"acmes"}}},
		},
	}}})
}

func narrowWebhook(c sample.Cluster) {
	deadWebhook(c)
	namespace := &corev1.Namespace{ObjectMeta: sample.Meta("", shop)}
	namespace.Labels["acme.com/policy"] = "acme-strict"
	c.Add(namespace)
	hook := &sample.Get[*admissionv1.MutatingWebhookConfiguration](c, "acme-policy").Webhooks[0]
	hook.NamespaceSelector = &metav1.LabelSelector{MatchLabels: namespace.Labels}
	refused(c, shop, `failed calling webhook "pods.acme.com": service "acme-gate" not found`)
}

// refused adds a Deployment whose old pod runs, and whose new one the API server refuses.
func refused(c sample.Cluster, namespace, message string) {
	deployment := c.AddDeployment(namespace, db, "worker-0")
	deployment.Status.UpdatedReplicas = 0
	deployment.Status.Conditions = []appsv1.DeploymentCondition{{
		Type: appsv1.DeploymentReplicaFailure, Status: "True", Message: message, LastTransitionTime: sample.Ago(hours),
	}}
}

func fullQuota(c sample.Cluster) {
	refused(c, shop, "exceeded quota: acme-compute, requested: limits.memory=1Gi, used: limits.memory=7Gi, limited: limits.memory=7680Mi")
	sample.Get[*appsv1.Deployment](c, db).Spec.Template.Spec.Containers = []corev1.Container{{Name: db, Image: "quay.io/acme/db"}}
	c.Add(&corev1.LimitRange{ObjectMeta: sample.Meta(shop, "acme-defaults"), Spec: corev1.LimitRangeSpec{Limits: []corev1.LimitRangeItem{{
		Type: corev1.LimitTypeContainer, Default: corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("1Gi")},
	}}}})
}

func demandingQuota(c sample.Cluster) {
	refused(c, "openshift-ingress", "failed quota: acme-compute: must specify limits.cpu for: router; limits.memory for: router")
}

// surging adds a Deployment that runs on each of the nodes, and whose one new pod fits none.
func surging(c sample.Cluster, spec corev1.PodSpec, nodes ...string) {
	deployment := c.AddDeployment(shop, db, append([]string{""}, nodes...)...)
	pod := c.Unschedulable(firstPod, "no node is available")
	pod.Status.Conditions[0].LastTransitionTime = sample.Ago(hours)
	pod.Spec = spec
	deployment.Spec.Template.Spec = spec
	deployment.Spec.Replicas = new(int32(len(nodes)))
	deployment.Status.UpdatedReplicas = 1
}

func taintedNodes(c sample.Cluster) {
	node := c.Node("worker-0")
	node.Labels["acme.com/tier"] = "acme-gold"
	node.Spec.Taints = []corev1.Taint{{Key: "acme.com/dedicated", Value: "acme-batch", Effect: corev1.TaintEffectNoSchedule}}
	surging(c, corev1.PodSpec{NodeSelector: map[string]string{"acme.com/tier": "acme-gold"}}, "worker-0")
}

func noRoomToSurge(c sample.Cluster) {
	c.Node("worker-0").Labels[corev1.LabelTopologyZone] = "acme-east"
	c.Node("worker-1").Labels[corev1.LabelTopologyZone] = "acme-west"
	apart := &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{
		TopologyKey: corev1.LabelTopologyZone, LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": db}},
	}}}
	surging(c, corev1.PodSpec{Affinity: &corev1.Affinity{PodAntiAffinity: apart}}, "worker-0", "worker-1")
}

func pinnedPods(c sample.Cluster) {
	c.Node("worker-0").Labels[corev1.LabelHostname] = "node.acme.com"
	home := map[string]string{corev1.LabelHostname: "node.acme.com"}
	c.AddDeployment(shop, db, "worker-0", "worker-0").Spec.Template.Spec.NodeSelector = home
	sample.Get[*corev1.Pod](c, firstPod).Spec.NodeSelector = home
	sample.Get[*corev1.Pod](c, db+"-1").Spec.NodeSelector = home
	c.AddPDB(shop, db, db, 1, 2, 2).Spec.MaxUnavailable = new(intstr.FromInt32(1))
}

func unpullable(c sample.Cluster) {
	c.AddDeployment(shop, db, "worker-0")
	c.Waiting(firstPod, "ErrImagePull", "manifest unknown").Status.ContainerStatuses[0].Image = "registry.acme.com/db/main@sha256:abc"
}

func lackingMirror(c sample.Cluster) {
	unpullable(c)
	policy := &operatorv1alpha1.ImageContentSourcePolicy{ObjectMeta: sample.Meta("", "acme-mirror")}
	policy.Spec.RepositoryDigestMirrors = []operatorv1alpha1.RepositoryDigestMirrors{
		{Source: "registry.acme.com/db", Mirrors: []string{"mirror.acme.com/db"}},
	}
	c.Add(policy)
}

func missingAccount(c sample.Cluster) { refused(c, shop, `serviceaccount "acme-account" not found`) }

func unboundClaim(c sample.Cluster) {
	surging(c, corev1.PodSpec{Volumes: []corev1.Volume{{VolumeSource: corev1.VolumeSource{
		PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "acme-data"},
	}}}}, "worker-0")
	sample.Get[*corev1.Pod](c, firstPod).Status.Conditions[0].Message = "pod has unbound immediate PersistentVolumeClaims"
}

func pausedRollout(c sample.Cluster) {
	deployment := c.AddDeployment(shop, db, "worker-0")
	deployment.Spec.Paused = true
	deployment.Status.UpdatedReplicas = 0
}

func pausedPool(c sample.Cluster) {
	pool := c.Pool(platform.Worker).DeepCopy()
	pool.Name = "acme-gpu"
	pool.Spec.Paused = true
	pool.Spec.NodeSelector.MatchLabels = map[string]string{platform.RolePrefix + pool.Name: ""}
	c.Add(pool)
}

func unknownKernel(c sample.Cluster) {
	config := &mcfgv1.MachineConfig{ObjectMeta: sample.Meta("", "acme-kernel"), Spec: mcfgv1.MachineConfigSpec{KernelType: "acme-fast"}}
	config.Labels["machineconfiguration.openshift.io/role"] = platform.Worker
	c.Add(config)
	cannotRender(c, "acme-kernel: kernelType=acme-fast is invalid")
}

func cannotRender(c sample.Cluster, message string) {
	c.Pool(platform.Worker).Status.Conditions = []mcfgv1.MachineConfigPoolCondition{
		{Type: mcfgv1.MachineConfigPoolRenderDegraded, Status: "True", Message: message, LastTransitionTime: sample.Ago(hours)},
	}
}

func refusedKubeletConfig(c sample.Cluster) {
	config := &mcfgv1.KubeletConfig{ObjectMeta: sample.Meta("", "acme-kubelet")}
	config.Spec.KubeletConfig = &runtime.RawExtension{Raw: []byte(`{"maxPods":300,"clusterDomain":"acme.local"}`)}
	config.Spec.MachineConfigPoolSelector = &metav1.LabelSelector{MatchLabels: map[string]string{"acme.com/tuned": ""}}
	config.Status.Conditions = []mcfgv1.KubeletConfigCondition{{
		Type: mcfgv1.KubeletConfigFailure, Status: "False", Message: "Error: KubeletConfiguration: clusterDomain is not allowed to be set",
	}}
	c.Add(config)
	pool := c.Pool(platform.Worker)
	pool.Labels["acme.com/tuned"] = ""
	pool.Spec.Configuration.Name = ""
	pool.Status.Conditions = nil
}

func adminGate(c sample.Cluster) {
	gates := map[string]string{"ack-4.17-apis": ""}
	c.Add(&corev1.ConfigMap{ObjectMeta: sample.Meta(platform.GatesNamespace, platform.GatesName), Data: gates},
		&corev1.ConfigMap{ObjectMeta: sample.Meta(platform.AcksNamespace, platform.AcksName)})
}

func overrides(c sample.Cluster) {
	c.SetVersionCondition("Upgradeable=False", "ClusterVersionOverridesSet", "", hours)
	c.ClusterVersion().Spec.Overrides = []configv1.ComponentOverride{
		{Kind: "Deployment", Group: "apps", Namespace: shop, Name: db, Unmanaged: true},
	}
}

func versionCap(c sample.Cluster) {
	c.AddCSV("acme.v1", olmv1alpha1.CSVPhaseSucceeded, "").Annotations["olm.properties"] =
		`[{"type":"olm.maxOpenShiftVersion","value":4.17}]`
}

func subscribe(c sample.Cluster, condition olmv1alpha1.SubscriptionConditionType, message string) {
	subscription := c.Subscribe(condition, message)
	subscription.Spec.Package = "acme-operator"
	subscription.Spec.Channel = "acme-fast"
	subscription.Spec.CatalogSource = "acme-index"
	subscription.Status.InstalledCSV = ""
	subscription.Status.Conditions[0].LastTransitionTime = new(sample.Ago(hours))
}

func missingCatalog(c sample.Cluster) {
	subscribe(c, olmv1alpha1.SubscriptionCatalogSourcesUnhealthy, "targeted catalogsource openshift-marketplace/acme-index missing")
}

func deadCatalog(c sample.Cluster) {
	subscribe(c, olmv1alpha1.SubscriptionResolutionFailed, "failed to populate resolver cache from source acme-index/openshift-marketplace")
	catalog := &olmv1alpha1.CatalogSource{ObjectMeta: sample.Meta(platform.MarketplaceNamespace, "acme-index")}
	catalog.Spec.Image = "registry.acme.com/index"
	catalog.Status.GRPCConnectionState = &olmv1alpha1.GRPCConnectionState{LastObservedState: "TRANSIENT_FAILURE"}
	c.Add(catalog)
}

func missingChannel(c sample.Cluster) {
	subscribe(c, olmv1alpha1.SubscriptionResolutionFailed, "no operators found in channel acme-fast referenced by subscription demo")
}
