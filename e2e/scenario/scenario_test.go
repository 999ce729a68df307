package scenario

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	"github.com/hopcheck/hopcheck/fixtures"
	"github.com/hopcheck/hopcheck/internal/strictyaml"
	"github.com/hopcheck/hopcheck/internal/usage"
)

const full = `apiVersion: hopcheck/v1
cluster:
  topology: compact
  workers: 1
  platform: AWS
  proxy: {httpsProxy: "http://bob:hunter2@proxy:3128"}
from: 4.19
path:
- 4.20
- to: v4.21.3-x86_64
  ackAdminGates: true
timings: {stall: 45m}
faults: [webhook-down]
workloads: {loadBalancer: true, loadBalancerAnnotations: {lb.test/internal: "true"}}
`

func TestEveryFieldIsRead(t *testing.T) {
	want := &Scenario{
		APIVersion: APIVersion, Name: "my-test", From: "4.19", Faults: []string{"webhook-down"}, Timings: Timings{Stall: 45 * time.Minute},
		Cluster: Cluster{Topology: Compact, Workers: new(1), Platform: "AWS", Proxy: &Proxy{HTTPSProxy: "http://bob:hunter2@proxy:3128"}},
		Path:    []Hop{{To: "4.20"}, {To: "v4.21.3-x86_64", AckAdminGates: true}},

		Workloads: Workloads{LoadBalancer: true, LoadBalancerAnnotations: map[string]string{"lb.test/internal": "true"}},
	}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(full)
	for form, text := range map[string]string{
		"clean":   full,
		"BOM":     "\uFEFF" + full,
		"CRLF":    strings.ReplaceAll(full, "\n", "\r\n"),
		"UTF-16":  utf16,
		"markers": "---\n" + full + "---\n",
	} {
		got, err := parse("dir/my test.yaml", []byte(text))
		NewWithT(t).Expect(err).NotTo(HaveOccurred(), form)
		NewWithT(t).Expect(got).To(Equal(want), form)
	}
}

func TestMistakesNameTheirLineAndFix(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{"topology:", "topolgy:", `s.yaml:3: cluster: unknown key "topolgy"; did you mean "topology"?`},
		{"compact", "compakt", `s.yaml:3: cluster.topology: unknown value "compakt"; did you mean "compact"?`},
		{"workers: 1", "workers: many", `s.yaml:4: cluster.workers: "many" is not a whole number`},
		{"workers: 1", "workers: -1", "s.yaml:4: cluster.workers: -1 is out of range"},
		{"compact", "standard", "s.yaml:4: cluster.workers: a standard or hosted cluster needs at least 2"},
		{"AWS", "aws", `s.yaml:5: cluster.platform: unknown value "aws"; did you mean "AWS"?`},
		{"http://bob", "bob", "s.yaml:6: cluster.proxy.httpsProxy: not a proxy URL"},
		{"from: 4.19", "from: 4.19.x", `s.yaml:7: from: "4.19.x" is not a version`},
		{"- 4.20", "- 4.2", "s.yaml:9: path[0].to: 4.2 is older than 4.19"},
		{"- 4.20", "- 4.21.3", "s.yaml:10: path[1].to: the cluster is at 4.21.3 already"},
		{"- 4.20", "- quay.io/ocp/release:4.20.1", "s.yaml:9: path[0].to: an image named by tag cannot be verified"},
		{`{lb.test/internal: "true"}`, "internal", `s.yaml:14: workloads.loadBalancerAnnotations: expected "key: value" lines`},
		{"true", "maybe", `s.yaml:11: path[1].ackAdminGates: "maybe" is not true or false`},
		{"- 4.20", "- unpause: [worker]", `s.yaml:9: path[0].unpause: no earlier hop pauses "worker"`},
		{"- 4.20", "- {to: 4.20, pause: [master]}", "s.yaml:9: path[0].pause: no update completes with the masters paused"},
		{"- 4.20", "- {to: 4.20, midway: {at: 50, rollback: true}}",
			"s.yaml:9: path[0].midway.rollback: a minor update cannot be rolled back"},
		{"- 4.20", "- {to: 4.20, midway: {at: 50}}", "s.yaml:9: path[0].midway: give exactly one of"},
		{"- 4.20", "- {to: 4.20, proveGate: true}", "s.yaml:9: path[0].proveGate: nothing would acknowledge the admin gate"},
		{"faults:", "invariants: {duration: {flake: 2h, fail: 1h}}\nfaults:",
			"s.yaml:13: invariants.duration: flake (2h0m0s) is above fail"},
		{"faults:", "disruption: {urls: [{name: api, url: shop}]}\nfaults:", "s.yaml:13: disruption.urls[0].url: not a URL"},
		{"faults:", "pools: [{name: worker, nodes: 1}]\nfaults:", `s.yaml:13: pools[0].name: "worker" is taken`},
		{"45m", "45", `s.yaml:12: timings.stall: "45" is not a duration; write it like 90s`},
		{"45m", "-1s", "s.yaml:12: timings.stall: -1s is negative"},
		{"webhook-down", "webhook-dwn", `s.yaml:13: faults[0]: unknown value "webhook-dwn"; did you mean "webhook-down"?`},
		{"[webhook-down]", "webhook-down", "s.yaml:13: faults: expected a list"},
		{"hopcheck/v1", "hopcheck/v2", `s.yaml:1: apiVersion: unknown value "hopcheck/v2"`},
		{"apiVersion: hopcheck/v1", "name: ../x", "s.yaml:1: apiVersion: missing"},
		{"faults:", "name: ../x\nfaults:", `s.yaml:13: name: "../x" cannot name a folder`},
		{"faults:", "from: 4.18\nfaults:", `s.yaml:13: key "from" is already set on line 7`},
		{"faults:", "---\nfaults:", "s.yaml:14: a second YAML document begins here"},
		{"  workers", "\tworkers", "indent with spaces"},
		{full, "", "s.yaml:1: the file is empty"},
		{full, "apiVersion: hopcheck/v1\n", "path: no hops"},
		{full, "&a {<<: *a}", "the file expands to more than"},
	} {
		_, err := parse("s.yaml", []byte(strings.Replace(full, c.old, c.new, 1)))
		g := NewWithT(t)
		g.Expect(err).To(MatchError(ContainSubstring(c.want)))
		g.Expect(err.Error()).NotTo(ContainSubstring("hunter2"))
		g.Expect(err).To(Satisfy(usage.Is))
	}
}

