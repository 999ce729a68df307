package cli

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

// controllerManagers gives the process IDs of those that belong to the user's clusters.
func (u *user) controllerManagers() (pids []int) {
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		arguments, _ := os.ReadFile(process + "/cmdline")
		program, _, _ := bytes.Cut(arguments, []byte{0})
		if bytes.HasSuffix(program, []byte("kube-controller-manager")) && bytes.Contains(arguments, []byte(u.state())) {
			pid, _ := strconv.Atoi(filepath.Base(process))
			pids = append(pids, pid)
		}
	}
	return pids
}

// On a busy machine the controllers fall behind the simulated kubelets. The sleeps here are that lag.
func TestAHopPassesWhileTheControllerManagerIsPausedAtRandom(t *testing.T) {
	long(t)
	u := withClusters(t)
	random, pauses := rand.New(rand.NewPCG(1, 1)), 0
	between := func(least, most time.Duration) time.Duration {
		return least + time.Duration(random.Int64N(int64(most-least)))
	}
	session := u.start("run minor-upgrade")
	for session.ExitCode() < 0 {
		for _, pid := range u.controllerManagers() {
			// The process ends when the hop moves to the next Kubernetes, so a signal may find nobody.
			_ = syscall.Kill(pid, syscall.SIGSTOP)
			time.Sleep(between(100*time.Millisecond, time.Second))
			_ = syscall.Kill(pid, syscall.SIGCONT)
			pauses++
		}
		time.Sleep(between(50*time.Millisecond, 500*time.Millisecond))
	}
	u.finish(session, 0)
	u.Expect(pauses).To(BeNumerically(">", 10))
}
