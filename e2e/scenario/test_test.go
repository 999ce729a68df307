package scenario

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

const withTests = `apiVersion: hopcheck/v1
path: [4.17.5]
requires: {platform: [AWS, Azure], topology: standard, proxy: true, bornBefore: 4.10}
tests:
- name: OCPBUGS-123 the router keeps its replicas
  labels: [ingress]
  hops: 1
  requires: {fips: false}
  setup:
  - patch: {apiVersion: v1, kind: Node, selector: {role: infra}, limit: 1, merge: {spec: {unschedulable: true}}}
  - run: [./prepare.sh, " ", 4.20]
  during:
  - always: {apiVersion: v1, kind: Pod, selector: app=web, allowNone: true, expression: self.spec == oldSelf.spec}
  - when: {operators: 50}
  - apply: quota.yaml
  after:
  - wait: {apiVersion: v1, kind: Pod, selector: {matchLabels: {app: web}}, absent: true, timeout: 5m}
  - exec: {name: web, command: [cat, /etc/os-release], expression: self.stdout.contains("ID")}
  teardown:
  - delete: {apiVersion: v1, kind: Pod, name: web}
`

func parseBesideQuota(t *testing.T, text string) (dir string, s *Scenario, err error) {
	t.Helper()
	dir = t.TempDir()
	quota := "{apiVersion: v1, kind: ResourceQuota, metadata: {name: tight}}"
	NewWithT(t).Expect(os.WriteFile(filepath.Join(dir, "quota.yaml"), []byte("---\n"+quota), 0o600)).To(Succeed())
	NewWithT(t).Expect(os.WriteFile(filepath.Join(dir, "prepare.sh"), nil, 0o600)).To(Succeed())
	s, err = parse(filepath.Join(dir, "s.yaml"), []byte(text))
	return dir, s, err
}

func TestEveryStepIsRead(t *testing.T) {
	g := NewWithT(t)
	dir, s, err := parseBesideQuota(t, withTests)
	g.Expect(err).NotTo(HaveOccurred())

	web := Objects{APIVersion: "v1", Kind: "Pod", Selector: new(Selector("app=web"))}
	anyWeb := web
	anyWeb.AllowNone = true
	g.Expect(s.Requires).To(Equal(Requirements{
		Platform:   []string{"AWS", "Azure"},
		Topology:   []Topology{Standard},
		Proxy:      new(true),
		BornBefore: "4.10",
	}))
	g.Expect(s.Tests).To(HaveExactElements(Test{
		Name:     "OCPBUGS-123 the router keeps its replicas",
		Labels:   []string{"ingress"},
		Hops:     []int{1},
		Requires: Requirements{FIPS: new(false)},
		Setup: []Step{
			{Patch: &Patch{
				Objects: Objects{APIVersion: "v1", Kind: "Node", Selector: new(Selector("role=infra"))},
				Limit:   1,
				Merge:   json.RawMessage(`{"spec":{"unschedulable":true}}`),
			}},
			{Run: &Run{Program: Program{Command: []string{"./prepare.sh", " ", "4.20"}}, Dir: dir}},
		},
		During: []Step{
			{Always: &Assert{Objects: anyWeb, Expression: "self.spec == oldSelf.spec"}},
			{When: &When{Operators: new(50)}},
			{Apply: &Apply{File: filepath.Join(dir, "quota.yaml")}},
		},
		After: []Step{
			{Wait: &Wait{Assert: Assert{Objects: web, Absent: true}, Timeout: 5 * time.Minute}},
			{
				Exec: &Exec{
					Name:    "web",
					Program: Program{Command: []string{"cat", "/etc/os-release"}, Expression: `self.stdout.contains("ID")`},
				},
			},
		},
		Teardown: []Step{{Delete: &Delete{Objects: Objects{APIVersion: "v1", Kind: "Pod", Name: "web"}}}},
	}))
}

