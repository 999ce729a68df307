package upgrade

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/hopcheck/hopcheck/internal/tool"
)

const connectionRefused = `unable to fetch the kubeadm-config ConfigMap: failed to get config map: dial tcp 10.89.0.2:6443: connect: connection refused`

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
		always  string
		runs    int
		refused bool
	}{
		"the API server restarts":       {runs: 2},
		"the node never reaches it":     {always: connectionRefused, runs: kubeadmAttempts, refused: true},
		"the upgrade itself goes wrong": {always: "couldn't upgrade control plane: connection refused", runs: 1, refused: true},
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
				if test.always == "" && asked.Load() <= unreadyAnswers {
					return connectionRefused
				}
				return test.always
			}}
			driver := &kubeadm{machines: machines, core: kubernetes.NewForConfigOrDie(&rest.Config{Host: server.URL}), progress: func(string) {}}

			err := driver.runKubeadm(t.Context(), "worker", []string{"kubeadm", "upgrade", "node"})

			g.Expect(machines.runs).To(Equal(test.runs))
			if test.refused {
				refused, _ := errors.AsType[refusal](err)
				g.Expect(refused.Output).To(Equal(test.always))
			} else {
				g.Expect(err).NotTo(HaveOccurred())
			}
		})
	}
}
