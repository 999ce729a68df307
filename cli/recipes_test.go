package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	"sigs.k8s.io/yaml"

	"github.com/hopcheck/hopcheck/e2e/report"
)

const brokeYesterday = "first bad build 4.17.2, last good 4.17.1"

// newEngine is a user who runs the scripts of ci/, with a hopcheck whose `run` does nothing.
func newEngine(t *testing.T) *user {
	for _, program := range []string{"curl", "jq"} {
		if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") == "" {
			t.Skip(program + " is not on PATH")
		}
	}
	u := newUser(t)
	self, err := os.Executable()
	u.Expect(err).NotTo(HaveOccurred())
	u.writeProgram("hopcheck", `[ "$1" = run ] || exec '`+self+`' "$@"`)
	u.env = []string{"PATH=" + u.dir + ":" + os.Getenv("PATH")}
	return u
}

func (u *user) writeProgram(name, script string) {
	u.Expect(os.WriteFile(filepath.Join(u.dir, name), []byte("#!/bin/sh\n"+script+"\n"), 0o700)).To(Succeed())
}

func (u *user) bash(code int, script string) (stdout string) {
	u.t.Helper()
	stdout, _ = u.finish(u.launch(u.command("bash", "-eo", "pipefail", "-c", script)), code)
	return stdout
}

func TestTheJobKeepsItsNightsAndWritesTheirPage(t *testing.T) {
	u := newEngine(t)
	var job batchv1.Job
	u.Expect(yaml.UnmarshalStrict(readRepositoryFile(t, "ci/kubernetes/job.yaml"), &job)).To(Succeed())
	container := job.Spec.Template.Spec.Containers[0]
	for _, variable := range container.Env {
		u.env = append(u.env, variable.Name+"="+variable.Value)
	}
	script := strings.NewReplacer("=/results/", "=results/", "/policy/", repositoryFile("ci")+"/").Replace(container.Args[0])
	u.writeRun("results/nights/expired/nightly-a", report.Passed, "4.17.0", daysAgo(100))
	u.Expect(os.Chtimes(filepath.Join(u.dir, "results/nights/expired"), daysAgo(100), daysAgo(100))).To(Succeed())
	u.writeRun("results/nights/first/nightly-a", report.Passed, "4.17.1", daysAgo(2))
	u.writeRun("results/nights/second/nightly-a", report.Failed, "4.17.2", daysAgo(1))
	u.writeRun("results/nights/third/nightly-a", report.Failed, "4.17.3", daysAgo(0))

	u.bash(0, "JOB=third JOB_COMPLETION_INDEX=0\n"+script)
	u.bash(0, "JOB=third JOB_COMPLETION_INDEX=1\n"+script)
	u.Expect(u.bash(1, "JOB=third JOB_COMPLETION_INDEX=2\n"+script)).To(ContainSubstring(brokeYesterday))
	u.Expect(string(u.read("results/nights/index.html"))).To(And(ContainSubstring("3 runs"), ContainSubstring(`"./first/nightly-a/`)))
}

// workflowScripts gives the scripts of a job's steps, by their names.
func workflowScripts(t *testing.T, job string) map[string]string {
	var workflow struct {
		Jobs map[string]struct{ Steps []struct{ Name, Run string } }
	}
	NewWithT(t).Expect(yaml.Unmarshal(readRepositoryFile(t, "ci/github/nightly.yaml"), &workflow)).To(Succeed())
	scripts := map[string]string{}
	for _, step := range workflow.Jobs[job].Steps {
		scripts[step.Name] = step.Run
	}
	return scripts
}

