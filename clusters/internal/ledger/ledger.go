// Package ledger keeps a folder for each cluster that hopcheck made, from before it is created
// until it is gone. hopcheck deletes only what has a record here.
package ledger

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"github.com/hopcheck/hopcheck/clusters/internal/installer"
	"github.com/hopcheck/hopcheck/clusters/internal/kind"
	"github.com/hopcheck/hopcheck/clusters/internal/simulator/clusterspec"
	"github.com/hopcheck/hopcheck/clusters/internal/simulator/programs"
	"github.com/hopcheck/hopcheck/internal/usage"
)

const (
	recordFile = "cluster.json"
	// Whoever makes, uses or removes the cluster holds ownerFile.
	ownerFile = "owner"
)

var clusterName = regexp.MustCompile(`^[a-z0-9]([a-z0-9.-]{0,61}[a-z0-9])?$`)

// Record is what is stored about a cluster. With neither Kind nor Installer it is a local one.
type Record struct {
	SchemaVersion int       `json:"schemaVersion"`
	Created       time.Time `json:"created"`
	Expires       time.Time `json:"expires,omitzero"`
	// Kept is true once the cluster is meant to outlive the command that made it.
	Kept bool `json:"kept,omitempty"`
	// DestroyFailure is why the last try to remove it failed.
	DestroyFailure string             `json:"destroyFailure,omitempty"`
	Spec           clusterspec.Spec   `json:"spec"`
	Programs       programs.Finder    `json:"programs,omitzero"`
	Kind           *kind.Cluster      `json:"kind,omitempty"`
	Installer      *installer.Cluster `json:"installer,omitempty"`
}

// Folder holds one cluster's files.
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

// Folders gives the folder of every cluster.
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

// Open records a new cluster, and claims it.
func Open(record Record) (Folder, io.Closer, error) {
	folder, err := FolderOf(record.Spec.Name)
	if err != nil {
		return "", nil, err
	}
	if err := os.MkdirAll(filepath.Dir(string(folder)), 0o700); err != nil {
		return "", nil, fmt.Errorf("%w; set HOPCHECK_STATE to a writable folder", err)
	}
	if err := os.Mkdir(string(folder), 0o700); errors.Is(err, fs.ErrExist) {
		return "", nil, usage.Errorf("cluster %[1]s exists already; choose another name, or run `hopcheck cluster down %[1]s`",
			folder.Name())
	} else if err != nil {
		return "", nil, err
	}
	claim, err := folder.Claim()
	if err != nil {
		return "", nil, errors.Join(err, os.RemoveAll(string(folder)))
	}
	err = folder.Save(record)
	if err != nil {
		return "", nil, errors.Join(err, claim.Close(), os.RemoveAll(string(folder)))
	}
	return folder, claim, nil
}

// Claim keeps others from removing the cluster, until it is closed or this process ends.
func (f Folder) Claim() (io.Closer, error) {
	lock := flock.New(f.Path(ownerFile))
	claimed, err := lock.TryLock()
	if err == nil && !claimed {
		err = usage.Errorf("another hopcheck is using cluster %s; wait for it, or stop it", f.Name())
	}
	return lock, err
}

// Claimed reports whether a live command holds the cluster.
func (f Folder) Claimed() bool { return f.Locked(ownerFile) }

// Locked reports whether some process holds one of the folder's files.
func (f Folder) Locked(name string) bool {
	lock := flock.New(f.Path(name), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

// Path gives the path of a file in the folder.
func (f Folder) Path(name string) string { return filepath.Join(string(f), name) }

// Name gives the cluster's name.
func (f Folder) Name() string { return filepath.Base(string(f)) }

// Kubeconfig gives the path of the administrator's kubeconfig.
func (f Folder) Kubeconfig() string { return f.Path("kubeconfig") }

// Exists reports whether hopcheck made a cluster here.
func (f Folder) Exists() bool {
	_, err := os.Stat(f.Path(recordFile))
	return err == nil
}

// Record reads what the cluster was made from.
func (f Folder) Record() (Record, error) {
	var record Record
	data, err := os.ReadFile(f.Path(recordFile))
	if err == nil {
		err = json.Unmarshal(data, &record)
	}
	if err != nil {
		err = fmt.Errorf("read %s: %w", f.Path(recordFile), err)
	}
	return record, err
}

// Save replaces the record.
func (f Folder) Save(record Record) error {
	data, err := json.MarshalIndent(record, "", "  ")
	if err != nil {
		return err
	}
	return renameio.WriteFile(f.Path(recordFile), data, 0o600, renameio.WithTempDir(string(f)))
}
