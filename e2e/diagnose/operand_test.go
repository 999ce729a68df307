package diagnose

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/rules"
	"github.com/hopcheck/hopcheck/e2e/sample"
)

// operandWith adds an object named "it" with a status in YAML, in which AGO stands for an hour ago and NOW for now.
func operandWith(apiVersion, kind, namespace, status string) func(cluster) {
	return func(c cluster) {
		stamp := func(age time.Duration) string { return sample.Ago(age).Format(time.RFC3339) }
		text := fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {namespace: %s, name: it, generation: 2}, status: %s}",
			apiVersion, kind, namespace, status)
		object := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte(strings.NewReplacer("AGO", stamp(time.Hour), "NOW", stamp(0)).Replace(text)), object); err != nil {
			panic(err)
		}
		c.Subscribe("", "")
		c.AddDeployment("operators", "widget-operator", "worker-0")
		c.Add(object)
	}
}

func widget(namespace, status string) func(cluster) {
	return operandWith("example.com/v1", "Widget", namespace, status)
}

func ceph(status string) func(cluster) {
	return operandWith("ceph.rook.io/v1", "CephCluster", "storage", status)
}

func condition(name, status, since string) string {
	return fmt.Sprintf(`{conditions: [{type: %s, status: "%s", lastTransitionTime: "%s"}]}`, name, status, since)
}

func operandMechanisms() map[string]mechanism {
	const it = "Widget/operators/it"
	return map[string]mechanism{
		"Ceph in HEALTH_ERR": {
			ceph(`{phase: Ready, ceph: {health: HEALTH_ERR, lastChanged: "AGO"}}`),
			ruleOperandUnfinished, Overdue, "CephCluster/storage/it",
		},
		"degraded KubeVirt": {operandWith("kubevirt.io/v1", "KubeVirt", "operators", condition("Degraded", "True", "AGO")),
			ruleOperandUnfinished, Overdue, "KubeVirt/operators/it"},
		"degraded StorageCluster": {operandWith("ocs.openshift.io/v1", "StorageCluster", "operators", condition("Degraded", "True", "AGO")),
			ruleOperandUnfinished, Overdue, "StorageCluster/operators/it"},
		"operand long unready":         {widget("operators", condition("Ready", "False", "AGO")), ruleOperandUnfinished, Overdue, it},
		"operand just unready":         {widget("operators", condition("Ready", "False", "NOW")), ruleOperandUnfinished, Suspect, it},
		"operand whose spec is unseen": {widget("operators", "{observedGeneration: 1}"), ruleOperandUnfinished, Suspect, it},
		"operand with a crashing pod": {func(c cluster) {
			ceph(`{phase: Progressing}`)(c)
			c.AddDeployment("storage", "osd", "worker-0").OwnerReferences = sample.OwnedBy("CephCluster", "it")
			crash(c, "osd-0")
		}, ruleCrash, Overdue, "Pod/storage/osd-0"},
	}
}

func TestOperandsWhoseMeaningIsNotKnownDoNotBlock(t *testing.T) {
	for name, c := range map[string]struct {
		change func(cluster)
		notes  int
	}{
		"Ceph that recovers":          {ceph(`{phase: Ready, ceph: {health: HEALTH_WARN}}`), 0},
		"a condition of its own":      {widget("operators", condition("SyncFailed", "True", "AGO")), 1},
		"a phase that sounds wrong":   {widget("operators", "{phase: Error}"), 1},
		"an application's own object": {widget("shop", condition("Ready", "False", "AGO")), 1},
		"one that is turned off":      {widget("operators", `{conditions: [{type: Ready, status: "False", reason: Suspended}]}`), 0},
	} {
		NewWithT(t).Expect(diagnoseAfter(c.change)).To(And(HaveField("Verdict", Converged), HaveField("Notes", HaveLen(c.notes))), name)
	}
}

func TestAUsersDescriptionReplacesTheConventions(t *testing.T) {
	own := &rules.Set{Operands: []rules.Operand{{
		Kind: "Widget.example.com", Healthy: `self.status.mood == "fine"`, Failed: `self.status.mood == "broken"`, Remedy: "call us",
	}}}
	judge := func(status string) Diagnosis {
		state := sample.Healthy()
		widget("shop", status)(state)
		return Diagnose(state.Snapshot(), Question{Target: converge.Target{Rules: own}})
	}
	g := NewWithT(t)
	g.Expect(judge(`{mood: fine, conditions: [{type: Ready, status: "False"}]}`).Verdict).To(Equal(Converged))
	g.Expect(judge("{mood: busy}").Verdict).To(Equal(Progressing))
	g.Expect(judge("{mood: broken}").StuckOn()).To(ConsistOf(HaveField("Remedy", "call us")))
}
