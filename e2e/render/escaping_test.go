package render

import (
	"encoding/xml"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/report"
)

const hostile = "<img src=x> ]]> [a](b) @everyone \x1b[2J\x00"

func TestJUnitKeepsClusterTextAsText(t *testing.T) {
	g := NewWithT(t)
	data, err := JUnit(&report.Result{
		Checks: []report.Check{
			{Name: "a", Status: report.CheckFailed, Message: hostile},
			{Name: "b", Status: report.CheckSkipped}, {Name: "c", Status: report.CheckPassed},
		},
	}, "suite")
	var parsed junitSuites
	g.Expect(xml.Unmarshal(data, &parsed), err).To(Succeed())
	g.Expect(parsed.Suite).To(And(HaveField("Name", "suite"), HaveField("Tests", 3), HaveField("Failures", 1), HaveField("Skipped", 1)))
	g.Expect(parsed.Suite.Cases[0].Failure.Text).To(Equal("<img src=x> ]]> [a](b) @everyone \uFFFD[2J\uFFFD"))
}

func TestMarkdownKeepsClusterTextAsText(t *testing.T) {
	text := DiagnosisMarkdown(diagnose.Diagnosis{Causes: []diagnose.Cause{{Summary: hostile, Commands: []string{"oc get\n```"}}}})
	NewWithT(t).Expect(text).To(And(ContainSubstring(`&lt;img src=x&gt; \]\]&gt; \[a\](b) &#64;everyone`),
		ContainSubstring("    oc get\n    ```"), Not(ContainSubstring("\x1b"))))
}
