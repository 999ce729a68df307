package difftext

import (
	"encoding/json"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/e2e/diff"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

func named(kind, name string) diff.Object {
	return diff.Object{Ref: snapshot.Ref{Kind: kind, Name: name}}
}

func comparison() diff.Result {
	volume := json.RawMessage(`{"secret":{"secretName":"tls"}}`)
	result := diff.Result{
		Verdict:  diff.Different,
		A:        diff.Side{Source: "old", Version: "4.5.40", Installed: "4.1.38"},
		B:        diff.Side{Source: "new"},
		Compared: 9,
		Differences: []diff.Difference{
			{Area: diff.Configuration, Object: named("Proxy", "cluster"), Field: "spec.volume", Change: diff.Added, B: volume},
			{Area: diff.Operators, Object: named("ClusterOperator", "gone"), Change: diff.Removed},
		},
		Unconfirmed: []diff.Difference{{Area: diff.Configuration, Object: named("DNS", "cluster"), Change: diff.Added}},
		Notes:       []string{"A: could not read nodes (forbidden)"},
	}
	changed := diff.Difference{Area: diff.Operators, Field: "spec.n", Change: diff.Changed, A: []byte("1"), B: []byte("2")}
	for _, name := range []string{"a", "b", "c", "d", "e", "f"} {
		changed.Object = named("ClusterOperator", name)
		result.Differences = append(result.Differences, changed)
	}
	changed.Area, changed.Field = diff.Release, "image"
	result.Differences = append(result.Differences, changed)
	return result
}

func TestText(t *testing.T) {
	NewWithT(t).Expect(Text(comparison(), false)).To(Equal(`A: old (4.5.40, installed at 4.1.38)
B: new (version unknown)

Configuration
  Proxy/cluster
    only in B  spec.volume  {"secret":{"secretName":"tls"}}

Operators
  ClusterOperator/gone  only in A
  6 × ClusterOperator (a, b, c, d, e, …)
    differs    spec.n  1 → 2

Not compared
  Configuration only in B, which the other may not have collected (1): DNS/cluster
  A: could not read nodes (forbidden)

DIFFERENT (differences: 9, objects on both sides: 9, not compared: 1); --all also lists the images and versions that only follow the release (1)
`))
}

func TestAllLeavesNothingOut(t *testing.T) {
	NewWithT(t).Expect(Text(comparison(), true)).To(And(ContainSubstring("(a, b, c, d, e, f)"), ContainSubstring("image  1 → 2")))
}

func TestMarkdown(t *testing.T) {
	NewWithT(t).Expect(strings.Split(Markdown(comparison(), false), "\n")).To(ContainElements(
		"## Operators",
		`| Proxy/cluster | spec.volume | *absent* | {"secret":{"secretName":"tls"}} |`,
		"| ClusterOperator/gone |  | *present* | *absent* |",
		"- A: could not read nodes (forbidden)",
	))
}

func TestAClustersTextStaysText(t *testing.T) {
	const hostile = "x\nSAME\x1b[2J<img>|"
	value, err := json.Marshal(hostile)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	difference := diff.Difference{Area: diff.Configuration, Object: named("Proxy", hostile), Field: hostile, Change: diff.Added, B: value}
	result := diff.Result{A: diff.Side{Version: hostile}, Differences: []diff.Difference{difference}, Notes: []string{hostile}}

	NewWithT(t).Expect(Text(result, true)).NotTo(MatchRegexp("\nSAME|\x1b"))
	NewWithT(t).Expect(Markdown(result, true)).NotTo(MatchRegexp("\nSAME|\x1b|<img|&gt;\\|"))
}