func TestTheWorkflowFetchesItsOwnNightsAndMakesASite(t *testing.T) {
	u, scripts := newEngine(t), workflowScripts(t, "gate")
	u.env = append(u.env, "GITHUB_REPOSITORY=a/b", "GITHUB_REF_NAME=main", "GITHUB_RUN_ID=3", "GITHUB_STEP_SUMMARY=summary.md")
	u.Expect(os.Symlink(repositoryFile("ci"), filepath.Join(u.dir, "ci"))).To(Succeed())
	u.writeRun("kept/1/nightly-a", report.Passed, "4.17.1", daysAgo(2))
	u.writeRun("kept/2/nightly-a", report.Failed, "4.17.2", daysAgo(1))
	u.writeRun("nights/3/nightly-a", report.Failed, "4.17.3", daysAgo(0))
	u.write("nights/3/nightly-a/must-gather.tar.gz", "private")
	// Only the first two are kept, so fetching any other fails the step.
	u.write("artifacts.json", `{"artifacts": [
		{"expired": false, "workflow_run": {"id": 1, "repository_id": 7, "head_repository_id": 7, "head_branch": "main"}}]}
		{"artifacts": [
		{"expired": false, "workflow_run": {"id": 2, "repository_id": 7, "head_repository_id": 7, "head_branch": "main"}},
		{"expired": false, "workflow_run": {"id": 3, "repository_id": 7, "head_repository_id": 7, "head_branch": "main"}},
		{"expired": true, "workflow_run": {"id": 4, "repository_id": 7, "head_repository_id": 7, "head_branch": "main"}},
		{"expired": false, "workflow_run": {"id": 5, "repository_id": 7, "head_repository_id": 8, "head_branch": "main"}},
		{"expired": false, "workflow_run": {"id": 6, "repository_id": 7, "head_repository_id": 7, "head_branch": "trial"}}]}`)
	u.writeProgram("gh", `if [ "$1" = api ]; then cat artifacts.json; else cp -r "kept/$3" "$9"; fi`)

	u.bash(0, scripts["Fetch the earlier nights"])
	u.bash(1, scripts["Gate"])
	u.bash(0, scripts["Make the history page"])
	u.Expect(string(u.read("summary.md"))).To(And(ContainSubstring(brokeYesterday), ContainSubstring("History of 3 runs")))
	u.Expect(string(u.read("site/index.html"))).To(ContainSubstring(`"./1/nightly-a/hopcheck-summary.html"`))
	u.Expect(filepath.Glob(u.dir + "/site/3/nightly-a/*")).To(ConsistOf(HaveSuffix("result.json"), HaveSuffix("summary.html")))
}

// serveBucket serves a user's folder as Prow's bucket does, and lists one build to a page.
func (u *user) serveBucket(builds ...string) string {
	mux := http.NewServeMux()
	mux.Handle("/bucket/", http.FileServer(http.Dir(u.dir)))
	mux.HandleFunc("/bucket", func(w http.ResponseWriter, r *http.Request) {
		prefix := r.FormValue("prefix")
		fmt.Fprintf(w, "<ListBucketResult><Prefix>%s</Prefix>", prefix)
		for _, build := range builds {
			if name := prefix + build + "/"; name > r.FormValue("marker") {
				fmt.Fprintf(w, "<NextMarker>%s</NextMarker><CommonPrefixes><Prefix>%[1]s</Prefix></CommonPrefixes>", name)
				break
			}
		}
		fmt.Fprint(w, "</ListBucketResult>")
	})
	server := httptest.NewServer(mux)
	u.t.Cleanup(server.Close)
	return server.URL + "/bucket"
}

func TestTheProwStepReadsEarlierNightsFromTheBucket(t *testing.T) {
	u := newEngine(t)
	// The run with the ID 10 ended before the step.
	u.env = append(u.env, "JOB_NAME=periodic", "JOB_NAME_SAFE=aws", "HOPCHECK_BUCKET_URL="+u.serveBucket("10", "11", "12", "13"),
		"HOPCHECK_POLICY={apiVersion: hopcheck/v1, evidence: [simulated], passRate: {runs: 5, percent: 10}}")
	artifacts := func(id int) string {
		return fmt.Sprintf("bucket/logs/periodic/%d/artifacts/aws/hopcheck-upgrade/artifacts", id)
	}
	night := func(id int, verdict report.Verdict, code int) string {
		u.writeRun(artifacts(id)+"/adhoc", verdict, fmt.Sprint("4.17.", id-10), daysAgo(14-id))
		step := repositoryFile("ci/prow/hopcheck-upgrade-commands.sh")
		return u.bash(code, fmt.Sprintf("BUILD_ID=%d ARTIFACT_DIR='%s/%s' '%s'", id, u.dir, artifacts(id), step))
	}
	night(11, report.Passed, 0)
	night(12, report.Failed, 1)
	u.Expect(night(13, report.Failed, 1)).To(ContainSubstring(brokeYesterday))
	const link = "../../../../../11/artifacts/aws/hopcheck-upgrade/artifacts/adhoc/hopcheck-summary.html"
	u.Expect(string(u.read(artifacts(13) + "/history-summary.html"))).To(And(ContainSubstring("3 runs"), ContainSubstring(`"./`+link)))
	u.Expect(string(u.read(artifacts(13) + "/" + link))).To(Equal("4.17.1"))

	u.write(artifacts(12)+"/night.tar", "cut off")
	u.Expect(night(14, report.Passed, 1)).To(MatchRegexp(`not-fetched +required +unreadable`))
}
