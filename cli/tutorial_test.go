package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/e2e/report"
)

func TestTheTutorialQuotesTheExamplesAsTheyAre(t *testing.T) {
	g := NewWithT(t)
	words := func(text []byte) string { return strings.Join(strings.Fields(string(text)), " ") }
	files, err := filepath.Glob("../examples/*/*.*")
	g.Expect(err).NotTo(HaveOccurred())
	var examples []string
	for _, file := range files {
		text, err := os.ReadFile(file)
		g.Expect(err).NotTo(HaveOccurred())
		examples = append(examples, words(text))
	}
	tutorial, err := os.ReadFile("../docs/tutorial.md")
	g.Expect(err).NotTo(HaveOccurred())

	blocks := regexp.MustCompile("(?s)```(?:yaml|go)\n(.*?)```").FindAllSubmatch(tutorial, -1)

	g.Expect(blocks).NotTo(BeEmpty())
	for _, block := range blocks {
		g.Expect(examples).To(ContainElement(ContainSubstring(words(block[1]))))
	}
}

func TestTheTutorialsTestInGoIsRedWithItsBugAndGreenWithout(t *testing.T) {
	long(t)
	const cell, name = "nightly-minor-standard", "every worker keeps its router"
	u := withClusters(t)
	u.env = []string{"ARTIFACT_DIR=" + filepath.Join(u.dir, "_artifacts")}
	run := func(code int, flags string) report.Result {
		command := u.command("go", strings.Fields("run . run nightly --cell "+cell+flags)...)
		command.Dir = repositoryFile("examples/owntest")
		u.finish(u.launch(command), code)
		return u.result(cell)
	}

	red := run(1, " --fault ../ingress-change-lost/fault.yaml")
	u.Expect(root(red.Causes)).To(Equal("IngressController/openshift-ingress-operator/default"))
	u.Expect(red.Checks).To(ContainElement(check(name, report.CheckFailed, "spec.replicas")))

	u.Expect(run(0, "").Checks).To(ContainElement(check(name, report.CheckPassed, "")))
}
