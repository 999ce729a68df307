package cli

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/e2e/diff"
)

func TestDiffExitsByItsVerdict(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	const dump = "apiVersion: config.openshift.io/v1\nkind: %s\nmetadata: {name: cluster}\nspec: {noProxy: %s}\n"
	u.write("a.yaml", fmt.Sprintf(dump, "Proxy", "a"))
	u.write("dns.yaml", fmt.Sprintf(dump, "DNS", "a"))
	u.write("plugin", `{"apiVersion": "v1", "kind": "Config", "current-context": "c",
		"clusters": [{"name": "c", "cluster": {"server": "https://127.0.0.1:1"}}],
		"contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
		"users": [{"name": "u", "user": {"exec":
			{"apiVersion": "client.authentication.k8s.io/v1", "command": "false", "interactiveMode": "Never"}}}]}`)
	u.stdin = fmt.Sprintf(dump, "Proxy", "b")
	for _, c := range []struct {
		code       int
		args, want string
	}{
		{0, "a.yaml a.yaml", "SAME"},
		{1, "a.yaml -", `spec.noProxy  "a" → "b"`},
		{1, "a.yaml - -o markdown", `| Proxy/cluster | spec.noProxy | "a" | "b" |`},
		{3, "a.yaml dns.yaml -o json", `"verdict": "unknown"`},
		{2, "a.yaml gone", "no such file"},
		{2, "- -", "only one of A and B"},
		{2, "a.yaml plugin", "give it as kubeconfig:plugin"},
	} {
		stdout, stderr := u.hopcheck(c.code, "diff "+c.args)
		u.Expect(stdout+stderr).To(ContainSubstring(c.want), c.args)
	}
}

func TestDiffFindsWhatAClusterBornIn41Lacks(t *testing.T) {
	long(t)
	u := withClusters(t)
	u.hopcheck(1, "run born-in-4.1 --fault no-platform-status-backfill")
	var fresh []string
	for _, name := range []string{"one", "two"} {
		kubeconfig, _ := u.hopcheck(0, "cluster up "+name+" --platform AWS --workers 2 --version "+u.result("born-in-4.1").Hops[3].Version)
		t.Cleanup(func() { u.hopcheck(0, "cluster down "+name) })
		fresh = append(fresh, strings.TrimSpace(kubeconfig))
	}
	compare := func(code int, a, b string) (result diff.Result) {
		stdout, _ := u.hopcheck(code, "diff -o json "+a+" "+b)
		u.Expect(json.Unmarshal([]byte(stdout), &result)).To(Succeed())
		return result
	}

	for _, upgraded := range []string{"_artifacts/born-in-4.1", "_artifacts/born-in-4.1/must-gather"} {
		u.Expect(compare(1, upgraded, fresh[0]).Differences[0]).To(And(
			HaveField("Object.Kind", "Infrastructure"), HaveField("Field", "status.platformStatus"), HaveField("Change", diff.Added)))
	}
	u.Expect(compare(0, fresh[0], fresh[1])).To(And(HaveField("Differences", BeEmpty()), HaveField("Compared", BeNumerically(">", 100))))
}
