package cli

import (
	"io"
	"net"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/hopcheck/hopcheck/e2e/report"
)

// nat forwards connections to an API server, until it forgets those that are open without a word to either side.
type nat struct {
	kubeconfig string
	forgotten  atomic.Int32
}

func (u *user) throughANAT() *nat {
	n := &nat{kubeconfig: filepath.Join(u.dir, "behind-nat")}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	u.Expect(err).NotTo(HaveOccurred())
	u.t.Cleanup(func() { listener.Close() })
	config, err := clientcmd.LoadFromFile(u.kubeconfig)
	u.Expect(err).NotTo(HaveOccurred())
	cluster := config.Clusters[config.Contexts[config.CurrentContext].Cluster]
	server := strings.TrimPrefix(cluster.Server, "https://")
	cluster.Server = "https://" + listener.Addr().String()
	u.Expect(clientcmd.WriteToFile(*config, n.kubeconfig)).To(Succeed())
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go n.forward(client, server)
		}
	}()
	return n
}

func (n *nat) forward(client net.Conn, address string) {
	defer client.Close()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer server.Close()
	opened := n.forgotten.Load()
	known := func() bool { return n.forgotten.Load() == opened }
	go func() {
		_, _ = io.Copy(writeIf{client, known}, server) // any error ends the connection
		if known() {
			client.Close()
		}
	}()
	_, _ = io.Copy(writeIf{server, known}, client)
}

// writeIf drops what is written while its condition is false.
type writeIf struct {
	io.Writer
	condition func() bool
}

func (w writeIf) Write(data []byte) (int, error) {
	if !w.condition() {
		return len(data), nil
	}
	return w.Writer.Write(data)
}

func TestConnectionsThatDieInSilenceHideNoFault(t *testing.T) {
	long(t)
	u := withClusters(t)
	u.up("--version 4.16.20 --workers 2 --fault node-reboots-twice --fault pool-ignores-max-unavailable")
	n := u.throughANAT()
	session := u.start("run --to 4.16.21 --skip-workloads --kubeconfig " + n.kubeconfig)
	u.Eventually(session.Err, patience).Should(gbytes.Say(`4.16.21: operators 12/13`))

	n.forgotten.Add(1)

	stdout, _ := u.finish(session, 1)
	result := u.result("adhoc")
	u.Expect(result.Hops[0].UnobservedSeconds).To(BeNumerically("~", 10, 9), "%s", stdout)
	u.Expect(result.Checks).To(ContainElement(check("Nodes go unready only once", report.CheckFailed, "Node/worker-1")), "%s", stdout)
	// Whether two nodes that were down together left a trace depends on where the gap fell.
	u.Expect(result.Checks).To(ContainElement(Or(
		check("Pools keep within maxUnavailable", report.CheckFailed, "worker-0, worker-1"),
		check("Pools keep within maxUnavailable", report.CheckSkipped, "incomplete"),
	)), "%s", stdout)
	u.expectSameReplay(1, "adhoc")
}

// The hop converges all the same, so only a memory of what was there can fail it. What an operator puts back is no loss.
func TestWhatIsRemovedInMidHopFailsTheRun(t *testing.T) {
	long(t)
	needOC(t)
	u := withClusters(t)
	u.up("--version 4.16.20 --workers 2")
	session := u.start("run --to 4.16.21 --kubeconfig " + u.kubeconfig)
	u.Eventually(session.Err, patience).Should(gbytes.Say(`4.16.21: operators 12/13`))

	u.oc("delete daemonset dns-default -n openshift-dns --wait=false")
	u.oc("scale statefulset prometheus-k8s -n openshift-monitoring --replicas 0")
	u.oc("delete clusteroperator config-operator")
	u.oc("delete namespace -l hopcheck.io/workloads --wait=false")

	stdout, _ := u.finish(session, 1)
	causes := u.result("adhoc").Causes
	u.Expect(causes).To(ContainElements(HaveField("Object.Name", "prometheus-k8s"), HaveField("Object.Kind", "Secret")), "%s", stdout)
	u.Expect(causes).NotTo(ContainElement(HaveField("Object.Name", BeElementOf("dns-default", "config-operator"))), "%s", stdout)
}
