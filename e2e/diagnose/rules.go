package diagnose

import "slices"

// The rules' names are part of the JSON output.
const (
	rulePDB                = "budget-blocks-drain"
	rulePDBOverlap         = "budgets-overlap"
	ruleTerminating        = "pod-will-not-terminate"
	ruleMigration          = "vm-cannot-migrate"
	ruleNodeDown           = "node-not-ready"
	ruleNodeLost           = "node-lost"
	ruleNodeImpaired       = "node-impaired"
	ruleAPIService         = "api-service-unavailable"
	ruleNamespace          = "namespace-terminating"
	ruleGoalUnmet          = "goal-unmet"
	ruleCordoned           = "node-cordoned"
	ruleCSR                = "csr-pending"
	ruleMachine            = "machine-cannot-join"
	ruleOnDisk             = "unexpected-on-disk-state"
	ruleOSUpdate           = "os-update-fails"
	ruleBootFull           = "boot-partition-full"
	ruleMissingConfig      = "rendered-config-missing"
	ruleBadConfig          = "machine-config-invalid"
	ruleImageBuild         = "os-image-build-failed"
	rulePaused             = "pool-paused"
	ruleUnverified         = "release-not-verified"
	ruleAdminAck           = "admin-ack-missing"
	ruleVersionCap         = "operator-caps-version"
	ruleGate               = "upgrade-gate"
	ruleNotRequested       = "update-not-requested"
	ruleUnschedulable      = "pod-unschedulable"
	ruleImage              = "image-cannot-be-pulled"
	ruleCrash              = "container-crash-loops"
	ruleSCC                = "scc-captures-pod"
	ruleMissingObject      = "referenced-object-missing"
	ruleVolumeDeadlock     = "volume-held-by-old-pod"
	ruleVolume             = "volume-unusable"
	ruleWebhook            = "webhook-rejects-writes"
	ruleQuota              = "quota-exceeded"
	ruleDenied             = "permission-denied"
	ruleRejectedConfig     = "config-rejected"
	ruleNotBackfilled      = "not-backfilled"
	ruleJobFailed          = "job-failed"
	ruleImmutableSelector  = "immutable-selector"
	ruleOrphan             = "orphaned-csv"
	ruleUnresolvable       = "subscription-unresolvable"
	ruleCatalog            = "catalog-unhealthy"
	ruleUnpack             = "bundle-unpack-failed"
	rulePlanFailed         = "install-plan-failed"
	rulePlanWithheld       = "install-plan-withheld"
	ruleCRD                = "crd-blocks-install"
	ruleNoEdge             = "operator-has-no-path"
	ruleExtension          = "extension-not-installed"
	ruleUnproxied          = "proxy-not-passed-on"
	ruleHostedRefused      = "hosted-release-held"
	ruleNodePool           = "node-pool-stuck"
	ruleStaticPod          = "static-pod-not-replaced"
	ruleStranded           = "pod-has-nowhere-to-go"
	ruleSkew               = "kubelet-too-old"
	ruleQuorum             = "quorum-at-risk"
	ruleRemovedAPI         = "removed-api-in-use"
	ruleRisk               = "update-not-recommended"
	rulePDBStale           = "budget-status-stale"
	rulePodRefused         = "admission-refuses-pods"
	rulePolicy             = "policy-rejects-writes"
	ruleNodeFailsPods      = "pods-fail-on-one-node"
	ruleReplicasFail       = "all-replicas-fail"
	ruleMutated            = "mutation-breaks-pod"
	ruleKubeletAhead       = "kubelet-too-new"
	ruleNamedObject        = "error-names-object"
	ruleStepUnfinished     = "upgrade-step-unfinished"
	ruleHostedUnfinished   = "hosted-unfinished"
	ruleOperandUnfinished  = "operand-unfinished"
	ruleReleaseRefused     = "release-refused"
	ruleVersionUnfinished  = "version-unfinished"
	ruleOperatorUnfinished = "operator-unfinished"
	rulePoolUnfinished     = "pool-unfinished"
	ruleNodeUnfinished     = "node-unfinished"
	ruleDrainUnfinished    = "drain-unfinished"
	ruleRolloutUnfinished  = "rollout-unfinished"
	rulePodUnfinished      = "pod-not-ready"
	ruleInstallUnfinished  = "operator-install-unfinished"
)

// Rule describes one mechanism that a diagnosis can name.
type Rule struct {
	Name string `json:"name"`
	// Root is the kind of object that the rule blames.
	Root        string `json:"root"`
	Description string `json:"description"`
	// General rules end the walk where no specific one applies, with the platform's own message.
	General bool `json:"general"`
}

