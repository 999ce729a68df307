package clusters

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/usage"
)

// These scripts answer as the vendors' tools do, and then fail the create. Each call goes into the file "calls".
const (
	toolHeader = "#!/bin/sh\necho \"${0##*/} $*\" >> calls\n"
	hcpScript  = `case "$1 $3" in
"version "*) echo "Client Version: openshift/hypershift: 3ee96. Latest supported OCP: 4.19.0
Server Version: 3ee96
Server Supports OCP Versions: 4.19, 4.18, 4.17" ;;
"destroy kubevirt" | "destroy agent") [ -e hosted-cluster ] || { echo "context deadline exceeded"; exit 1; } ;;
destroy*) ;;
*) exit 1 ;;
esac`
	rosaScript = `case "$1 $2" in
version*) echo "INFO: ${ROSA_VERSION:-1.2.64}" ;;
whoami*) if [ -e logged-out ]; then echo "ERR: User is not logged in to OCM" >&2; else echo '{"OCM Account ID": "1"}'; fi ;;
"delete operator-roles") ;;
*) echo "ERR: There is no cluster with identifier or name"; exit 1 ;;
esac`
	installScript = `[ "$1" = version ] && echo "openshift-install 4.17.5"`

	onKubeVirt = "tool: hcp\nplatform: kubevirt\nmanagementKubeconfig: management\ncreate: [--pull-secret, pull-secret]"
	onAWS      = "tool: hcp\nplatform: aws\nmanagementKubeconfig: management\n" +
		"create: [--pull-secret=pull-secret, --role-arn, arn, --sts-creds, creds, --base-domain, example.com]"
	onAzure = "tool: hcp\nplatform: azure\nmanagementKubeconfig: management\n" +
		"create: [--pull-secret, pull-secret, --azure-creds, creds, --dns-zone-rg-name, zones]"
	withROSA    = "tool: rosa\ncreate: [--subnet-ids, a, --oidc-config-id, b]"
	withInstall = "tool: openshift-install\ninstallConfig: install-config.yaml"
)

// account is a folder with the vendors' tools and all that they need, and a management cluster.
type account struct {
	*WithT
	t        *testing.T
	dir      string
	scenario *scenario.Scenario
	said     []string

	mutex sync.Mutex
	// status is what the management cluster answers with, unless it is 0.
	status  int
	deleted []string
}

func newAccount(t *testing.T) *account {
	a := &account{WithT: NewWithT(t), t: t, dir: t.TempDir()}
	a.scenario = &scenario.Scenario{From: "4.17.5", Path: []scenario.Hop{{To: "4.17.6"}}}
	t.Setenv("HOPCHECK_STATE", filepath.Join(a.dir, "state"))
	t.Setenv("PATH", a.dir+":"+os.Getenv("PATH"))
	management := httptest.NewServer(a)
	t.Cleanup(management.Close)
	a.write("management", fmt.Sprintf("current-context: a\ncontexts: [{name: a, context: {cluster: a}}]\n"+
		"clusters: [{name: a, cluster: {server: %q}}]", management.URL))
	a.write("hcp", toolHeader+hcpScript)
	a.write("rosa", toolHeader+rosaScript)
	a.write("openshift-install", toolHeader+installScript)
	a.write("oc", toolHeader)
	a.write("creds", "{}")
	a.write("pull-secret", `{"auths": {"images.invalid": {"auth": "hunter2"}}}`)
	a.write("install-config.yaml", "metadata: {name: {{.Name}}}\npullSecret: {{file \"pull-secret\" | json}}")
	return a
}

// ServeHTTP plays the management cluster, which has our HostedCluster if there is a file of that name.
func (a *account) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	w.Header().Set("Content-Type", "application/json")
	items := ""
	if _, err := os.Stat(filepath.Join(a.dir, "hosted-cluster")); err == nil {
		items = `{"apiVersion": "hypershift.openshift.io/v1beta1", "kind": "HostedCluster"}`
	}
	if r.Method != http.MethodGet {
		a.deleted = append(a.deleted, r.URL.Path+" "+r.URL.Query().Get("labelSelector"))
	}
	if a.status != 0 {
		w.WriteHeader(a.status)
		return
	}
	fmt.Fprintf(w, `{"apiVersion": "hypershift.openshift.io/v1beta1", "kind": "HostedClusterList", "items": [%s]}`, items)
}