const withOperator = `apiVersion: hopcheck/v1
operators:
- package: demo
  manifests: [{apiVersion: a/v1, kind: A, metadata: {name: a}}]
  converged: [{apiVersion: a/v1, kind: A, name: a, expression: self.status.version == version}]
path:
- {operator: demo, to: 1.1}
- 4.17.5
- {operator: demo, to: cluster}
`

func TestMistakesInOperators(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{"== version", "== release",
			"s.yaml:5: operators[0].converged[0].expression: not valid CEL: column 24: undeclared reference to 'release'"},
		{"self.status.version == version", "version", "it gives a string, not true or false"},
		{"metadata: {name: a}", "spec: {}", "s.yaml:4: operators[0].manifests[0]: not a Kubernetes object"},
		{"operator: demo", "operator: dmeo", `s.yaml:7: path[0].operator: unknown value "dmeo"; did you mean "demo"?`},
		{"to: 1.1", "to: newest", `s.yaml:7: path[0].to: "newest" is not an operator's version`},
		{"to: 1.1", "to: 1.1, force: true", "takes only operator, to and channel"},
		{"  manifests", "  extension: true\n  manifests", "an extension that is not pinned"},
	} {
		_, err := parse("s.yaml", []byte(strings.Replace(withOperator, c.old, c.new, 1)))
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(c.want)))
	}
}

func TestReaimKeepsTheOperatorsHops(t *testing.T) {
	s, err := parse("s.yaml", []byte(withOperator))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	s.Reaim([]string{"4.19.1", "4.20"})
	NewWithT(t).Expect(fmt.Sprint(s.Path)).To(Equal("[demo 1.1 4.19.1 4.20 demo cluster]"))
}

func TestKnownOperatorsAreValid(t *testing.T) {
	for _, name := range fixtures.Names("operators") {
		data, _ := fixtures.Read("operators", name)
		NewWithT(t).Expect(strictyaml.Decode(name, data, &Operator{}).Err()).To(Succeed())
		NewWithT(t).Expect(Operator{Package: name}.WithDefaults().Converged).NotTo(BeEmpty())
	}
}

func TestLoadSuggestsABuiltInName(t *testing.T) {
	_, err := Load("minor-upgrad")
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring(`did you mean "minor-upgrade"?`)))
	_, err = Load(filepath.Join(t.TempDir(), "gone.yaml"))
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("gone.yaml: no such file")))
}

func TestSchemaIsPublishedAndAgreesWithLoad(t *testing.T) {
	g := NewWithT(t)
	data, err := Schema()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(os.ReadFile("../../docs/scenario.schema.json")).To(Equal(data), "run `make generate`")

	var schema jsonschema.Schema
	g.Expect(json.Unmarshal(data, &schema)).To(Succeed())
	resolved, err := schema.Resolve(nil)
	g.Expect(err).NotTo(HaveOccurred())
	check := func(text []byte) error {
		var document any
		g.Expect(yaml.Unmarshal(text, &document)).To(Succeed())
		return resolved.Validate(document)
	}
	g.Expect(check([]byte(full))).To(Succeed())
	g.Expect(check([]byte(withTests))).To(Succeed())
	g.Expect(check([]byte(strings.Replace(withTests, "- when", "- then", 1)))).NotTo(Succeed())
	g.Expect(check([]byte(strings.Replace(full, "topology", "topolgy", 1)))).NotTo(Succeed())
	g.Expect(check([]byte(strings.Replace(full, "45m", "45", 1)))).NotTo(Succeed())
	for _, name := range BuiltIn() {
		text, _ := fixtures.Read("scenarios", name)
		g.Expect(check(text)).To(Succeed(), name)
		g.Expect(Load(name)).To(HaveField("Name", name))
	}
}

