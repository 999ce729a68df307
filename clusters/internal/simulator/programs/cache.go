package programs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/hopcheck/hopcheck/e2e/release"
)

const (
	versionFile = "version"
	// missLasts is how long a source's "no such version" is believed, so that each run need not ask again.
	missLasts = 24 * time.Hour
	// lockLimit lets another process try both sources.
	lockLimit = 2 * downloadLimit
)

// cached gives a minor from the cache, and first fetches it if need be. An entry appears by one
// rename, so readers need no lock and a killed fetch leaves nothing half made.
func (f Finder) cached(ctx context.Context, minor release.Minor, progress func(string)) (Set, error) {
	entry := filepath.Join(f.Cache, "kubernetes", minor.String())
	if set, err := readEntry(entry); err == nil {
		return set, nil
	}
	if err := os.MkdirAll(filepath.Dir(entry), 0o755); err != nil {
		return Set{}, fmt.Errorf("make the cache: %w; set HOPCHECK_CACHE to a writable folder", err)
	}
	// One lock for all minors, since conda's package cache does not bear two writers well.
	lock := flock.New(filepath.Join(filepath.Dir(entry), "lock"))
	if locked, _ := lock.TryLock(); !locked {
		progress(fmt.Sprintf("waiting up to %s for another hopcheck to finish fetching Kubernetes", lockLimit))
		waiting, cancel := context.WithTimeout(ctx, lockLimit)
		defer cancel()
		if _, err := lock.TryLockContext(waiting, 100*time.Millisecond); err != nil {
			return Set{}, fmt.Errorf("lock the cache: %w", err)
		}
	}
	defer lock.Close()
	if set, err := readEntry(entry); err == nil {
		return set, nil
	}

	staging := entry + ".partial"
	defer os.RemoveAll(staging)
	var failures []error
	for _, fetch := range []func(context.Context, release.Minor, string, func(string)) error{f.fromConda, f.download} {
		if err := os.RemoveAll(staging); err != nil {
			return Set{}, err
		}
		err := fetch(ctx, minor, staging, progress)
		if err == nil {
			err = publish(ctx, minor, staging, entry)
		}
		if err == nil {
			return readEntry(entry)
		}
		failures = append(failures, fmt.Errorf("  %w", err))
	}
	if f.nobodyHasIt(failures[0], failures[1]) {
		return Set{}, unpublished{errors.Join(failures...)}
	}
	return Set{}, errors.Join(failures...)
}

// These say why a source gave nothing. Any other error is a failure that may pass.
var (
	errAbsent      = errors.New("there is no such build")
	errUnused      = errors.New("not used")
	errUnreachable = errors.New("out of reach")
)

// unpublished is the error for a minor that no source has. Only for such a one may another be used.
type unpublished struct{ error }

func (f Finder) nobodyHasIt(conda, server error) bool {
	switch {
	case errors.Is(server, errAbsent):
		return true
	case errors.Is(server, errUnused):
		return errors.Is(conda, errAbsent) || errors.Is(conda, errUnused)
	case errors.Is(server, errUnreachable):
		// This machine is set up to do without the release server.
		return errors.Is(conda, errAbsent) || (errors.Is(conda, errUnused) && f.Folder != "")
	}
	return false
}

func publish(ctx context.Context, minor release.Minor, staging, entry string) error {
	set, err := inspect(ctx, filepath.Join(staging, "bin"))
	if err != nil {
		return err
	}
	if set.Version.Minor() != minor {
		return fmt.Errorf("asked for Kubernetes %s and got %s", minor, set.Version)
	}
	if err := os.WriteFile(filepath.Join(staging, versionFile), []byte(set.Version.String()), 0o644); err != nil {
		return err
	}
	if err := os.RemoveAll(entry); err != nil { // a damaged entry
		return err
	}
	return os.Rename(staging, entry)
}

func readEntry(entry string) (Set, error) {
	set := Set{Dir: filepath.Join(entry, "bin")}
	for _, name := range names() {
		if _, err := os.Stat(set.Path(name)); err != nil {
			return Set{}, err
		}
	}
	text, err := os.ReadFile(filepath.Join(entry, versionFile))
	if err == nil {
		set.Version, err = release.Parse(string(text))
	}
	return set, err
}
