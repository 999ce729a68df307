// Package supervisor runs each local cluster in a process of its own, so that a cluster can
// outlive the command that made it, and so that it is removed even if that command is killed.
package supervisor

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/hopcheck/hopcheck/clusters/internal/controlplane"
	"github.com/hopcheck/hopcheck/clusters/internal/programs"
	"github.com/hopcheck/hopcheck/clusters/internal/world"
	"github.com/hopcheck/hopcheck/internal/usage"
)

const (
	recordFile = "cluster.json"
	// The supervisor holds lockFile for as long as it lives, which is what makes pidFile trustworthy.
	lockFile    = "lock"
	pidFile     = "pid"
	logFile     = "supervisor.log"
	guestFolder = "guest"

	stopGrace = 10 * time.Second
)

var clusterName = regexp.MustCompile(`^[a-z0-9]([a-z0-9.-]{0,61}[a-z0-9])?$`)

// Record is what is stored about a local cluster.
type Record struct {
	SchemaVersion int             `json:"schemaVersion"`
	Created       time.Time       `json:"created"`
	Spec          world.Spec      `json:"spec"`
	Programs      programs.Finder `json:"programs"`
}

// Folder holds one local cluster's files.
type Folder string

func root() (string, error) {
	state := os.Getenv("HOPCHECK_STATE")
	if state == "" {
		home, err := os.UserHomeDir()
		if err != nil && os.Getenv("XDG_STATE_HOME") == "" {
			return "", fmt.Errorf("find a folder for clusters: %w; set HOPCHECK_STATE", err)
		}
		state = filepath.Join(cmp.Or(os.Getenv("XDG_STATE_HOME"), filepath.Join(home, ".local", "state")), "hopcheck")
	}
	return filepath.Abs(filepath.Join(state, "clusters"))
}

// FolderOf gives the folder that a cluster has, or would have.
func FolderOf(name string) (Folder, error) {
	if !clusterName.MatchString(name) {
		return "", usage.Errorf("%q cannot name a cluster; use up to 63 lower-case letters, digits and dashes", name)
	}
	dir, err := root()
	return Folder(filepath.Join(dir, name)), err
}

// Folders gives the folder of every local cluster.
func Folders() ([]Folder, error) {
	dir, err := root()
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var folders []Folder
	for _, entry := range entries {
		if folder := Folder(filepath.Join(dir, entry.Name())); folder.Exists() {
			folders = append(folders, folder)
		}
	}
	return folders, nil
}

func (f Folder) path(name string) string { return filepath.Join(string(f), name) }

// Name gives the cluster's name.
func (f Folder) Name() string { return filepath.Base(string(f)) }

// Kubeconfig gives the path of the administrator's kubeconfig.
func (f Folder) Kubeconfig() string { return f.path(controlplane.KubeconfigFile) }

// GuestKubeconfig gives the path of a hosted cluster's own kubeconfig.
func (f Folder) GuestKubeconfig() string {
	return filepath.Join(f.path(guestFolder), controlplane.KubeconfigFile)
}

// Exists reports whether hopcheck made a cluster here.
func (f Folder) Exists() bool {
	_, err := os.Stat(f.path(recordFile))
	return err == nil
}

// Record reads what the cluster was made from.
func (f Folder) Record() (Record, error) {
	var record Record
	data, err := os.ReadFile(f.path(recordFile))
	if err == nil {
		err = json.Unmarshal(data, &record)
	}
	return record, err
}

// Running reports whether the cluster's supervisor lives.
func (f Folder) Running() bool {
	lock := flock.New(f.path(lockFile), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

// Remove stops the cluster if it runs, and deletes its folder.
func (f Folder) Remove(ctx context.Context) error {
	if f.Running() {
		text, _ := os.ReadFile(f.path(pidFile))
		pid, err := strconv.Atoi(string(text))
		if err != nil || pid <= 1 {
			return fmt.Errorf("cluster %s is just starting or stopping; try again", f.Name())
		}
		lock := flock.New(f.path(lockFile), flock.SetFlag(os.O_RDONLY))
		defer lock.Close()
		// The supervisor leads a process group. Either signal fails only if that has gone already.
		_ = syscall.Kill(pid, syscall.SIGTERM)
		ctx, cancel := context.WithTimeout(ctx, stopGrace)
		defer cancel()
		if _, err := lock.TryRLockContext(ctx, 20*time.Millisecond); ctx.Err() != nil && err != nil {
			_ = syscall.Kill(-pid, syscall.SIGKILL)
		}
	}
	return os.RemoveAll(string(f))
}