// Rules lists every rule.
func Rules() []Rule { return slices.Concat(specificRules(), generalRules()) }

func specificRules() []Rule {
	return []Rule{
		{rulePDB, "PodDisruptionBudget", "A PodDisruptionBudget (PDB) allows no eviction of a pod on a draining node.", false},
		{rulePDBOverlap, "PodDisruptionBudget", "Two PDBs cover one pod, which the eviction API always refuses.", false},
		{rulePDBStale, "PodDisruptionBudget",
			"A PDB allows no disruption because of an entry in status.disruptedPods that should have expired.", false},
		{ruleTerminating, "Pod", "A deleted pod is still Terminating after its grace period.", false},
		{ruleMigration, "VirtualMachineInstance",
			"A VM may leave its node only by a live migration that it cannot make, or that keeps failing.", false},
		{ruleNodeDown, "Node", "A node is not ready, or has not come back from its reboot.", false},
		{ruleNodeLost, "Node or MachineConfigPool", "A node is gone and nothing has replaced it.", false},
		{ruleCordoned, "Node", "A node is cordoned outside an update, and uses up its pool's maxUnavailable.", false},
		{ruleNodeImpaired, "Node", "A node lacks its network, disk space or memory, or a taint says that it is not in service.", false},
		{ruleCSR, "CertificateSigningRequest",
			"A node that is down waits for a certificate signing request (CSR) that nobody approves.", false},
		{ruleMachine, "MachineSet", "A new machine never becomes a node.", false},
		{ruleOnDisk, "Node", "A managed file or the booted image differs from the rendered config.", false},
		{ruleOSUpdate, "Node", "The node cannot pull or apply its new OS.", false},
		{ruleBootFull, "Node", "The staged OS could not be finalized, so the node booted the old one.", false},
		{ruleMissingConfig, "MachineConfig", "A node refers to a rendered config that does not exist.", false},
		{ruleBadConfig, "the config", "An invalid or leftover config stops the machine-config operator.", false},
		{ruleImageBuild, "MachineConfigPool", "The on-cluster build of a pool's OS image failed or was interrupted.", false},
		{rulePaused, "MachineConfigPool or NodePool", "A pool that has nodes to update is paused.", false},
		{ruleUnverified, "ClusterVersion", "The requested release's signature cannot be verified.", false},
		{ruleAdminAck, "ConfigMap", "An admin gate has not been acknowledged.", false},
		{ruleVersionCap, "ClusterServiceVersion", "An installed operator does not allow the next minor.", false},
		{ruleGate, "the object that blocks the update",
			"Overrides, manual credentials or an operator's Upgradeable=False refuse the update.", false},
		{ruleNotRequested, "ClusterVersion", "The target is not offered, or the request for it is invalid or was replaced.", false},
		{ruleUnschedulable, "the pod's workload", "No node meets a pod's constraints.", false},
		{ruleImage, "mirror policy, Proxy, Node or workload", "An image cannot be pulled.", false},
		{ruleCrash, "Pod", "A container keeps exiting (CrashLoopBackOff).", false},
		{ruleNodeFailsPods, "Node",
			"Pods that are healthy on other nodes fail on one node, which also shows another sign of trouble.", false},
		{ruleReplicasFail, "the workload", "Every pod of a workload's newest template fails.", false},
		{ruleMutated, "MutatingWebhookConfiguration", "Only the pods that a webhook has changed fail.", false},
		{ruleKubeletAhead, "Node", "A kubelet is newer than its API server.", false},
		{rulePodRefused, "the workload", "Pod Security, an SCC, a LimitRange or validation refuses a workload's pods.", false},
		{rulePolicy, "ValidatingAdmissionPolicy", "An admission policy denies a needed write.", false},
		{ruleSCC, "SecurityContextConstraints", "A pod was admitted under constraints that it cannot run with.", false},
		{ruleMissingObject, "the missing object", "A pod, an operator or a CSV needs an object that does not exist.", false},
		{ruleVolumeDeadlock, "Deployment", "A rolling update waits for a ReadWriteOnce volume that its old pod holds.", false},
		{ruleVolume, "PersistentVolumeClaim",
			"A pod's PersistentVolumeClaim is missing, unbound, lost or being deleted, or cannot be attached.", false},
		{ruleWebhook, "the webhook configuration", "An admission webhook is down and fails closed, or denies a needed write.", false},
		{ruleAPIService, "APIService", "An aggregated API does not answer, and the pods behind it show no fault.", false},
		{ruleNamespace, "Namespace", "A namespace is stuck in Terminating.", false},
		{ruleQuota, "ResourceQuota", "A quota refuses a workload's new pods.", false},
		{ruleDenied, "ServiceAccount", "A controller is denied a request that it needs.", false},
		{ruleRejectedConfig, "the config", "An operator or the API server rejects an existing object.", false},
		{ruleNotBackfilled, "the old object",
			"A cluster that was installed at an old release lacks something that newer releases rely on.", false},
		{ruleJobFailed, "Job", "A Job has failed.", false},
		{ruleImmutableSelector, "ClusterServiceVersion", "An operator's new version changes a Deployment's selector.", false},
		{ruleOrphan, "ClusterServiceVersion", "A CSV without a Subscription stops resolution in its namespace.", false},
		{ruleUnresolvable, "Subscription", "No bundle satisfies a Subscription.", false},
		{ruleCatalog, "CatalogSource or ClusterCatalog", "A catalog is missing, or does not answer, or its pod cannot run.", false},
		{ruleUnpack, "Job", "A bundle's unpack Job has failed.", false},
		{rulePlanFailed, "InstallPlan", "A step of an InstallPlan failed, which is final.", false},
		{rulePlanWithheld, "InstallPlan",
			"An operator's InstallPlan also upgrades another operator, which the scenario does not allow.", false},
		{ruleCRD, "CustomResourceDefinition, or one of its objects",
			"A CRD's conversion webhook, stored versions or stored objects stop its update.", false},
		{ruleNoEdge, "Subscription or ClusterExtension", "OLM offers no way to the version asked for, or leads past it.", false},
		{ruleExtension, "ClusterExtension", "OLM v1 has given up on an extension, or keeps retrying.", false},
		{ruleUnproxied, "the workload", "A workload that needs the Proxy's settings does not have them.", false},
		{ruleHostedRefused, "HostedCluster or NodePool", "HyperShift refuses the release or a NodePool's spec, or is paused.", false},
		{ruleNodePool, "NodePool", "A machine is stuck deleting or does not join the cluster, or an in-place update has failed.", false},
		{ruleStranded, "the pod's workload", "Preflight only: a pod fits no other node when its own is drained.", false},
		{ruleSkew, "Node", "Preflight only: a kubelet would fall too far behind the API server.", false},
		{ruleQuorum, "MachineConfigPool", "Preflight only: so many masters may update at once that etcd would lose its quorum.", false},
		{ruleRemovedAPI, "APIRequestCount", "Preflight only: clients still use an API that the next minor removes.", false},
		{ruleRisk, "ClusterVersion", "Preflight only: the target is offered with risks that are not accepted.", false},
		{ruleStaticPod, "Pod", "kubeadm gave up waiting for a control-plane pod to restart.", false},
	}
}