func (a *account) answerWith(status int) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.status = status
}

func (a *account) write(name, text string) {
	a.Expect(os.WriteFile(filepath.Join(a.dir, name), []byte(text+"\n"), 0o700)).To(Succeed())
}

func (a *account) calls() []string {
	data, _ := os.ReadFile(filepath.Join(a.dir, "calls"))
	return strings.Split(string(data), "\n")
}

func (a *account) installer(file string) Installer {
	a.write("installer.yaml", "apiVersion: hopcheck/v1\n"+file)
	return Installer{File: filepath.Join(a.dir, "installer.yaml")}
}

func (a *account) provide(file string) (*Cluster, error) {
	return a.installer(file).Provide(a.t.Context(), a.scenario, "", func(step string) { a.said = append(a.said, step) })
}

func (a *account) halfMake(file string) *Cluster {
	a.t.Helper()
	cluster, err := a.provide(file)
	a.Expect(err).NotTo(HaveOccurred())
	a.Expect(cluster.InstallFailure).To(HaveOccurred())
	return cluster
}

func TestAHostedClusterThatWasNeverMadeLeavesNoRecordAndNoSecret(t *testing.T) {
	a := newAccount(t)

	a.Expect(a.halfMake(onKubeVirt).Release(t.Context(), false)).To(Succeed())

	a.Expect(List()).To(BeEmpty())
	a.Expect(a.deleted).To(ConsistOf(HavePrefix("/api/v1/namespaces/clusters/secrets hypershift.openshift.io/auto-created-for-infra=hc-")))
}

func TestAHostedClusterThatCannotBeSeenKeepsItsRecord(t *testing.T) {
	a := newAccount(t)
	cluster := a.halfMake(onKubeVirt)
	a.answerWith(http.StatusUnauthorized)

	a.Expect(cluster.Release(t.Context(), false)).NotTo(Succeed())

	a.Expect(List()).To(ConsistOf(HaveField("State", "destroy failed")))
}

func TestHCPDestroysWhateverMayExist(t *testing.T) {
	for name, test := range map[string]struct {
		file, want string
		made       bool
	}{
		"a HostedCluster":              {file: onKubeVirt, made: true, want: "--cluster-grace-period 1h0m0s"},
		"with the user's grace period": {file: onKubeVirt + "\ndestroy: [--cluster-grace-period=2h]", made: true, want: "period=2h$"},
		"a VPC with no HostedCluster":  {file: onAWS, want: "--base-domain example.com"},
		"Azure's own resource groups":  {file: onAzure, want: "--dns-zone-rg-name zones"},
		"our part of the user's group": {
			file: strings.Replace(onAzure, "[", "[--resource-group-name, theirs, ", 1),
			want: "--resource-group-name theirs --preserve-resource-group",
		},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAccount(t)
			cluster := a.halfMake(test.file)
			if test.made {
				a.write("hosted-cluster", "")
			}

			a.Expect(cluster.Release(t.Context(), false)).To(Succeed())

			a.Expect(a.calls()).To(ContainElement(And(HavePrefix("hcp destroy"), MatchRegexp(test.want))))
			a.Expect(a.said).To(ContainElements(MatchRegexp("waiting up to 1h0m0s for hcp to install"),
				MatchRegexp("waiting up to .* destroy")))
		})
	}
}

func TestROSAEncryptsEtcd(t *testing.T) {
	a := newAccount(t)
	a.scenario.Cluster.EncryptEtcd = true

	cluster := a.halfMake("tool: rosa\ncreate: [--etcd-encryption-kms-arn, arn]")

	a.Expect(a.calls()).To(ContainElement(MatchRegexp("^rosa create cluster .* --etcd-encryption( |$)")))
	a.Expect(cluster.Release(t.Context(), false)).To(Succeed())
}