func TestMatrix(t *testing.T) {
	const matrix = `apiVersion: hopcheck/v1
cluster: {workers: 2}
matrix:
  paths:
  - {from: 4.9.1, path: [4.10]}
  - {name: new, from: 4.19, path: [latest]}
  topologies: [standard, single-node]
  platforms: [AWS, None]
  exclude: [{path: new, topology: single-node}, {platform: None, topology: standard}]
`
	g := NewWithT(t)
	s, err := parse("m.yaml", []byte(matrix))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(s.Cells()).To(HaveExactElements(
		And(HaveField("Name", "m-4.9.1-to-4.10-standard-aws"), HaveField("Cluster",
			Cluster{Topology: Standard, Platform: "AWS", Workers: new(2)})),
		And(HaveField("Name", "m-4.9.1-to-4.10-single-node-aws"), HaveField("Cluster.Workers", BeNil())),
		HaveField("Name", "m-4.9.1-to-4.10-single-node-none"),
		And(HaveField("Name", "m-new-standard-aws"), HaveField("From", "4.19"), HaveField("Path", []Hop{{To: Latest}}))))
	for _, c := range [][3]string{
		{"[4.10]", "[4.8]", "m.yaml:5: matrix.paths[0].path[0].to: 4.8 is older"},
		{"path: new", "path: nwe", `m.yaml:9: matrix.exclude[0].path: unknown value "nwe"`},
		{"AWS,", "Amazon,", "m.yaml:8: matrix.platforms: unknown value"}, {"AWS,", "AWS, AWS,", "two cells are named"},
		{"exclude: [", "exclude: [{}, ", "every cell of the matrix is excluded"},
	} {
		g.Expect(parse("m.yaml", []byte(strings.Replace(matrix, c[0], c[1], 1)))).Error().To(MatchError(ContainSubstring(c[2])))
	}
}

func FuzzScenario(f *testing.F) {
	for _, name := range BuiltIn() {
		data, _ := fixtures.Read("scenarios", name)
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if s, err := parse("s.yaml", data); err != nil {
			NewWithT(t).Expect(err.Error()).To(HavePrefix("s.yaml"))
		} else {
			NewWithT(t).Expect(s.Cells()).To(HaveEach(HaveField("Validate()", Succeed())))
		}
	})
}

func TestReaimKeepsAScenariosPointOrIsRefused(t *testing.T) {
	g := NewWithT(t)
	reaimed := func(name string, targets ...string) ([]Hop, error) {
		s, err := Load(name)
		g.Expect(err).NotTo(HaveOccurred())
		if err := s.CheckReaim(targets); err != nil {
			return nil, err
		}
		s.Reaim(targets)
		return s.Path, s.Validate()
	}
	plain := HaveField("Plain()", true)
	g.Expect(reaimed("master-reboot", "4.17.5", "4.18.3")).To(HaveExactElements(HaveField("Midway.RebootMaster", true), plain))
	g.Expect(reaimed("admin-ack", "4.17.5", "4.18.3")).To(HaveExactElements(HaveField("ProveGate", true), HaveField("ProveGate", false)))
	g.Expect(reaimed("eus-to-eus", "4.17.5")).
		To(HaveExactElements(HaveField("ControlPlaneOnly", true), HaveField("Unpause", ConsistOf("all"))))
	g.Expect(reaimed("canary-pool", "4.16.21", "4.17.5")).To(HaveExactElements(
		HaveField("Pause", ConsistOf("worker")), HaveField("To", "4.17.5"), HaveField("Unpause", ConsistOf("worker"))))
	g.Expect(reaimed("retarget", "4.17.5")).To(HaveLen(1))
	g.Expect(reaimed("retarget", "4.17.4")).Error().To(MatchError(ContainSubstring("retargets its hop to 4.17.6")))
	g.Expect(reaimed("multi-arch", "4.17.6")).Error().To(MatchError(ContainSubstring("multi-architecture")))

	uneven := &Scenario{Path: []Hop{{To: "4.17.5"}, {To: "4.18.3", Midway: &Midway{RebootMaster: true}}}}
	g.Expect(uneven.CheckReaim([]string{"4.17.6"})).To(MatchError(ContainSubstring("differ in their settings")))
	uneven.Path = []Hop{{To: "4.17.5", ControlPlaneOnly: true}, {Unpause: []string{AllPools}}, {To: "4.18.3"}}
	g.Expect(uneven.CheckReaim([]string{"4.17.6"})).To(MatchError(ContainSubstring("unpauses pools between")))
}

func TestAliasesCannotMultiplyALongString(t *testing.T) {
	path := filepath.Join(t.TempDir(), "s.yaml")
	text := "apiVersion: hopcheck/v1\ndescription: &a " + strings.Repeat("x", 100_000) +
		"\nworkloads: {manifests: [[" + strings.Repeat("*a, ", 15_000) + "]]}"
	g := NewWithT(t)
	g.Expect(os.WriteFile(path, []byte(text), 0o600)).To(Succeed())

	g.Expect(Load(path)).Error().To(MatchError(ContainSubstring("excessive aliasing")))
}
