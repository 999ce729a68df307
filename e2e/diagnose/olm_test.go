package diagnose

import (
	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/internal/platform"
)

func planFails(message string) func(cluster) { return func(c cluster) { c.FailPlan(message) } }

// offer has the demo operator's Subscription wait for a plan, whose first CSV is its own.
func offer(c cluster, csvs ...string) {
	sample.Get[*olmv1alpha1.Subscription](c, "demo").Status.CurrentCSV = csvs[0]
	c.Add(&olmv1alpha1.InstallPlan{
		ObjectMeta: sample.Meta("operators", "install-1"),
		Spec:       olmv1alpha1.InstallPlanSpec{ClusterServiceVersionNames: csvs},
		Status:     olmv1alpha1.InstallPlanStatus{Phase: olmv1alpha1.InstallPlanPhaseRequiresApproval},
	})
}

func extensionSays(status metav1.ConditionStatus, reason, message string) func(cluster) {
	return func(c cluster) {
		extension := &platform.ClusterExtension{ObjectMeta: sample.Meta("", "demo"), Spec: platform.ExtensionSpec{Namespace: "operators"}}
		extension.Generation = 1
		extension.Status.Conditions = []metav1.Condition{
			{Type: "Progressing", Status: status, Reason: reason, Message: message, ObservedGeneration: 1},
		}
		c.Add(extension)
	}
}

