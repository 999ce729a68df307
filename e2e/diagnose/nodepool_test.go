package diagnose

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/sample"
)

// changedNodePool has a finished NodePool's spec change to generation 2, of which its controller has written only these conditions.
func changedNodePool(written ...hyperv1.NodePoolCondition) func(cluster) {
	return func(c cluster) {
		_, pool := c.Host()
		pool.Generation = 2
		earlier := pool.Status.Conditions
		earlier = append(earlier, hyperv1.NodePoolCondition{Type: "UpdatingVersion", Status: "False"})
		pool.Status.Conditions = written
		for _, condition := range earlier {
			condition.ObservedGeneration = 1
			pool.Status.Conditions = append(pool.Status.Conditions, condition)
		}
	}
}

func wrote(name string, status corev1.ConditionStatus, generation int64, age time.Duration) hyperv1.NodePoolCondition {
	return hyperv1.NodePoolCondition{Type: name, Status: status, ObservedGeneration: generation, LastTransitionTime: sample.Ago(age)}
}

// reconciled brings a NodePool's conditions up to its generation, but for the named one.
func reconciled(except string) func(cluster) {
	return func(c cluster) {
		pool := sample.Get[*hyperv1.NodePool](c, "pool")
		for i, condition := range pool.Status.Conditions {
			if condition.Type != except {
				pool.Status.Conditions[i].ObservedGeneration = pool.Generation
			}
		}
	}
}

func nodePoolMechanisms() map[string]mechanism {
	const pool = "NodePool/clusters/pool"
	valid := wrote("ValidReleaseImage", "True", 2, time.Hour)
	all := map[string]mechanism{
		"payload is not made yet": {
			changedNodePool(wrote("ValidGeneratedPayload", "False", 2, time.Minute)), ruleHostedRefused, Suspect, pool,
		},
		"only the first condition is current": {changedNodePool(valid), ruleHostedUnfinished, Suspect, pool},
		"an earlier spec was refused": {
			changedNodePool(valid, wrote("ValidMachineConfig", "False", 1, time.Hour)), ruleHostedUnfinished, Suspect, pool,
		},
		"only Ready is not current": {inOrder(changedNodePool(), reconciled("Ready")), ruleHostedUnfinished, Suspect, pool},
		"machines are replaced for their template": {
			inOrder(changedNodePool(wrote("UpdatingPlatformMachineTemplate", "True", 2, time.Minute)), reconciled("")),
			ruleHostedUnfinished, Suspect, pool,
		},
	}
	for _, name := range []string{
		"ValidMachineConfig", "ValidTuningConfig", "ValidPlatformImage",
		"ValidArchPlatform", "ValidMachineTemplate", "ValidGeneratedPayload",
		"UpdateManagementEnabled", "IgnitionEndpointAvailable",
	} {
		all[name+"=False"] = mechanism{changedNodePool(valid, wrote(name, "False", 2, time.Hour)), ruleHostedRefused, Overdue, pool}
	}
	return all
}

func TestConditionsThatAreLeftBehindDoNotHoldANodePool(t *testing.T) {
	for name, change := range map[string]func(cluster){
		"a refusal of an earlier spec": inOrder(changedNodePool(wrote("ValidTuningConfig", "False", 1, time.Hour)),
			reconciled("ValidTuningConfig")),
		"Ready, in a paused pool": inOrder(changedNodePool(), reconciled("Ready"), func(c cluster) {
			sample.Get[*hyperv1.NodePool](c, "pool").Spec.PausedUntil = new("true")
		}),
	} {
		d := diagnoseAfter(change)
		NewWithT(t).Expect(d.Verdict).To(Equal(Converged), "%s: %s", name, d.Goals)
	}
}
