package bisect

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/internal/atomicfile"
	"github.com/hopcheck/hopcheck/internal/usage"
)

const (
	// clustersFolder has an empty file for each cluster that may exist, from before its run starts. The run holds a lock on it.
	clustersFolder = "clusters"
	lockInterval   = 100 * time.Millisecond
)

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9._-]+`)

// Folder is what the searches of one scenario keep on disk: a folder of runs for each fingerprint, and their clusters' names.
type Folder string

// FolderOf gives the folder, which may not exist yet.
func FolderOf(artifacts, scenario string) Folder {
	return Folder(filepath.Join(artifacts, "bisect", scenario))
}

// Lock keeps other searches out until it is closed, since they would take this one's clusters for lost ones.
func (f Folder) Lock() (io.Closer, error) {
	if err := atomicfile.Write(f.path(clustersFolder), nil); err != nil {
		return nil, err
	}
	lock := flock.New(string(f), flock.SetFlag(os.O_RDONLY))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("lock %s: %w; give --artifacts a folder on a local disk", f, err)
	}
	if !locked {
		return nil, usage.Errorf("another hopcheck is bisecting in %s; wait for it, or give another --artifacts", f)
	}
	return lock, nil
}

func (f Folder) path(names ...string) string {
	return filepath.Join(append([]string{string(f)}, names...)...)
}

// Runs gives the folder of the runs that have a fingerprint.
func (f Folder) Runs(fingerprint string) string { return f.path(fingerprint) }

// OtherRuns gives the folders of searches whose scenario or flags were different.
func (f Folder) OtherRuns(fingerprint string) (dirs []string) {
	entries, _ := os.ReadDir(string(f)) // a first search has none
	for _, entry := range entries {
		if entry.IsDir() && entry.Name() != fingerprint && entry.Name() != clustersFolder {
			dirs = append(dirs, f.path(entry.Name()))
		}
	}
	return dirs
}

// RunName gives the first name for the artifacts of a build's run that is not among those taken.
func RunName(build release.Release, taken []string) string {
	name := build.String()
	if digest := release.Digest(name); digest != "" {
		name = digest[:min(len(digest), len("sha256:")+12)]
	}
	name = strings.Trim(unsafeInName.ReplaceAllString(name, "-"), ".-")
	for number := 1; ; number++ {
		if numbered := fmt.Sprintf("%s_%d", name, number); !slices.Contains(taken, numbered) {
			return numbered
		}
	}
}

// NewCluster gives a name for a run's cluster, once that is on disk.
func (f Folder) NewCluster() (string, error) {
	// A cause is known again on another cluster only if the name has the form of any run's.
	name := "run-" + strings.ToLower(rand.Text()[:8])
	return name, atomicfile.Write(f.path(clustersFolder), map[string][]byte{name: nil})
}

// HoldCluster is for the process that makes the cluster. RemoveClusters waits until it has ended.
func (f Folder) HoldCluster(name string) (io.Closer, error) {
	lock := f.clusterLock(name)
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	return lock, nil
}

func (f Folder) clusterLock(name string) *flock.Flock {
	return flock.New(f.path(clustersFolder, name), flock.SetFlag(os.O_RDONLY))
}

// RemoveClusters calls remove for each cluster that a run was to make, and forgets those for which that succeeds.
// One failure does not stop it.
func (f Folder) RemoveClusters(ctx context.Context, remove func(name string) error, progress func(line string)) error {
	entries, err := os.ReadDir(f.path(clustersFolder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		err = errors.Join(err, f.removeCluster(ctx, entry.Name(), remove, progress))
	}
	return err
}

func (f Folder) removeCluster(ctx context.Context, name string, remove func(name string) error, progress func(line string)) error {
	lock := f.clusterLock(name)
	defer lock.Close()
	free, err := lock.TryLock()
	if err == nil && !free {
		progress(fmt.Sprintf("waiting for the run of a killed search to remove cluster %s", name))
		_, err = lock.TryLockContext(ctx, lockInterval)
	}
	if err == nil {
		err = remove(name)
	}
	if err != nil {
		return err
	}
	return os.Remove(lock.Path())
}
