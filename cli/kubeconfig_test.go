package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/report"
)

// tunnelTo is an HTTP proxy that reaches one address, and counts its tunnels.
func tunnelTo(address string, tunnels *atomic.Int32) http.HandlerFunc {
	return func(response http.ResponseWriter, _ *http.Request) {
		server, err := net.Dial("tcp", address)
		if err != nil {
			http.Error(response, err.Error(), http.StatusBadGateway)
			return
		}
		defer server.Close()
		client, _, err := http.NewResponseController(response).Hijack()
		if err != nil {
			return
		}
		defer client.Close()
		tunnels.Add(1)
		fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(server, client) }()
		_, _ = io.Copy(client, server)
	}
}

// roundabout writes a kubeconfig whose context "far" needs a proxy and an exec plugin, and whose current context is broken.
func (u *user) roundabout(tunnels *atomic.Int32) string {
	config, err := clientcmd.LoadFromFile(u.kubeconfig)
	u.Expect(err).NotTo(HaveOccurred())
	cluster, admin := config.Clusters["test"], config.AuthInfos["admin"]
	proxy := httptest.NewServer(tunnelTo(strings.TrimPrefix(cluster.Server, "https://"), tunnels))
	u.t.Cleanup(proxy.Close)
	cluster.ProxyURL = proxy.URL
	credential, err := json.Marshal(map[string]any{"apiVersion": "client.authentication.k8s.io/v1",
		"kind": "ExecCredential",
		"status": map[string]string{
			"clientCertificateData": string(admin.ClientCertificateData), "clientKeyData": string(admin.ClientKeyData),
		}})
	u.Expect(err).NotTo(HaveOccurred())
	config.AuthInfos = map[string]*clientcmdapi.AuthInfo{"plugin": {Exec: &clientcmdapi.ExecConfig{
		APIVersion: "client.authentication.k8s.io/v1", Command: "cat", Args: []string{u.write("credential.json", string(credential))},
		InteractiveMode: clientcmdapi.NeverExecInteractiveMode,
	}}}
	config.Contexts = map[string]*clientcmdapi.Context{"far": {Cluster: "test", AuthInfo: "plugin"}, "test": {Cluster: "gone"}}
	u.Expect(clientcmd.WriteToFile(*config, filepath.Join(u.dir, "far"))).To(Succeed())
	return "--kubeconfig far --context far"
}