func TestWhatAToolCannotMakeIsNoted(t *testing.T) {
	a := newAccount(t)
	a.scenario.Cluster.EncryptEtcd = true
	a.scenario.Cluster.Proxy = &scenario.Proxy{HTTPProxy: "http://proxy.invalid"}

	a.Expect(a.halfMake(onAWS).Notes).To(ConsistOf(ContainSubstring("hcp cannot set up a proxy")))
	a.Expect(a.halfMake(withInstall).Notes).To(ConsistOf(ContainSubstring("openshift-install cannot encrypt etcd")))
}

func TestAnInstallThatNeverEndsIsStopped(t *testing.T) {
	a := newAccount(t)

	cluster := a.halfMake("tool: commands\ntimeout: 10ms\ncreate: [sleep, '600']\ndestroy: ['true']")

	a.Expect(cluster.InstallFailure).To(MatchError(ContainSubstring("has not finished after 10ms")))
}

type badInput struct {
	file, want string
	spoil      func(a *account)
}

func badInputs() map[string]badInput {
	without := func(file, text string) string { return strings.Replace(file, text, "", 1) }
	replacing := func(name, text string) func(*account) { return func(a *account) { a.write(name, text) } }
	answering := func(status int) func(*account) { return func(a *account) { a.answerWith(status) } }
	return map[string]badInput{
		"no pull secret":          {without(onKubeVirt, "--pull-secret, pull-secret"), "add --pull-secret to", nil},
		"a pull secret not JSON":  {onAWS, "is not a pull secret", replacing("pull-secret", "hunter2")},
		"an empty pull secret":    {withInstall, "pullSecret is not a pull secret", replacing("pull-secret", `{"auths": {}}`)},
		"no DNS group on Azure":   {without(onAzure, ", --dns-zone-rg-name, zones"), "add --dns-zone-rg-name to", nil},
		"no base domain on AWS":   {without(onAWS, ", --base-domain, example.com"), "add --base-domain to", nil},
		"no agent namespace":      {strings.Replace(onKubeVirt, "kubevirt", "agent", 1), "add --agent-namespace to", nil},
		"no credentials on AWS":   {without(onAWS, "--sts-creds, creds, "), "add --sts-creds or --secret-creds to", nil},
		"a missing file":          {strings.Replace(onAzure, " creds", " gone", 1), "--azure-creds: open", nil},
		"an expired token":        {onAWS, "read the management cluster", answering(http.StatusUnauthorized)},
		"no HyperShift":           {onAWS, "has no HyperShift", answering(http.StatusNotFound)},
		"an unsupported release":  {onAWS, "supports 4.19, 4.18, 4.17, and not 4.14", func(a *account) { a.scenario.From = "4.14.3" }},
		"a tool that cannot run":  {onAWS, "does not run", replacing("hcp", toolHeader+"echo GLIBC_2.34 not found; exit 127")},
		"another release's build": {withInstall, "installs 4.17.5, but", func(a *account) { a.scenario.From = "4.17.1" }},
		"rosa logged out":         {withROSA, "rosa is not logged in", replacing("logged-out", "")},
		"an old rosa":             {withROSA, "1.2.50 or later", func(a *account) { a.t.Setenv("ROSA_VERSION", "1.2.49") }},
		"a rosa without channels": {withROSA, "1.2.62 or later", func(a *account) {
			a.t.Setenv("ROSA_VERSION", "1.2.61")
			a.scenario.Path[0].To = "4.18.3"
		}},
		"no key for etcd":          {withROSA, "add --etcd-encryption-kms-arn", func(a *account) { a.scenario.Cluster.EncryptEtcd = true }},
		"no key for FIPS":          {withROSA, "add --etcd-encryption-kms-arn", func(a *account) { a.scenario.Cluster.FIPS = true }},
		"a profile for one call":   {"tool: rosa\ncreate: [--profile=other]", "set AWS_PROFILE", nil},
		"a timeout without a unit": {withROSA + "\ntimeout: '3'", "write it like", nil},
	}
}

