package cli

import (
	"encoding/json"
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
		And(HaveField("Rule", "osd-never-ok-to-stop"), HaveField("KnownBug", "https://bugs.test/1"), HaveField("Summary", ContainSubstring("EBUSY"))),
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
