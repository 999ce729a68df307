package supervisor

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/hopcheck/hopcheck/clusters/internal/ledger"
	"github.com/hopcheck/hopcheck/clusters/internal/simulator/controlplane"
)

const (
	// The supervisor holds lockFile for as long as it lives, which is what makes pidFile trustworthy.
	lockFile    = "lock"
	pidFile     = "pid"
	logFile     = "supervisor.log"
	guestFolder = "guest"

	stopGrace = 10 * time.Second
)

// GuestKubeconfig gives the path of a hosted cluster's own kubeconfig.
func GuestKubeconfig(folder ledger.Folder) string {
	return filepath.Join(folder.Path(guestFolder), controlplane.KubeconfigFile)
}

// Running reports whether a cluster's supervisor lives.
func Running(folder ledger.Folder) bool { return folder.Locked(lockFile) }

// Stop ends a cluster's supervisor, if it has one.
func Stop(ctx context.Context, folder ledger.Folder) error {
	if !Running(folder) {
		return nil
	}
	text, _ := os.ReadFile(folder.Path(pidFile))
	pid, err := strconv.Atoi(string(text))
	if err != nil || pid <= 1 {
		return fmt.Errorf("cluster %s is just starting or stopping; try again", folder.Name())
	}
	lock := flock.New(folder.Path(lockFile), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	// The supervisor leads a process group. Either signal fails only if that has gone already.
	_ = syscall.Kill(pid, syscall.SIGTERM)
	ctx, cancel := context.WithTimeout(ctx, stopGrace)
	defer cancel()
	if _, err := lock.TryRLockContext(ctx, 20*time.Millisecond); ctx.Err() != nil && err != nil {
		_ = syscall.Kill(-pid, syscall.SIGKILL)
	}
	return nil
}