func TestBadInputIsFoundBeforeAnythingIsMade(t *testing.T) {
	for name, test := range badInputs() {
		t.Run(name, func(t *testing.T) {
			a := newAccount(t)
			if test.spoil != nil {
				test.spoil(a)
			}

			_, err := a.provide(test.file)

			a.Expect(err).To(And(Satisfy(usage.Is), MatchError(ContainSubstring(test.want)), Not(MatchError(ContainSubstring("hunter2")))))
			a.Expect(a.calls()).NotTo(ContainElement(ContainSubstring("create")))
			a.Expect(filepath.Join(a.dir, "state")).NotTo(BeADirectory())
		})
	}
}

func (a *account) dryRun(file string) InstallerCheck {
	plan := a.installer(file).DryRun(a.t.Context(), a.scenario, func(string) {})
	a.Expect(a.calls()).NotTo(ContainElement(MatchRegexp("create|destroy|delete")))
	a.Expect(a.deleted).To(BeEmpty())
	a.Expect(filepath.Join(a.dir, "state")).NotTo(BeADirectory())
	return plan
}

func TestADryRunFindsWhatARunWould(t *testing.T) {
	for name, test := range badInputs() {
		t.Run(name, func(t *testing.T) {
			a := newAccount(t)
			if test.spoil != nil {
				test.spoil(a)
			}
			a.Expect(a.dryRun(test.file).Problems).To(ConsistOf(MatchError(ContainSubstring(test.want))))
		})
	}
}

func TestADryRunListsEveryProblem(t *testing.T) {
	a := newAccount(t)

	plan := a.dryRun("tool: hcp\nprogram: ./absent\nplatform: azure\nmanagementKubeconfig: creds")

	a.Expect(plan.Problems).To(ConsistOf(
		MatchError(ContainSubstring("--pull-secret")), MatchError(ContainSubstring("--azure-creds")),
		MatchError(ContainSubstring("--dns-zone-rg-name")), MatchError(ContainSubstring("correct managementKubeconfig")),
		MatchError(ContainSubstring("absent"))))
}

func TestADryRunListsTheCommandsWithoutSecrets(t *testing.T) {
	const secret = `, '--x={{file "pull-secret"}}', '{{secret "hunter2"}}']`
	for file, want := range map[string][]string{
		onAWS: {
			"Latest supported OCP: 4.19.0", "hcp create cluster aws --name hc-", "hcp destroy cluster aws --name hc-",
		},
		withROSA: {
			"rosa 1.2.64", "rosa create cluster", "rosa create admin", "oc login", "rosa delete cluster", "rosa delete operator-roles",
		},
		withInstall + "\ncreate: [-v]":                {"openshift-install 4.17.5", "create cluster --dir", "destroy cluster --dir"},
		"tool: commands\ndestroy: [rm]\ncreate: [cp]": {"commands", " cp ", " rm"},
	} {
		t.Run(want[0], func(t *testing.T) {
			a := newAccount(t)

			plan := a.dryRun(strings.TrimSuffix(file, "]") + secret)

			a.Expect(plan.Problems).To(BeEmpty())
			a.Expect(plan.Tool).To(ContainSubstring(want[0]))
			a.Expect(plan.Commands).To(HaveLen(len(want) - 1))
			for i, command := range plan.Commands {
				a.Expect(command).To(And(ContainSubstring(want[i+1]), Not(ContainSubstring("hunter2"))))
			}
		})
	}
}

func TestHCPAndROSAAreKnownToBeHosted(t *testing.T) {
	a := newAccount(t)
	a.Expect(IsHosted(a.installer(onAWS))).To(BeTrue())
	a.Expect(IsHosted(a.installer(withROSA))).To(BeTrue())
	a.Expect(IsHosted(Kubeconfig{Path: a.halfMake(withROSA).Kubeconfig})).To(BeTrue())
	a.Expect(IsHosted(a.installer(withInstall))).To(BeFalse())
	a.Expect(IsHosted(Kubeconfig{Path: a.halfMake(withInstall).Kubeconfig})).To(BeFalse())
}

func TestATemplateKnowsTheTopology(t *testing.T) {
	a := newAccount(t)
	a.scenario.Cluster.Topology = scenario.Arbiter

	plan := a.dryRun("tool: commands\ncreate: [echo, '{{.Masters}}+{{.Arbiters}}']\ndestroy: [echo]")

	a.Expect(plan.Commands).To(ContainElement(HaveSuffix("echo 2+1")))
}
