package kubeadm

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/internal/tool"
)

const (
	nodeUnanswered  = `unable to fetch the kubeadm-config ConfigMap: failed to get config map: dial tcp 10.89.0.2:6443: connect: connection refused`
	applyUnanswered = `[upgrade/config] FATAL: failed to get config map: dial tcp 10.89.0.2:6443: connect: connection refused`
	newerUnanswered = `[upgrade] FATAL: failed to get config map: dial tcp 10.89.0.2:6443: connect: connection refused`
	slowJob         = `[upgrade/health] FATAL: [preflight] Some fatal errors occurred: [ERROR CreateJob]: Job "upgrade-health-check-hg88c" in the namespace "kube-system" did not complete in 15s`
	rolledBack      = `[upgrade/apply] FATAL: couldn't upgrade control plane: connection refused`
)

// scriptedMachines fail each command with what complaint gives, if that is anything.
type scriptedMachines struct {
	Machines
	complaint func() string
	runs      int
}

func (m *scriptedMachines) Run(context.Context, string, ...string) error {
	m.runs++
	if output := m.complaint(); output != "" {
		return tool.Failure{Program: "podman", Code: 1, Output: output}
	}
	return nil
}

func TestKubeadmRunsAgainOnlyIfItNeverBegan(t *testing.T) {
	for name, test := range map[string]struct {
		output string
		runs   int
		// lasting is false for a failure that ends once the API server is ready.
		lasting bool
	}{
		"the API server restarts under a worker": {output: nodeUnanswered, runs: 2},
		"the API server restarts under a master": {output: applyUnanswered, runs: 2},
		"the same, in newer words":               {output: newerUnanswered, runs: 2},
		"the trial Job is slow":                  {output: slowJob, runs: 2},
		"the trial Job never finishes":           {output: slowJob, runs: kubeadmAttempts, lasting: true},
		"the upgrade itself goes wrong":          {output: rolledBack, runs: 1, lasting: true},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			const unreadyAnswers = 2
			var asked atomic.Int32
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				if asked.Add(1) <= unreadyAnswers {
					w.WriteHeader(http.StatusInternalServerError)
				}
			}))
			defer server.Close()
			machines := &scriptedMachines{complaint: func() string {
				if test.lasting || asked.Load() <= unreadyAnswers {
					return test.output
				}
				return ""
			}}
			driver := &kubeadm{
				machines: machines,
				core:     kubernetes.NewForConfigOrDie(&rest.Config{Host: server.URL}),
				progress: func(string) {},
			}

			err := driver.runKubeadm(t.Context(), "worker", []string{"kubeadm", "upgrade", "node"})

			g.Expect(machines.runs).To(Equal(test.runs))
			if test.lasting {
				refused, _ := errors.AsType[refusal](err)
				g.Expect(refused.Output).To(Equal(test.output))
			} else {
				g.Expect(err).NotTo(HaveOccurred())
			}
		})
	}
}

// thisMachine is every node.
type thisMachine struct{ Machines }

func (thisMachine) Run(ctx context.Context, _ string, command ...string) error {
	return tool.Command{Args: command}.Run(ctx)
}

func TestKubeadmKeepsASecondOneOut(t *testing.T) {
	if _, err := exec.LookPath("flock"); err != nil {
		t.Skip("this machine, unlike a node, has no flock")
	}
	g := NewWithT(t)
	dir := filepath.Join(t.TempDir(), "a folder")
	g.Expect(os.Mkdir(dir, 0o700)).To(Succeed())
	g.Expect(os.Symlink("/bin/sh", dir+"/kubeadm")).To(Succeed())
	driver := &kubeadm{machines: thisMachine{}}
	const lockIsTaken = 7
	tryLock := []string{dir + "/kubeadm", "-c", `flock --nonblock --conflict-exit-code 7 "$0" true`, dir}

	refused, _ := errors.AsType[refusal](driver.runKubeadm(t.Context(), "worker", tryLock))

	g.Expect(refused.Code).To(Equal(lockIsTaken))
	g.Expect(driver.run(t.Context(), "worker", tryLock...)).To(Succeed(), "the lock outlived kubeadm")
}

func TestKubeadmThatNeverBeganHasNothingToWithdraw(t *testing.T) {
	NewWithT(t).Expect(new(kubeadm).Withdraw(t.Context(), converge.Target{})).To(BeFalse())
}