func generalRules() []Rule {
	return []Rule{
		{ruleReleaseRefused, "ClusterVersion", "The release is refused for another reason.", true},
		{ruleVersionUnfinished, "ClusterVersion",
			"The ClusterVersion is still updating or is failing, and names no object at fault.", true},
		{ruleOperatorUnfinished, "ClusterOperator",
			"A cluster operator is still updating, unavailable or degraded, and its workloads show no fault.", true},
		{rulePoolUnfinished, "MachineConfigPool", "A pool has nodes to update, but none of them is updating.", true},
		{ruleNodeUnfinished, "Node", "A node is updating or degraded, or runs the wrong kubelet.", true},
		{ruleDrainUnfinished, "Node", "A drain is unfinished, and no pod is known to block it.", true},
		{ruleRolloutUnfinished, "the workload", "A workload's rollout is unfinished, and its pods show no fault.", true},
		{rulePodUnfinished, "Pod", "A pod is not ready.", true},
		{ruleInstallUnfinished, "the OLM object", "An operator's install is unfinished, and its Deployments show no fault.", true},
		{ruleOperandUnfinished, "the operand", "An operand has not converged, and its operator's workloads show no fault.", true},
		{ruleStepUnfinished, "Node, or ROSA's cluster or machine pool",
			"kubeadm, a new kubelet or ROSA is still at work, or has failed.", true},
		{ruleNamedObject, "the object", "An operator's error, or a CSV's requirement, names an object, and no other rule applies.", true},
		{ruleGoalUnmet, "the object that has not converged",
			"A capture is judged long after it was made, and no other rule applies.", true},
		{ruleHostedUnfinished, "HostedCluster or NodePool", "A hosted rollout is unfinished, and names no object at fault.", true},
	}
}

func isGeneral(name string) bool {
	return slices.ContainsFunc(generalRules(), func(rule Rule) bool { return rule.Name == name })
}
