package diagnose

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

// withLog saves a must-gather in which the degraded monitoring operator has logged a line at each of some ages.
func withLog(t *testing.T, line string, ages ...time.Duration) string {
	state := sample.Healthy()
	state.SetOperatorCondition("monitoring", "Degraded=True", "", "the sync failed", time.Hour)
	var log strings.Builder
	for _, age := range ages {
		log.WriteString(sample.Ago(age).Format(time.RFC3339Nano) + " " + line + "\n")
	}
	operator := snapshot.RefTo(state.AddPod("openshift-monitoring", "monitoring-operator-1", "master-0"))
	bystander := snapshot.RefTo(state.AddPod("openshift-dns", "dns-operator-1", "master-0"))
	dir := mustGather(t, state)
	for _, pod := range []snapshot.Ref{operator, bystander} {
		NewWithT(t).Expect(snapshot.SaveLog(dir, pod, "main", false, []byte(log.String()))).To(Succeed())
	}
	return dir
}

func firstCauseWithLogs(t *testing.T, dir string) Cause {
	capture, err := WithLogs(t.Context(), readCapture(t, dir), nil, Question{})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	NewWithT(t).Expect(capture.Logs("openshift-dns")).To(BeEmpty(), "no chain leads there")
	return Diagnose(capture, Question{}).Causes[0]
}

func TestOnlyARefusalThatStillRepeatsIsFollowedFromALog(t *testing.T) {
	for name, c := range map[string]struct {
		ages []time.Duration
		root string
	}{
		"it repeats":                   {[]time.Duration{time.Hour, time.Minute}, "PrometheusRule"},
		"it came once":                 {[]time.Duration{time.Minute}, "ClusterOperator"},
		"it came in one burst":         {[]time.Duration{time.Minute, time.Minute - time.Second}, "ClusterOperator"},
		"it has stopped":               {[]time.Duration{time.Hour, time.Hour / 4}, "ClusterOperator"},
		"it is older than the trouble": {[]time.Duration{10 * time.Hour, time.Minute}, "ClusterOperator"},
	} {
		NewWithT(t).Expect(firstCauseWithLogs(t, withLog(t, invalidRule, c.ages...)).Object.Kind).To(Equal(c.root), name)
	}
}

func TestAQuotedLogKeepsNoSecret(t *testing.T) {
	line := `{"level":"error","msg":"cannot reach https://bob:hunter2@store.test"}`
	NewWithT(t).Expect(firstCauseWithLogs(t, withLog(t, line, time.Hour, time.Minute)).Summary).
		To(And(ContainSubstring("repeats (2 times): cannot reach https://bob:"), Not(ContainSubstring("hunter2"))))
}

func TestAnAlertEndsADrainsGrace(t *testing.T) {
	g, state := NewWithT(t), sample.Healthy()
	state.Drain("worker-0", time.Minute)
	dir := mustGather(t, state)
	g.Expect(Diagnose(readCapture(t, dir), Question{}).Verdict).To(Equal(Progressing))

	alerts := `[{"labels": {"alertname": "MCCDrainError", "severity": "warning", "exported_node": "worker-0"}, "state": "firing"}]`
	g.Expect(os.WriteFile(filepath.Join(dir, "alerts.json"), []byte(alerts), 0o600)).To(Succeed())
	g.Expect(Diagnose(readCapture(t, dir), Question{}).StuckOn()).
		To(ConsistOf(HaveField("Summary", ContainSubstring("alert MCCDrainError"))))
}

func TestAMachineConfigNodeSpeaksForANodeThatWasNotGathered(t *testing.T) {
	for rule, condition := range map[string]metav1.Condition{
		ruleNodeDown: {Type: "RebootedNode", Status: "Unknown"},
		ruleOnDisk:   {Type: "NodeDegraded", Status: "True", Message: "unexpected on-disk state"},
	} {
		state := sample.Healthy()
		state.Drain("worker-0", time.Minute)
		delete(state, snapshot.Ref{Kind: "Node", Name: "worker-0"})
		condition.LastTransitionTime = sample.Ago(time.Hour)
		status := &mcfgv1.MachineConfigNode{ObjectMeta: sample.Meta("", "worker-0")}
		status.Spec.Pool.Name = "worker"
		status.Status.Conditions = []metav1.Condition{condition}
		state.Add(status)
		NewWithT(t).Expect(Diagnose(readCapture(t, mustGather(t, state)), Question{}).StuckOn()).
			To(ConsistOf(And(HaveField("Rule", rule), HaveField("Object.Name", "worker-0"))))
	}
}

func TestACrashIsQuotedInWhateverWords(t *testing.T) {
	state := sample.Healthy()
	waiting("CrashLoopBackOff", "", restarts(4, ""))(state)
	dir := mustGather(t, state)
	pod := snapshot.Ref{Namespace: "openshift-ingress", Name: "router-0"}
	NewWithT(t).Expect(snapshot.SaveLog(dir, pod, "main", true, []byte("starting\nIllegal instruction\n\n"))).To(Succeed())
	NewWithT(t).Expect(firstCauseWithLogs(t, dir).Summary).To(HaveSuffix("its log ends with: Illegal instruction"))
}

func TestTheErrorBeforeARetryLoopIsQuoted(t *testing.T) {
	dir := withLog(t, "")
	pod := snapshot.Ref{Namespace: "openshift-monitoring", Name: "monitoring-operator-1"}
	at := func(age time.Duration) string { return sample.Ago(age).Format(time.RFC3339) }
	log := at(31*time.Minute) + " error: the disk is full\n" +
		at(30*time.Minute) + " error: the lock is held\n" +
		at(time.Minute) + " error: the lock is held\n"
	NewWithT(t).Expect(snapshot.SaveLog(dir, pod, "main", false, []byte(log))).To(Succeed())
	NewWithT(t).Expect(firstCauseWithLogs(t, dir).Summary).To(MatchRegexp("repeats .* the lock is held; just before .* the disk is full"))
}
