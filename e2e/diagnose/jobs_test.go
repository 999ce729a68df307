package diagnose

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/internal/platform"
)

func gathering(condition batchv1.JobConditionType) func(cluster) {
	return func(c cluster) {
		c.AddOperator("insights")
		c.AddJob("openshift-insights", "periodic-gathering-1", condition).Labels["insights-gathering"] = ""
	}
}

func downloadFailed(c cluster) {
	c.AddJob(platform.VersionNamespace, "version-4.17.5-abcde", batchv1.JobFailed)
}

func unpackFailed(c cluster) {
	c.AddOperator("marketplace")
	c.AddJob("openshift-marketplace", "a1b2", batchv1.JobFailed).Labels[platform.UnpackLabel] = "a1b2"
}

func jobMechanisms() map[string]mechanism {
	return map[string]mechanism{
		"failed run under a degraded operator": {inOrder(gathering(batchv1.JobFailed), func(c cluster) {
			c.SetOperatorCondition("insights", "Degraded=True", "", "", time.Minute)
		}), ruleJobFailed, Suspect, "Job/openshift-insights/periodic-gathering-1"},
		"failed download of the awaited release": {
			inOrder(downloadFailed, cluster.RequestUpdate), ruleJobFailed, Suspect, "Job/openshift-cluster-version/version-4.17.5-abcde",
		},
		"failed run that no operator answers for": {func(c cluster) {
			c.AddJob("openshift-storage", "prepare-x7k2p", batchv1.JobFailed)
		}, ruleJobFailed, Suspect, "Job/openshift-storage/prepare-x7k2p"},
	}
}

func TestAFailedJobThatNothingWaitsOnIsANote(t *testing.T) {
	for name, change := range map[string]func(cluster){
		"Insights' newest run":       gathering(batchv1.JobFailed),
		"a download that was redone": downloadFailed,
		"an old bundle's unpacking":  unpackFailed,
		"a generated name":           func(c cluster) { c.AddJob("openshift-dns", "check-x7k2p", batchv1.JobFailed) },
		"a CronJob's run": func(c cluster) {
			c.AddJob("openshift-dns", "prune-1", batchv1.JobFailed).OwnerReferences = sample.OwnedBy("CronJob", "prune")
		},
	} {
		NewWithT(t).Expect(diagnoseAfter(change)).To(And(
			HaveField("Verdict", Converged), HaveField("OtherFaults", BeEmpty()),
			HaveField("Notes", ConsistOf(ContainSubstring("has failed")))), name)
	}
}

func TestAFailedUnpackingHoldsTheJobsGoalWhileASubscriptionWaits(t *testing.T) {
	d := diagnoseAfter(inOrder(unpackFailed, func(c cluster) { c.Subscribe("BundleUnpackFailed", "") }))
	NewWithT(t).Expect(d.Goals.Of(converge.Jobs).State).To(Equal(converge.Unmet))
}

func TestAGatheringThatIsRunningHoldsNothingUp(t *testing.T) {
	NewWithT(t).Expect(diagnoseAfter(gathering(""))).To(And(HaveField("Verdict", Converged), HaveField("Notes", BeEmpty())))
}