func TestAClusterForAPerson(t *testing.T) {
	long(t)
	needOC(t)
	u := withClusters(t)
	u.up("--version 4.16.20 --workers 2 --fault admin-ack-required")
	u.Expect(os.Stat(u.kubeconfig)).To(HaveField("Mode()", os.FileMode(0o600)))
	_, stderr := u.hopcheck(2, "cluster up test --version 4.16.20")
	u.Expect(stderr).To(ContainSubstring("exists already"))
	u.Expect(u.oc("get co")).
		To(MatchRegexp(`NAME +VERSION +AVAILABLE +PROGRESSING +DEGRADED +SINCE +MESSAGE\n\S+ +4.16.20 +True +False +False`))
	u.Expect(u.oc("get mcp")).To(MatchRegexp(`NAME +CONFIG +UPDATED +UPDATING +DEGRADED +MACHINECOUNT`))
	u.Expect(u.oc("describe node worker-0")).To(ContainSubstring("KubeletReady"))
	u.Expect(u.oc("adm upgrade")).To(And(ContainSubstring("4.16.21"), Not(ContainSubstring("4.17.0"))))
	u.oc("adm upgrade channel stable-4.17")
	u.Eventually(func() string { return u.oc("adm upgrade") }, patience).
		Should(And(ContainSubstring("4.16.21"), ContainSubstring("4.17.0"), ContainSubstring("AdminAckRequired")))
	u.Expect(u.oc("logs -n openshift-dns ds/dns-default")).To(ContainSubstring("simulated container"))
	u.oc("adm drain worker-0 --ignore-daemonsets --force")
	u.oc("adm uncordon worker-0")

	var tunnels atomic.Int32
	far := u.roundabout(&tunnels)
	_, stderr = u.hopcheck(2, "run --to 4.17.5 --fault webhook-down "+far)
	u.Expect(stderr).To(ContainSubstring("faults are set up only on a local or kind cluster that this run makes"))
	stdout, _ := u.hopcheck(2, "run --from 4.16.3 --to 4.17.5 "+far)
	u.Expect(stdout).To(ContainSubstring("the cluster runs 4.16.20, but the scenario starts from 4.16.3"))
	stdout, _ = u.hopcheck(1, "run --to 4.16.41 --accept 1s "+far)
	u.Expect(stdout).To(ContainSubstring("offered but not recommended"))
	u.hopcheck(0, "run --from 4.16 --to 4.17.5 --ack-admin-gates "+far)
	u.Expect(u.result("adhoc")).To(And(HaveField("Evidence", report.Simulated), HaveField("Provider", "kubeconfig")))
	u.Expect(tunnels.Load()).NotTo(BeZero())

	u.oc("adm inspect --dest-dir inspected clusterversion/version nodes/worker-0 nodes/worker-1 mcp/worker co/dns")
	u.Expect(u.diagnose(0, "inspected").Version).To(Equal("4.17.5"))

	u.oc("adm upgrade channel stable-4.18")
	u.Eventually(func() string { return u.oc("adm upgrade") }, patience).Should(ContainSubstring("4.18.40"))
	u.oc("adm upgrade --to-latest")
	status := u.command("oc", "--kubeconfig", u.kubeconfig, "--cache-dir", filepath.Join(u.dir, "oc"), "adm", "upgrade", "status")
	u.Eventually(func() ([]byte, error) {
		return u.command(status.Path, status.Args[1:]...).Output()
	}, patience).Should(ContainSubstring("= Control Plane ="))
	u.Eventually(func() int { return u.exitCode(u.start("diagnose --kubeconfig " + u.kubeconfig)) }, patience, "1s").Should(BeZero())
	u.Expect(u.oc("get nodes")).To(MatchRegexp(`worker-1 +Ready +worker +\S+ +v1\.31`))
}

func manifestOf(kind, namespace, name, podSpec string) string {
	selector := "selector: {matchLabels: {app: planted}}, "
	if kind == "Job" {
		selector = "backoffLimit: 0, "
	}
	return fmt.Sprintf("{apiVersion: %s/v1, kind: %s, metadata: {namespace: %s, name: "+
		"%s}, spec: {%stemplate: {metadata: {labels: {app: planted}}, spec: {%s}}}}",
		map[string]string{"Job": "batch", "Deployment": "apps"}[kind], kind, namespace, name, selector, podSpec)
}

