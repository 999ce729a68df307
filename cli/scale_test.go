package cli

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/yaml"

	"github.com/hopcheck/hopcheck/cli/internal/bulk"
	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/internal/testing/corpus"
)

func peakMiB(session *gexec.Session) float64 {
	usage, _ := session.Command.ProcessState.SysUsage().(*syscall.Rusage)
	return float64(usage.Maxrss) / 1024
}

// processCost adds up what the commands of a benchmark have used.
type processCost struct {
	cpu     time.Duration
	peakMiB float64
}

func (c *processCost) add(session *gexec.Session) {
	c.cpu += session.Command.ProcessState.UserTime() + session.Command.ProcessState.SystemTime()
	c.peakMiB = max(c.peakMiB, peakMiB(session))
}

func (c *processCost) report(b *testing.B) {
	b.ReportMetric(c.cpu.Seconds()/float64(b.N), "cpu-s/op")
	b.ReportMetric(c.peakMiB, "MiB")
}

func (u *user) diagnoseBulk(dir string) *gexec.Session {
	var diagnosis diagnose.Diagnosis
	session := u.start("diagnose -o json " + dir)
	stdout, _ := u.finish(session, 1)
	u.Expect(json.Unmarshal([]byte(stdout), &diagnosis)).To(Succeed())
	u.Expect(diagnosis.Unreadable).To(BeEmpty())
	u.Expect(root(diagnosis.Causes)).To(Equal(bulk.Planted))
	return session
}

func TestTheGeneratedMustGatherHasItsCause(t *testing.T) {
	newUser(t).diagnoseBulk(bulk.MustGather(t, 10, 200))
}

func BenchmarkDiagnoseCapture(b *testing.B) {
	for _, nodes := range []int{200, 2000} {
		b.Run(fmt.Sprint(nodes, "-nodes"), func(b *testing.B) {
			u, dir := newUser(b), bulk.MustGather(b, nodes, 75*nodes)
			var cost processCost
			for b.Loop() {
				cost.add(u.diagnoseBulk(dir))
			}
			cost.report(b)
		})
	}
}

func BenchmarkDiagnoseMustGather(b *testing.B) {
	for _, name := range []string{"mg-4.8-aws", "mg-4.18-ci"} {
		u, folder := newUser(b), corpus.Path(b, "captures", name)
		u.finish(u.launch(u.command("tar", "-czf", "packed.tar.gz", "-C", folder, ".")), 0)
		for _, form := range [][2]string{{"folder", folder}, {"tar.gz", "packed.tar.gz"}} {
			b.Run(name+"/"+form[0], func(b *testing.B) {
				var cost processCost
				for b.Loop() {
					session := u.start("diagnose " + form[1])
					u.Expect(u.exitCode(session)).To(BeElementOf(0, 4))
					cost.add(session)
				}
				cost.report(b)
			})
		}
	}
}

func BenchmarkPlainDecoding(b *testing.B) {
	g, dir := NewWithT(b), bulk.MustGather(b, 200, 15_000)
	for b.Loop() {
		g.Expect(filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
			var into any = &corev1.NodeList{}
			switch {
			case strings.HasSuffix(path, "pods.yaml"):
				into = &corev1.PodList{}
			case strings.HasSuffix(path, "deployments.yaml"):
				into = &appsv1.DeploymentList{}
			case !strings.Contains(path, "/nodes/"):
				return err
			}
			data, err := os.ReadFile(path)
			g.Expect(err).NotTo(HaveOccurred())
			return yaml.Unmarshal(data, into)
		})).To(Succeed())
	}
}

func (u *user) cpuSeconds(session *gexec.Session) float64 {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", session.Command.Process.Pid))
	u.Expect(err).NotTo(HaveOccurred())
	fields := strings.Fields(string(stat))
	own, _ := strconv.ParseFloat(fields[13], 64)
	system, _ := strconv.ParseFloat(fields[14], 64)
	return (own + system) / 100
}

// BenchmarkWatching holds a wait open with a cordon, measures it at rest, and then lets it end.
func BenchmarkWatching(b *testing.B) {
	const nodes, pods, daemonSets, rest = 500, 10_000, 3, time.Minute
	u := newUser(b)
	u.up(fmt.Sprint("--version 4.17.5 --workers ", nodes-3))
	config, err := clientcmd.BuildConfigFromFlags("", u.kubeconfig)
	u.Expect(err).NotTo(HaveOccurred())
	config.QPS = -1
	client, template := kubernetes.NewForConfigOrDie(config), bulk.Pod(b)
	var creating errgroup.Group
	creating.SetLimit(4)
	for i := range pods - daemonSets*nodes {
		creating.Go(func() error {
			pod := template.DeepCopy()
			pod.ObjectMeta, pod.Spec.NodeName = metav1.ObjectMeta{
				Name: fmt.Sprint("pod-", i), Annotations: pod.Annotations,
			}, fmt.Sprint("worker-", i%(nodes-3))
			_, err := client.CoreV1().Pods("openshift-dns").Create(b.Context(), pod, metav1.CreateOptions{})
			return err
		})
	}
	u.Expect(creating.Wait()).To(Succeed())
	u.Eventually(func() string {
		return u.oc("get pods -A -o name --field-selector status.phase=Pending")
	}, patience, "5s").Should(BeEmpty())
	network := u.throughAProxy(0)
	for b.Loop() {
		u.oc("adm cordon worker-0")
		session := u.start("run --to 4.17.6 --label-filter start --skip-workloads " +
			"--skip-preflight --confirm 1h --stall 1h --settle 1ms --kubeconfig " + network.kubeconfig)
		u.Eventually(session.Err, patience).Should(gbytes.Say("node-cordoned"))
		cpu, requests := u.cpuSeconds(session), network.requests.Load()
		time.Sleep(rest) // this is the measurement
		b.ReportMetric(100*(u.cpuSeconds(session)-cpu)/rest.Seconds(), "%cpu")
		b.ReportMetric(float64(network.requests.Load()-requests)/rest.Seconds(), "requests/s")
		u.oc("adm uncordon worker-0")
		u.Eventually(session.Err, patience, "5ms").Should(gbytes.Say("converged at"))
		b.ReportMetric(time.Since(time.Unix(0, network.lastEvent.Load())).Seconds(), "s-to-converged")
		u.finish(session, 0)
		b.ReportMetric(peakMiB(session), "MiB")
	}
}

func BenchmarkDiagnoseBesideOC(b *testing.B) {
	u := newUser(b)
	u.up("--version 4.16.20 --fault node-never-returns")
	u.oc("adm upgrade channel stable-4.17")
	u.Eventually(func() string { return u.oc("adm upgrade") }, patience).Should(ContainSubstring("4.17.5"))
	u.oc("adm upgrade --to 4.17.5")
	// The API server restarts on the way.
	u.Eventually(func() ([]byte, error) {
		return u.command("oc", "--kubeconfig", u.kubeconfig, "--cache-dir", u.dir, "get", "node", "master-2").Output()
	}, patience, "1s").Should(ContainSubstring("NotReady"))
	b.Run("oc", func(b *testing.B) {
		for b.Loop() {
			u.Expect(u.oc("adm upgrade status")).To(ContainSubstring("Control Plane"))
		}
	})
	b.Run("hopcheck", func(b *testing.B) {
		for b.Loop() {
			u.Expect(u.exitCode(u.start("diagnose --kubeconfig " + u.kubeconfig))).To(BeElementOf(1, 4))
		}
	})
}
