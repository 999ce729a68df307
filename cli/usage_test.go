package cli

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/internal/testing/corpus"
)

func TestBadUsageExitsBeforeAnythingStarts(t *testing.T) {
	u := newUser(t)
	u.write("typo.yaml", "apiVersion: hopcheck/v1\nfrom: 4.16.20\npth: [4.17.5]\n")
	u.write("table.txt", "NAME   VERSION   AVAILABLE\ndns    4.16.20   True\n")
	for line, want := range map[string]string{
		"rnu":                            "Did you mean this?",
		"run":                            "nothing to run",
		"replay":                         "hopcheck replay needs one run's folder",
		"list fautls":                    `takes one of scenarios, faults and rules, but got "fautls"`,
		"plan":                           "--to is missing",
		"preflight":                      "--to is missing",
		"run --stall soon":               `invalid argument "soon" for --stall: write a duration with its unit`,
		"run --too 4.17.5":               "unknown flag: --too; did you mean --to?",
		"run 4.17.5":                     "write --to 4.17.5",
		"run --to four":                  `--to: "four" is not a version`,
		"run --from four --to 4.17.5":    `--from: "four" is not a version`,
		"run typo.yaml":                  `typo.yaml:3: unknown key "pth"; did you mean "path"?`,
		"validate typo.yaml":             "typo.yaml:3:",
		"run --to 4.17.5":                "needs a version to install",
		"run --from 4.17.5 --to 4.16.20": "older than",
		"run --from 1.29.4 --to 1.30.3":  "not an OpenShift 4 or 5 version",
		"run --provider kind --from 1.29.4 --to 1.31.0":                       "skew policy",
		"run --provider kind --from 1.29 --to 1.30.3":                         "not an exact Kubernetes version",
		"run --provider kind --from 1.29.4 --to 1.30.3 --force":               "only OpenShift knows",
		"run --provider kind --from 1.29.4 --to 1.30.3 --fault on-disk-drift": "it needs an OpenShift version",
		"run compact --node-image kindest/node:latest":                        "does not say which Kubernetes",
		"run compact --provider local --installer x":                          "--installer is for --provider installer",
		"run retarget --to 4.17.9":                                            "copy the scenario, and change its path",
		"run compact compact":                                                 "two scenarios are named compact",
		"run compact --fault webhok-down":                                     `did you mean "webhook-down"?`,
		"run compact --topology compakt":                                      `--topology: unknown value "compakt"; did you mean "compact"?`,
		"run compact --node-upgrade inplace":                                  `--node-upgrade: unknown value "inplace"`,
		"cluster up x --version 4.16.20 --platform AWX":                       `--platform: unknown value "AWX"; did you mean "AWS"?`,
		"run compact --focus nothing":                                         "no spec matches",
		"run compact --provider kubeconfig":                                   "never upgrades the current context",
		"run compact --kubeconfig gone":                                       "no such file",
		"run single-node --fault budget-blocks-drain":                         "it needs topology standard or compact or arbiter or hosted",
		"run compact --fault no-platform-status-backfill":                     "it needs a starting version before 4.8",
		"cluster up ../x --version 4.16.20":                                   "cannot name a cluster",
		"cluster up x --version 4.16.20 --workers 1":                          "at least 2 workers",
		"cluster down x":                                                      `no cluster is named "x"`,
		"diagnose":                                                            "no cluster is configured",
		"diagnose gone":                                                       "no such file",
		"diagnose table.txt":                                                  "run `oc get clusterversion,clusteroperators,machineconfigpools,nodes -o yaml` instead",
		"diagnose . --at tuesday":                                             "not a time",
		"list rules -o yaml":                                                  "use one of: text, json, markdown",
	} {
		stdout, stderr := u.hopcheck(2, line)
		u.Expect(stderr).To(ContainSubstring(want), line)
		u.Expect(stdout).To(BeEmpty(), line)
	}
	u.Expect(os.ReadDir(u.dir)).To(HaveLen(2))
}

func TestAnUnwritableFolderIsFoundBeforeAClusterIsMade(t *testing.T) {
	u := newUser(t)
	stdout, _ := u.hopcheck(3, "run compact --artifacts "+u.write("file", ""))
	u.Expect(stdout).To(ContainSubstring("name a writable folder"))
	u.Expect(u.state()).NotTo(BeADirectory())
}

func TestAMissingEngineGivesNoAnswer(t *testing.T) {
	u := newUser(t)
	u.env = []string{"PATH=" + u.dir, "KIND_EXPERIMENTAL_PROVIDER="}
	stdout, _ := u.hopcheck(3, "run --provider kind --from 1.29.4 --to 1.30.3")
	u.Expect(stdout).To(ContainSubstring("install and start docker or podman"))
	u.Expect(u.leftovers()).To(BeEmpty())
}

func TestRejectedCredentialsGiveNoAnswer(t *testing.T) {
	u := newUser(t)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(response http.ResponseWriter, _ *http.Request) {
		response.WriteHeader(http.StatusUnauthorized)
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	u.write("config",
		`{current-context: a, contexts: [{name: a, context: {cluster: a, user: a}}], users: [{name: a, user: {token: hunter2}}],
  clusters: [{name: a, cluster: {insecure-skip-tls-verify: true, server: "`+server.URL+`"}}], kind: Config}`)
	u.write("config", "---\n"+string(u.read("config")))
	stdout, stderr := u.hopcheck(3, "run --to 4.17.5 --kubeconfig config")
	u.Expect(stdout + stderr).To(And(ContainSubstring("cannot read the cluster"), Not(ContainSubstring("hunter2"))))
	u.Expect(u.result("adhoc")).To(And(HaveField("Verdict", report.Error), HaveField("Evidence", BeEmpty())))
	u.hopcheck(3, "diagnose --kubeconfig config")
}

func TestListsAndValidate(t *testing.T) {
	u := newUser(t)
	for line, want := range map[string]string{
		"list":                 "minor-upgrade",
		"list faults":          "slow-but-healthy",
		"list rules -o json":   `"name": "budget-blocks-drain"`,
		"version":              "hopcheck",
		"cluster list -o json": `"clusters": []`,
		"validate " + u.write("s.yaml", "apiVersion: hopcheck/v1\nfrom: 4.19\npath: [4.20]\n"): "s.yaml: valid (4.19 → 4.20)",
	} {
		stdout, _ := u.hopcheck(0, line)
		u.Expect(stdout).To(ContainSubstring(want))
	}
	rules, _ := u.hopcheck(0, "list rules -o markdown")
	u.Expect(os.ReadFile("../docs/rules.md")).To(ContainSubstring(rules), "run `make generate`")
}

func TestDiagnoseExitCodesAndFormats(t *testing.T) {
	u := newUser(t)
	for capture, code := range map[string]int{
		"oc-status-not-upgrading":  0,
		"k8s-support-bundle-sbctl": 1,
		"mg-static-kas-fragment":   3,
		"oc-status-4.16.0-compact": 4,
	} {
		u.diagnose(code, corpus.Path(t, "captures", capture))
	}
	stdout, _ := u.hopcheck(1, "diagnose -o markdown --at +2h "+corpus.Path(t, "captures", "oc-status-4.15.0-ec2-early"))
	u.Expect(stdout).To(HavePrefix("# Diagnosis: stuck"))
}