func TestWhatAPersonBreaksIsNamed(t *testing.T) {
	long(t)
	needOC(t)
	u := withClusters(t)
	u.up("--version 4.17.5 --workers 2")
	apply := func(manifest string) string { return "apply -f " + u.write("planted.yaml", "---\n"+manifest) }
	patch := func(object, body string) func() { return func() { u.oc("patch --type merge "+object+" -p", body) } }
	plant := func(manifest string) func() { return func() { u.oc(apply(manifest)) } }
	remove := func() { u.oc("delete -f planted.yaml") }
	const status = "infrastructure/cluster --subresource status"

	for _, c := range []struct {
		goal      converge.Goal
		root      string
		harm, fix func()
	}{
		{converge.Version, "ClusterVersion/version",
			patch("clusterversion/version", `{"spec":{"desiredUpdate":{"version":"4.99.0"}}}`), func() { u.oc("adm upgrade --clear") }},
		{converge.Operators, "ClusterOperator/extra",
			plant("{apiVersion: config.openshift.io/v1, kind: ClusterOperator, metadata: {name: extra}}"), remove},
		{converge.Pools, "Node/worker-1", func() { u.oc("adm cordon worker-1") }, func() {}},
		{converge.Nodes, "Node/worker-1", func() {}, func() { u.oc("adm uncordon worker-1") }},
		{converge.Workloads, "Deployment/openshift-dns/picky",
			plant(manifestOf("Deployment", "openshift-dns", "picky",
				"nodeSelector: {gpu: any}, containers: [{name: a, image: a}]")), remove},
		{converge.Jobs, "Job/openshift-dns/migrate",
			plant(manifestOf("Job", "openshift-dns", "migrate",
				`restartPolicy: Never, containers: [{name: a, image: a, command: ["false"]}]`)), remove},
		{converge.Infrastructure, "Infrastructure/cluster", patch(status, `{"status":{"platform":"GCP"}}`),
			patch(status, `{"status":{"platform":"None"}}`)},
	} {
		c.harm()
		u.Eventually(func() bool { return u.exitCode(u.start("diagnose --kubeconfig "+u.kubeconfig)) != 0 }, patience).Should(BeTrue())
		stdout, _ := u.hopcheck(1, "run --to 4.17.6 --confirm 3s --stall 5s --kubeconfig "+u.kubeconfig)
		u.expectCause("adhoc", stdout, c.root)
		u.Expect(u.result("adhoc").Start.Goals.Of(c.goal).State).To(Equal(converge.Unmet), c.goal)
		c.fix()
	}

	// Credentials that cannot see a goal's objects give no answer, and change nothing.
	u.oc("create clusterrole narrow --verb get,list,watch,patch --resource clusterversions,clusteroperators,nodes")
	u.oc("create clusterrolebinding narrow --clusterrole narrow --user narrow")
	config, err := clientcmd.LoadFromFile(u.kubeconfig)
	u.Expect(err).NotTo(HaveOccurred())
	config.AuthInfos["admin"].Impersonate = "narrow"
	u.Expect(clientcmd.WriteToFile(*config, filepath.Join(u.dir, "narrow"))).To(Succeed())
	stdout, _ := u.hopcheck(3, "run --to 4.17.6 --kubeconfig narrow")
	u.Expect(stdout).To(ContainSubstring("forbidden to list and watch pods"))
	u.Expect(u.diagnose(3, "--kubeconfig narrow").Reason).To(ContainSubstring("forbidden"))

	// A PDB in the user's own namespace shows only once the drain reaches it.
	u.oc("create namespace shop")
	u.oc(apply(manifestOf("Deployment", "shop", "web", "containers: [{name: a, image: a, env: [{name: DB, value: hunter2}]}]")))
	u.oc("create pdb web -n shop --selector app=planted --max-unavailable 0")
	stdout, _ = u.hopcheck(1, "run --to 4.17.6 --skip-preflight --confirm 2s --kubeconfig "+u.kubeconfig)
	u.expectCause("adhoc", stdout, "PodDisruptionBudget/shop/web")
	u.Expect(strings.Contains(u.artifacts(), "hunter2")).To(BeFalse())
	u.Expect(root(u.diagnose(1, "--kubeconfig "+u.kubeconfig).Causes)).To(Equal("PodDisruptionBudget/shop/web"))
	u.stdin = u.oc("get clusterversion,co,mcp,nodes,pods,deployments,pdb -A -o yaml")
	u.Expect(root(u.diagnose(1, "-").Causes)).To(Equal("PodDisruptionBudget/shop/web"))
}

func TestPoolsHonourPausedAndMaxUnavailable(t *testing.T) {
	long(t)
	needOC(t)
	u := withClusters(t)
	u.up("--version 4.17.5 --topology single-node --workers 4")
	u.oc("patch mcp worker --type merge -p", `{"spec":{"paused":true,"maxUnavailable":"70%"}}`)
	stdout, _ := u.hopcheck(1, "run --to 4.17.6 --skip-preflight --confirm 1s --kubeconfig "+u.kubeconfig)
	u.expectCause("adhoc", stdout, "MachineConfigPool/worker")

	counts := u.launch(u.command("oc",
		"--kubeconfig", u.kubeconfig, "--cache-dir", filepath.Join(u.dir, "oc"), "get", "mcp", "worker", "--watch",
		"-o", `jsonpath=updated {.status.updatedMachineCount} down {.status.unavailableMachineCount}{"\n"}`))
	u.Eventually(counts.Out, patience).Should(gbytes.Say("updated 0 down 0"))
	u.oc("patch mcp worker --type merge -p", `{"spec":{"paused":false}}`)
	u.Eventually(counts.Out, patience).Should(gbytes.Say("updated 4 down 0"))
	u.Expect(string(counts.Out.Contents())).To(And(ContainSubstring("down 2"), Not(MatchRegexp("down [34]"))))
}
