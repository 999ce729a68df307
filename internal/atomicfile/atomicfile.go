// Package atomicfile writes files that are never seen half written.
package atomicfile

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"
)

// Write makes dir, and puts files into it by name. A file that cannot be written keeps its old content.
func Write(dir string, files map[string][]byte) error {
	err := os.MkdirAll(dir, 0o755)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err == nil {
			err = renameio.WriteFile(filepath.Join(dir, name), files[name], 0o644, renameio.WithTempDir(dir))
		}
	}
	if err != nil {
		return fmt.Errorf("write the reports: %w; name a writable folder with room for them", err)
	}
	return nil
}
