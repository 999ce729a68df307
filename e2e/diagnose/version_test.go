package diagnose

import (
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/hopcheck/hopcheck/e2e/sample"
)

func refused(reason, failure string) func(cluster) {
	return func(c cluster) { c.RefuseUpdate(reason, failure) }
}

// gated has a minor update refused with Upgradeable=False, and then makes a change.
func gated(reason string, change func(cluster)) func(cluster) {
	return func(c cluster) {
		c.RefuseUpdate("PreconditionChecks", `Precondition "ClusterVersionUpgradeable" failed because of "`+reason+`"`)
		c.SetVersionCondition("Upgradeable=False", reason, "", time.Hour)
		change(c)
	}
}

func held(message string) func(cluster) {
	return gated("Held", func(c cluster) { c.SetOperatorCondition("dns", "Upgradeable=False", "Held", message, time.Hour) })
}

func complaining(state, message string, age time.Duration) func(cluster) {
	return func(c cluster) { c.SetOperatorCondition("monitoring", state, "", message, age) }
}

func versionMechanisms() map[string]mechanism {
	const version, monitoring = "ClusterVersion/version", "ClusterOperator/monitoring"
	return map[string]mechanism{
		"unsigned": {
			refused("RetrievePayload", "The update cannot be verified: unable to verify against keyrings"), ruleUnverified, Proven, version,
		},
		"signature store out of reach": {
			refused("RetrievePayload", "The update cannot be verified: context deadline exceeded"), ruleUnverified, Suspect, version,
		},
		"unsigned, up to 4.9": {func(c cluster) {
			c.BeginUpdate("")
			c.ClusterVersion().Status.Conditions = nil
			c.SetVersionCondition("Failing=True", "ImageVerificationFailed", "The update cannot be verified", time.Minute)
		}, ruleUnverified, Proven, version},
		"etcd backup": {
			refused("PreconditionChecks", `Precondition "EtcdRecentBackup" failed because of "ControllerStarted"`),
			ruleReleaseRefused, Suspect, version,
		},
		"giant hop": {
			refused("PreconditionChecks", `Precondition "ClusterVersionGiantHop" failed because of "MultipleMinorVersionsUpdate"`),
			ruleReleaseRefused, Proven, version,
		},
		"admin gate": {
			gated("AdminAckRequired", func(cluster) {}), ruleAdminAck, Proven, "ConfigMap/openshift-config/admin-acks",
		},
		"gate that has just opened": {gated("AdminAckRequired", func(c cluster) {
			c.SetVersionCondition("Upgradeable=True", "", "", 0)
		}), ruleReleaseRefused, Suspect, version},
		"overrides": {gated("ClusterVersionOverridesSet", func(c cluster) {
			c.ClusterVersion().Spec.Overrides = []configv1.ComponentOverride{{Unmanaged: true}}
		}), ruleGate, Proven, version},
		"manual credentials": {
			held("Upgradeable annotation cloudcredential.openshift.io/upgradeable-to needs updating"),
			ruleGate, Proven, "CloudCredential/cluster",
		},
		"unlisted gate": {held("busy"), ruleGate, Suspect, "ClusterOperator/dns"},
		"version cap": {held("blocking cluster upgrade: dell/csm.v1.2 is incompatible with OpenShift minor versions greater than 4.17"),
			ruleVersionCap, Proven, "ClusterServiceVersion/dell/csm.v1.2"},
		"invalid request": {func(c cluster) {
			c.SetVersionCondition("Invalid=True", "", "", 0)
		}, ruleNotRequested, Proven, version},
		"download, however silent": {cluster.RequestUpdate, ruleVersionUnfinished, Suspect, version},
		"stale Failing": {func(c cluster) {
			c.SetVersionCondition("Failing=True", "", "Cluster operator dns is not available", time.Hour)
			c.SetOperatorCondition("dns", "Available=True", "", "", time.Minute)
		}, ruleVersionUnfinished, Suspect, version},
		"version operator scaled to zero": {func(c cluster) {
			c.RequestUpdate()
			c.AddDeployment("openshift-cluster-version", "cluster-version-operator")
		}, ruleRolloutUnfinished, Proven, "Deployment/openshift-cluster-version/cluster-version-operator"},
		"awaited operator": {func(c cluster) { c.BeginUpdate("monitoring") }, ruleOperatorUnfinished, Suspect, monitoring},
		"blip":             {complaining("Available=False", "", 5*time.Minute), ruleOperatorUnfinished, Suspect, monitoring},
		"long degraded":    {complaining("Degraded=True", "", time.Hour), ruleOperatorUnfinished, Overdue, monitoring},
		"strict config": {complaining("Degraded=True",
			`failed to parse data at key "config.yaml" in the "openshift-monitoring/cluster-monitoring-config" ConfigMap`, 0),
			ruleRejectedConfig, Proven, "ConfigMap/openshift-monitoring/cluster-monitoring-config"},
		"object that cannot be patched": {complaining("Degraded=True",
			`ValidatingWebhookConfiguration.admissionregistration.k8s.io "multus.openshift.io" is invalid: exactly one of url or service`,
			time.Hour),
			ruleRejectedConfig, Proven, "ValidatingWebhookConfiguration/multus.openshift.io"},
		"denied": {complaining("Degraded=True",
			`User "system:serviceaccount:openshift-monitoring:operator" cannot list resource "secrets"`, time.Hour),
			ruleDenied, Overdue, "ServiceAccount/openshift-monitoring/operator"},
		"not backfilled": {func(c cluster) {
			sample.Get[*configv1.Infrastructure](c, "cluster").Status.PlatformStatus = nil
		}, ruleNotBackfilled, Proven, "Infrastructure/cluster"},
	}
}
