package clusterspec

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/fixtures"
)

const header = "apiVersion: hopcheck/v1\n"

func loadText(spec Spec, text string) (Fault, error) {
	spec.FaultFiles = map[string][]byte{"f.yaml": []byte(text)}
	return spec.LoadFault("f.yaml")
}

func TestABuiltInFaultReadsTheSameFromAFileThatIsGone(t *testing.T) {
	g, file := NewWithT(t), filepath.Join(t.TempDir(), "f.yaml")
	for _, name := range fixtures.Names("faults") {
		g.Expect(scenario.BuiltIn()).NotTo(ContainElement(name), "`show` takes both by name")
		text, err := fixtures.Read("faults", name)
		g.Expect(os.WriteFile(file, append([]byte("\ufeff"), text...), 0o600), err).To(Succeed())
		spec := Spec{Version: "4.16.20", Faults: []string{file}}
		g.Expect(spec.ReadFaults()).To(Succeed())
		g.Expect(os.Remove(file)).To(Succeed())

		builtIn, err := spec.LoadFault(name)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(spec.LoadFault(file)).To(Equal(builtIn))
	}
}

func TestAMistakeInAFaultHasItsLineAndItsFix(t *testing.T) {
	const reboot = "mechanisms: {reboot: 1s}\n"
	rewrite := func(fields string) string {
		return header + "mechanisms:\n  rewrites:\n  - {apiVersion: v1, kind: ConfigMap, name: a, " + fields + "}\n"
	}
	for text, message := range map[string]string{
		reboot:                                                 `f.yaml:1: apiVersion: missing or unknown; begin the file with`,
		header + "kind: Scenario\n" + reboot:                   `f.yaml:2: kind: "Scenario" is not Fault`,
		header + "description: nothing\n":                      "the fault changes nothing",
		header + "simce: 4.17\n":                               `f.yaml:2: unknown key "simce"; did you mean "since"?`,
		header + reboot + "since: next\n":                      `f.yaml:3: since: "next" is not a version`,
		header + reboot + "needs: {platform: aws}":             `f.yaml:3: needs.platform: unknown value "aws"; did you mean "AWS"?`,
		header + "mechanisms: {reboot: 7}":                     `f.yaml:2: mechanisms.reboot: "7" is not a duration`,
		header + "mechanisms: {slowStart: router-dfault}":      `did you mean "router-default"?`,
		header + `mechanisms: {unbootable: "{{.LastWorker}}"}`: "f.yaml:2: unknown placeholder {{.LastWorker}}",
		header + "manifests:\n- {kind: Pod}\n":                 "f.yaml:3: manifests[0]: not a Kubernetes object",
		header + "manifests:\n-\n":                             "manifests[0]: not a Kubernetes object",
		rewrite("operator: dns"):                               "f.yaml:4: mechanisms.rewrites[0]: nothing is changed",
		rewrite("operator: ingres, remove: [/data]"):           `did you mean "ingress"?`,
		rewrite("operator: dns, remove: [spec.replicas]"):      "write it like /spec/replicas",
	} {
		_, err := loadText(Spec{}, text)
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(message)), text)
	}
}

func TestOtherBracesInAFaultStayText(t *testing.T) {
	fault, err := loadText(Spec{Version: "4.16.20"}, header+
		`manifests: [{apiVersion: v1, kind: ConfigMap, metadata: {name: a},
  data: {text: "{{ $labels.pod }} {{ .Status }} {{.NextMinor}}"}}]`)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	NewWithT(t).Expect(fault.Objects[0].Object["data"]).To(HaveKeyWithValue("text", "{{ $labels.pod }} {{ .Status }} 4.17"))
}

func TestAFaultActsFromItsRelease(t *testing.T) {
	for _, c := range []struct {
		since, target string
		acts          bool
	}{
		{"4.17.9", "4.17.8", false}, {"4.17.9", "4.17.9", true}, {"4.17.9", "4.17.10", true}, {"4.17.9", "4.18.0", true},
		{"4.20", "4.19.30", false}, {"4.20", "4.20.0-0.nightly-2025-08-01-000000", true},
		{"4.20.0-0.nightly-2025-08-02-000000", "4.20.0-0.nightly-2025-08-01-000000", false},
	} {
		g := NewWithT(t)
		fault, err := loadText(Spec{}, header+"mechanisms: {brokenBuild: dns}\nsince: "+c.since)
		g.Expect(err).NotTo(HaveOccurred())
		target, err := release.Parse(c.target)
		g.Expect(fault.ActsOn(target), err).To(Equal(c.acts), "%v", c)
	}
}

func TestAFaultThatCouldNotActOnAClusterIsRefused(t *testing.T) {
	standard := Spec{Version: "4.16.20"}
	hosted := Spec{Version: "4.16.20", Cluster: scenario.Cluster{Topology: scenario.Hosted}}
	for _, c := range []struct {
		spec        Spec
		text, lacks string
	}{
		{standard, "mechanisms: {unbootable: worker-2}", "^$"},
		{standard, "mechanisms: {unbootable: worker-3}", "a node worker-3"},
		{standard, "mechanisms: {brokenBuild: storage}", "a cluster that runs storage"},
		{standard, "mechanisms: {reboot: 1s}\nsince: 1.30", "a path that can reach 1.30"},
		{hosted, "mechanisms: {unsignedUpdates: true}", "not hosted"},
		{Spec{Version: "1.29.4"}, "mechanisms: {reboot: 1s}\nneeds: {onlyKubernetes: true}", "an OpenShift version"},
	} {
		fault, err := loadText(c.spec, header+c.text)
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		NewWithT(t).Expect(fault.UnmetBy(c.spec)).To(MatchRegexp(c.lacks), c.text)
	}
}

func TestTheMechanismsOfSeveralFaultsAddUp(t *testing.T) {
	var all Mechanisms
	all.Add(Mechanisms{BrokenBuild: "dns", EditedFiles: map[string]string{"a": "/a"},
		Rewrites: []Rewrite{{Name: "a", Remove: []string{"/a"}}}})
	all.Add(Mechanisms{HotLoop: "etcd", EditedFiles: map[string]string{"b": "/b"}, Rewrites: []Rewrite{{Name: "b"}}})
	NewWithT(t).Expect(all).To(Equal(Mechanisms{
		BrokenBuild: "dns", HotLoop: "etcd", EditedFiles: map[string]string{"a": "/a", "b": "/b"},
		Rewrites: []Rewrite{{Name: "a", Remove: []string{"/a"}}, {Name: "b"}},
	}))
}