func olmMechanisms() map[string]mechanism {
	const (
		unreferenced = "constraints not satisfiable: clusterserviceversion demo.v0 exists and is not referenced by a subscription"
		crd          = "CustomResourceDefinition/things.example.com"
	)
	return map[string]mechanism{
		"immutable selector": {func(c cluster) {
			c.AddCSV("demo.v2", olmv1alpha1.CSVPhasePending, "").Status.Conditions = []olmv1alpha1.ClusterServiceVersionCondition{
				{Message: `install strategy failed: Deployment.apps "demo" is invalid: spec.selector: Invalid value: field is immutable`},
				{Message: "installing"},
			}
		}, ruleImmutableSelector, Proven, "ClusterServiceVersion/operators/demo.v2"},
		"orphan": {func(c cluster) {
			c.Subscribe("ResolutionFailed", unreferenced)
			c.AddCSV("demo.v0", olmv1alpha1.CSVPhaseSucceeded, "")
		}, ruleOrphan, Proven, "ClusterServiceVersion/operators/demo.v0"},
		"two CSVs in a healthy hop": {func(c cluster) {
			c.Subscribe("ResolutionFailed", unreferenced)
			c.AddCSV("demo.v0", olmv1alpha1.CSVPhaseReplacing, "")
			c.AddCSV("demo.v1", olmv1alpha1.CSVPhaseInstalling, "").Spec.Replaces = "demo.v0"
		}, ruleInstallUnfinished, Suspect, "ClusterServiceVersion/operators/demo.v1"},
		"another Subscription's channel": {func(c cluster) {
			c.Subscribe("ResolutionFailed",
				"no operators found in channel v9 of package x in the catalog referenced by subscription other, subscription other exists")
		}, ruleUnresolvable, Proven, "Subscription/operators/other"},
		"catalog away": {func(c cluster) {
			c.Subscribe("ResolutionFailed", "no operators found in package demo in the catalog referenced by subscription demo")
			c.Add(&olmv1alpha1.CatalogSource{ObjectMeta: sample.Meta("openshift-marketplace", "catalog"),
				Status: olmv1alpha1.CatalogSourceStatus{
					GRPCConnectionState: &olmv1alpha1.GRPCConnectionState{LastObservedState: "TRANSIENT_FAILURE"},
				}})
		}, ruleCatalog, Suspect, "CatalogSource/openshift-marketplace/catalog"},
		"unpack deadline": {func(c cluster) {
			c.Subscribe("BundleUnpackFailed", "bundle unpacking failed. Reason: DeadlineExceeded")
			c.AddJob("openshift-marketplace", "a1b2", batchv1.JobFailed).Labels[platform.UnpackLabel] = "a1b2"
		}, ruleUnpack, Proven, "Job/openshift-marketplace/a1b2"},
		"no edge":         {func(c cluster) { c.AddDemo("1.0.0", "1.0.0") }, ruleNoEdge, Suspect, "Subscription/operators/demo"},
		"past the target": {func(c cluster) { c.AddDemo("1.3.0", "1.3.0") }, ruleNoEdge, Proven, "Subscription/operators/demo"},
		"operand behind":  {func(c cluster) { c.AddDemo("1.2.0", "1.1.0") }, ruleOperandUnfinished, Suspect, "Demo/operators/demo"},
		"operand behind its pod": {func(c cluster) {
			c.AddDemo("1.2.0", "1.1.0")
			c.AddDeployment("operators", "server", "worker-0")
			c.Waiting("server-0", "InvalidImageName", "")
		}, ruleImage, Proven, "Deployment/operators/server"},
		"a plan that moves a neighbour": {func(c cluster) {
			c.AddDemo("1.0.0", "1.0.0")
			offer(c, "demo.v1.2.0", "spare.v2.0.0")
		}, rulePlanWithheld, Proven, "InstallPlan/operators/install-1"},
		"a plan past the target": {func(c cluster) {
			c.AddDemo("1.0.0", "1.0.0")
			offer(c, "demo.v1.3.0")
		}, ruleNoEdge, Proven, "Subscription/operators/demo"},
		"a bundle being unpacked": {func(c cluster) {
			c.AddDemo("1.0.0", "1.0.0")
			sample.Get[*olmv1alpha1.Subscription](c, "demo").Status.Conditions = []olmv1alpha1.SubscriptionCondition{
				{Type: olmv1alpha1.SubscriptionBundleUnpacking, Status: "True"},
			}
		}, ruleInstallUnfinished, Suspect, "Subscription/operators/demo"},
		"an unpack Job that will expire": {func(c cluster) {
			c.Subscribe("BundleUnpackFailed", "Bundle unpacking failed - DeadlineExceeded")
			job := c.AddJob("openshift-marketplace", "a1b2", batchv1.JobFailed)
			job.Labels[platform.UnpackLabel], job.Spec.TTLSecondsAfterFinished = "a1b2", new(int32(300))
		}, ruleUnpack, Overdue, "Job/openshift-marketplace/a1b2"},
		"blocked extension":       {extensionSays("False", "Blocked", ""), ruleExtension, Proven, "ClusterExtension/demo"},
		"misconfigured extension": {extensionSays("False", "InvalidConfiguration", ""), ruleExtension, Proven, "ClusterExtension/demo"},
		"extension out of time":   {extensionSays("False", "ProgressDeadlineExceeded", ""), ruleExtension, Proven, "ClusterExtension/demo"},
		"extension corrected since": {func(c cluster) {
			extensionSays("False", "InvalidConfiguration", "")(c)
			sample.Get[*platform.ClusterExtension](c, "demo").Generation++
		}, ruleExtension, Suspect, "ClusterExtension/demo"},
		"catalogd still unpacking": {
			extensionSays("True", "Retrying",
				`error walking catalogs: error getting package "demo" from catalog "certified": not being served`),
			ruleCatalog, Suspect, "ClusterCatalog/certified",
		},
		"failed step": {planFails("error creating role"), rulePlanFailed, Proven, "InstallPlan/operators/install-1"},
		"stored version": {
			planFails(
				`risk of data loss updating "things.example.com": new CRD removes version v1beta1 that is listed as a stored version`),
			ruleCRD, Proven, crd,
		},
		"conversion webhook": {planFails(
			`error validating existing CRs against new CRD's schema for "things.example.com": conversion webhook for example.com/v1 failed`),
			ruleCRD, Proven, crd},
	}
}
