package claim

import (
	"os"

	"github.com/gofrs/flock"

	"github.com/hopcheck/hopcheck/internal/usage"
)

// Folder locks a folder until release is called or the process ends. One that is missing, or on a
// file system without locks, is not refused.
func Folder(dir string) (release func(), err error) {
	lock := flock.New(dir, flock.SetFlag(os.O_RDONLY))
	if locked, err := lock.TryLock(); err == nil && !locked {
		return nil, usage.Errorf("another hopcheck is writing to %s; wait for it, or give another --artifacts", dir)
	}
	return func() { _ = lock.Close() }, nil // the lock ends with the process anyway
}
