package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"encoding/xml"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/internal/testing/scratch"
)

// patience only bounds a test that has gone wrong.
const patience = 15 * time.Minute

// The tests run this same binary as the hopcheck command, and by other names as the vendors' tools.
func TestMain(m *testing.M) {
	if os.Getenv("VENDOR_CLOUD") != "" && !strings.Contains(os.Args[0], "/") {
		if err := playVendor(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		os.Exit(0)
	}
	if os.Getenv("HOPCHECK_TEST_AS_COMMAND") != "" {
		Main(Options{})
	}
	// A local cluster keeps a little over half a core busy. The command line can still override this.
	if err := flag.Set("test.parallel", strconv.Itoa(min(2*runtime.NumCPU(), 8))); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// user has a working folder, clusters and a kubeconfig of their own.
type user struct {
	*WithT
	t          testing.TB
	dir        string
	kubeconfig string
	stdin      string
	env        []string
}

func newUser(t testing.TB) *user { return &user{WithT: NewWithT(t), t: t, dir: scratch.Dir(t)} }

// withClusters is for tests that start clusters. Each must leave no process and no folder behind.
func withClusters(t *testing.T) *user {
	if testing.Short() {
		t.Skip("starts a cluster")
	}
	t.Parallel()
	u := newUser(t)
	t.Cleanup(func() { u.Expect(u.leftovers()).To(BeEmpty()) })
	return u
}

// long marks a test that `make test` has no time for. Shorter ones, or those in memory, go through its parts.
func long(t *testing.T) {
	t.Helper()
	if !runsLongTests() {
		t.Skip("long; `make test-all` runs it")
	}
}

func runsLongTests() bool { return os.Getenv("HOPCHECK_TEST_LONG") != "" }

func (u *user) state() string { return filepath.Join(u.dir, "state") }

func (u *user) leftovers() []string {
	found, _ := filepath.Glob(filepath.Join(u.state(), "clusters", "*"))
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		arguments, _ := os.ReadFile(process + "/cmdline")
		environment, _ := os.ReadFile(process + "/environ")
		// Podman's one name server for all containers inherits the environment of whoever came first.
		if bytes.Contains(append(arguments, environment...), []byte(u.state())) && !bytes.Contains(arguments, []byte("aardvark-dns")) {
			found = append(found, string(arguments))
		}
	}
	return found
}

func (u *user) command(program string, args ...string) *exec.Cmd {
	command := exec.Command(program, args...)
	command.Dir, command.Stdin = u.dir, strings.NewReader(u.stdin)
	command.Env = append(os.Environ(),
		"HOPCHECK_TEST_AS_COMMAND=1", "HOPCHECK_STATE="+u.state(), "OPENSHIFT_CI=", "ARTIFACT_DIR=", "ARTIFACTS=",
		"KUBECONFIG="+filepath.Join(u.dir, "no-such-kubeconfig"))
	command.Env = append(command.Env, u.env...)
	return command
}

func (u *user) launch(command *exec.Cmd) *gexec.Session {
	u.t.Helper()
	session, err := gexec.Start(command, nil, nil)
	u.Expect(err).NotTo(HaveOccurred())
	u.t.Cleanup(func() { u.exitCode(session.Terminate()) })
	return session
}

// start runs this binary as hopcheck, or the one that HOPCHECK_TEST_BINARY names, so that a benchmark can time another build.
func (u *user) start(line string) *gexec.Session {
	u.t.Helper()
	self, err := os.Executable()
	u.Expect(err).NotTo(HaveOccurred())
	return u.launch(u.command(cmp.Or(os.Getenv("HOPCHECK_TEST_BINARY"), self), strings.Fields(line)...))
}

func (u *user) exitCode(session *gexec.Session) int {
	u.t.Helper()
	u.Eventually(session.Exited, patience).Should(BeClosed())
	return session.ExitCode()
}

func (u *user) finish(session *gexec.Session, code int) (stdout, stderr string) {
	u.t.Helper()
	u.exitCode(session)
	stdout, stderr = string(session.Out.Contents()), string(session.Err.Contents())
	u.Expect(session.ExitCode()).To(Equal(code), "%s\n%s\n%s", session.Command.Args[1:], stderr, stdout)
	return stdout, stderr
}

// hopcheck runs a command line, and expects an exit code.
func (u *user) hopcheck(code int, line string) (stdout, stderr string) {
	u.t.Helper()
	return u.finish(u.start(line), code)
}

// up makes a cluster for the rest of the test.
func (u *user) up(flags string) {
	u.t.Helper()
	stdout, _ := u.hopcheck(0, "cluster up test "+flags)
	u.kubeconfig = strings.TrimSuffix(stdout, "\n")
	u.t.Cleanup(func() { u.hopcheck(0, "cluster down test") })
}

// adoptKept takes on the cluster that a run has kept, for the rest of the test.
func (u *user) adoptKept() {
	u.t.Helper()
	kept, _ := filepath.Glob(filepath.Join(u.state(), "clusters", "*"))
	u.Expect(kept).To(HaveLen(1))
	u.kubeconfig = filepath.Join(kept[0], "kubeconfig")
	u.t.Cleanup(func() { u.hopcheck(0, "cluster down "+filepath.Base(kept[0])) })
}

func (u *user) history() string {
	return u.oc("get clusterversion version -o", "jsonpath={range .status.history[*]}{.version}={.state} {end}")
}

// needOC skips without the real oc, except in CI.
func needOC(t *testing.T) {
	t.Helper()
	if _, err := exec.LookPath("oc"); err != nil && os.Getenv("CI") == "" {
		t.Skip("oc is not on PATH; `make test` installs it")
	}
}

func (u *user) oc(line string, more ...string) string {
	u.t.Helper()
	args := append([]string{"--kubeconfig", u.kubeconfig, "--cache-dir", filepath.Join(u.dir, "oc")}, strings.Fields(line)...)
	stdout, _ := u.finish(u.launch(u.command("oc", append(args, more...)...)), 0)
	return stdout
}

func (u *user) write(name, text string) string {
	u.t.Helper()
	u.Expect(os.WriteFile(filepath.Join(u.dir, name), []byte(text), 0o600)).To(Succeed())
	return name
}

func (u *user) read(name string) []byte {
	u.t.Helper()
	data, err := os.ReadFile(filepath.Join(u.dir, name))
	u.Expect(err).NotTo(HaveOccurred())
	return data
}

func (u *user) result(scenario string) (result report.Result) {
	u.t.Helper()
	u.Expect(json.Unmarshal(u.read("_artifacts/"+scenario+"/result.json"), &result)).To(Succeed())
	return result
}

type junitCase struct {
	Name    string  `xml:"name,attr"`
	Failure *string `xml:"failure"`
	Skipped *string `xml:"skipped"`
}

func (u *user) junit(scenario string) (cases []junitCase, failures []string) {
	u.t.Helper()
	var file struct {
		Cases []junitCase `xml:"testsuite>testcase"`
	}
	u.Expect(xml.Unmarshal(u.read("_artifacts/"+scenario+"/junit_hopcheck.xml"), &file)).To(Succeed())
	for _, c := range file.Cases {
		// A flake is a failure with a pass of the same name.
		if c.Failure != nil && !slices.Contains(file.Cases, junitCase{Name: c.Name}) {
			failures = append(failures, *c.Failure)
		}
	}
	return file.Cases, failures
}

func (u *user) diagnose(code int, args string) (diagnosis diagnose.Diagnosis) {
	u.t.Helper()
	stdout, _ := u.hopcheck(code, "diagnose -o json "+args)
	u.Expect(json.Unmarshal([]byte(stdout), &diagnosis)).To(Succeed())
	return diagnosis
}

func root(causes []diagnose.Cause) string {
	if len(causes) == 0 {
		return "no cause"
	}
	return causes[0].Object.String()
}
