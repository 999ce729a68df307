package cli

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/e2e/diagnose"
)

const ownRules = `apiVersion: hopcheck/v1
kind: Rules
rules:
- name: osd-never-ok-to-stop
  kind: Deployment
  namespace: rook-*
  object: rook-ceph-operator
  log: would become too degraded
  summary: a pool's min_size equals its size
  remedy: lower min_size
  link: https://bugs.test/1
- name: old-ceph
  kind: CephCluster.ceph.rook.io
  condition: self.spec.cephVersion.image.endsWith("v18.2.2")
  severity: warning
  summary: this Ceph is old
  remedy: update it
- name: about-widgets
  kind: Widget.example.com
  condition: "true"
  summary: never seen
  remedy: none
`

func TestUsersRulesOnACapture(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	arguments := casePath(t, "ceph-osd-never-ok-to-stop") + " --rules " + u.write("rules.yaml", ownRules)
	u.hopcheck(0, "validate rules.yaml")

	stdout, _ := u.hopcheck(1, "diagnose -o json "+arguments)
	var d diagnose.Diagnosis
	u.Expect(json.Unmarshal([]byte(stdout), &d)).To(Succeed())
	u.Expect(d.Causes).To(HaveExactElements(
		And(HaveField("Rule", "osd-never-ok-to-stop"), HaveField("KnownBug", "https://bugs.test/1"),
			HaveField("Summary", ContainSubstring("EBUSY"))),
		HaveField("Rule", "operand-unfinished"),
		And(HaveField("Rule", "old-ceph"), HaveField("Blocking", false)),
	))
	u.Expect(d.Notes).To(ContainElement(HavePrefix("not checked: rule about-widgets")))

	stdout, _ = u.hopcheck(1, "preflight --to 1.31.0 "+arguments)
	u.Expect(stdout).To(And(
		ContainSubstring("blocker: Deployment/rook-ceph/rook-ceph-operator"),
		ContainSubstring("this Ceph is old [old-ceph]"),
		ContainSubstring("not checked: rule about-widgets"),
	))
}

func TestBadRulesAreRefusedWithTheirLine(t *testing.T) {
	t.Parallel()
	for mistake, c := range map[string]struct{ old, bad, says string }{
		"a pattern":   {"would become too degraded", "a(b", `bad.yaml:8.*backslash`},
		"CEL":         {`"true"`, "self.(", `bad.yaml:20.*CEL`},
		"a kind":      {"kind: Deployment", "kind: Deploymnt", `bad.yaml:5.*API group`},
		"a Secret":    {"kind: Deployment", "kind: Secret", `bad.yaml:5.*never reads Secrets`},
		"a severity":  {"severity: warning", "severity: warn", `bad.yaml:15.*warning`},
		"a link":      {"https://bugs.test/1", "javascript:alert(1)", `bad.yaml:11.*not a URL`},
		"a name":      {"name: old-ceph", "name: about-widgets", `bad.yaml:18.*is taken`},
		"no evidence": {"  condition: \"true\"\n", "", `bad.yaml:18.*would match every`},
	} {
		t.Run(mistake, func(t *testing.T) {
			u := newUser(t)
			u.write("bad.yaml", strings.Replace(ownRules, c.old, c.bad, 1))
			_, stderr := u.hopcheck(2, "validate bad.yaml")
			u.Expect(stderr).To(MatchRegexp("(?s)" + c.says))
		})
	}
	u := newUser(t)
	for _, command := range []string{"diagnose .", "preflight . --to 4.17.5", "run --from 4.16.20 --to 4.17.5"} {
		stdout, stderr := u.hopcheck(2, command+" --rules missing.yaml")
		u.Expect(stdout + stderr).To(ContainSubstring("missing.yaml"))
	}
}

func (u *user) applyCustom(group, kind, object string) {
	u.t.Helper()
	plural := strings.ToLower(kind) + "s"
	u.oc("apply -f " + u.write("crd.yaml", fmt.Sprintf(`apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[1]s.%[2]s}
spec:
  group: %[2]s
  scope: Namespaced
  names: {kind: %[3]s, plural: %[1]s}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
`, plural, group, kind)))
	u.oc("wait --for condition=Established crd/" + plural + "." + group)
	u.oc("apply -f " + u.write("object.yaml",
		fmt.Sprintf("{apiVersion: %s/v1, kind: %s, metadata: {namespace: default, name: it}, %s}", group, kind, object)))
}

func TestOperandsAndUsersRulesOnALiveCluster(t *testing.T) {
	long(t)
	needOC(t)
	u := withClusters(t)
	u.up("--version 4.16.20")
	u.applyCustom("ceph.rook.io", "CephCluster", `status: {phase: Ready, ceph: {health: HEALTH_ERR, lastChanged: "2020-01-01T00:00:00Z"}}`)
	u.awaitRoot("CephCluster/default/it")
	u.oc("delete cephclusters.ceph.rook.io it -n default")

	u.applyCustom("example.com", "Widget", "spec: {mode: legacy, login: hunter2}")
	flags := " --kubeconfig " + u.kubeconfig + " --rules " + u.write("rules.yaml", `apiVersion: hopcheck/v1
kind: Rules
rules: [{name: legacy, kind: Widget.example.com, condition: self.spec.mode == "legacy", summary: it is old, remedy: renew it}]
`)
	for _, command := range []string{"diagnose", "preflight --to 4.17.5", "run --to 4.17.5 --skip-workloads"} {
		stdout, _ := u.hopcheck(1, command+flags)
		u.Expect(stdout).To(ContainSubstring("Widget/default/it  [proven: legacy]"), command)
	}
	for _, command := range []string{"diagnose", "replay"} {
		stdout, _ := u.hopcheck(1, command+" _artifacts/adhoc")
		u.Expect(stdout).To(ContainSubstring("Widget/default/it  [proven: legacy]"), command)
	}
	u.Expect(u.artifacts()).NotTo(ContainSubstring("hunter2"))
}

func TestACrashLoopEndsARunByItsRepeatsOrByAUsersRule(t *testing.T) {
	long(t)
	u := withClusters(t)
	const run = "run --from 4.16.20 --to 4.17.5 --skip-workloads --fault operator-crash-loops"
	u.hopcheck(1, run)
	u.Expect(u.result("adhoc")).To(And(
		HaveField("Reason", ContainSubstring("has repeated the same error")),
		HaveField("Causes", ContainElement(HaveField("Summary", ContainSubstring("panic: runtime error")))),
	))
	u.hopcheck(1, run+" --stall 2m --rules "+u.write("rules.yaml", `apiVersion: hopcheck/v1
kind: Rules
rules: [{name: known-panic, kind: Deployment, object: dns-operator, log: "panic: runtime", summary: it panics, remedy: skip this build}]
`))
	u.Expect(u.result("adhoc").Causes[0].Rule).To(Equal("known-panic"))
}