func TestMistakesInTests(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{"AWS,", "aws,", `s.yaml:3: requires.platform[0]: unknown value "aws"; did you mean "AWS"?`},
		{"4.10", "old", `s.yaml:3: requires.bornBefore: "old" is not a version`},
		{"name: OCPBUGS-123 the router keeps its replicas", "name: ''", "s.yaml:5: tests[0].name: missing"},
		{"OCPBUGS-123", "Operator upgrade", "s.yaml:5: tests[0].name: this is named like one of hopcheck's own checks"},
		{"tests:", "tests:\n- {name: idle}", "s.yaml:5: tests[0]: the test has no step"},
		{"[ingress]", "[a/b]", `s.yaml:6: tests[0].labels[0]: "a/b" is not a label`},
		{"hops: 1", "hops: [2]", "s.yaml:7: tests[0].hops[0]: the path has no hop 2"},
		{"- patch:", "- pach:", `s.yaml:10: tests[0].setup[0]: unknown key "pach"; did you mean "patch"?`},
		{"selector: {role: infra}", "namespace: a", "s.yaml:10: tests[0].setup[0].patch: give either a name or a selector"},
		{"{role: infra}", "'a b'", "s.yaml:10: tests[0].setup[0].patch.selector: not a label selector"},
		{"merge: {spec", "json: {spec", "s.yaml:10: tests[0].setup[0].patch.json: not a JSON patch"},
		{"merge: {spec", "merge: {status", "the API server would ignore a change to the status"},
		{", merge: {spec: {unschedulable: true}}", "", "give exactly one of merge, strategic and json"},
		{`[./prepare.sh, " ", 4.20]`, "oc get pods", "s.yaml:11: tests[0].setup[1].run.command: expected a list"},
		{"./prepare.sh", "./perpare.sh", "s.yaml:11: tests[0].setup[1].run.command: stat "},
		{"  - run:", "    run:", "s.yaml:10: tests[0].setup[0]: a step does one thing, and this has patch and run"},
		{"== oldSelf.spec", "= oldSelf.spec", "s.yaml:13: tests[0].during[0].always.expression: not valid CEL: column 11"},
		{"oldSelf.spec", "old.spec", "undeclared reference to 'old'"},
		{", expression: self.spec == oldSelf.spec", "", "s.yaml:13: tests[0].during[0].always: nothing is asserted"},
		{"during:\n  - always", "before:\n  - assert",
			"s.yaml:13: tests[0].before[0].assert.expression: oldSelf is the object just before a hop"},
		{"during:", "before:", `s.yaml:14: tests[0].before[1].when: this step works only while a hop is under way; move it to "during"`},
		{"operators: 50", "operators: 100", "s.yaml:14: tests[0].during[1].when.operators: 100 is out of range"},
		{"operators: 50", "node: drainig", `unknown value "drainig"; did you mean "draining"?`},
		{"quota.yaml", "qouta.yaml", "s.yaml:15: tests[0].during[2].apply.file: open "},
		{"5m", "-5m", "s.yaml:17: tests[0].after[0].wait.timeout: -5m0s is negative"},
		{"absent: true", "absent: true, expression: 'true'", "absent: true cannot be combined with expression"},
		{"exec: {", "exec: {kind: Deployment, ", `s.yaml:18: tests[0].after[1].exec.kind: unknown value "Deployment"`},
		{"self.stdout", "oldSelf.stdout", "a command has no oldSelf"},
		{"kind: Pod, name: web", "kind: Pod, selector: {}", "s.yaml:20: tests[0].teardown[0].delete.selector: this would delete every Pod"},
		{"path: [4.17.5]", "operators: [demo]\npath: [{operator: demo, to: next}]", "hop 1 (demo next) updates no cluster operator"},
	} {
		_, _, err := parseBesideQuota(t, strings.Replace(withTests, c.old, c.new, 1))
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(c.want)), c.new)
	}
}
