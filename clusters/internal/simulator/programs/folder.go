package programs

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/internal/usage"
)

// inFolder finds the sets in the user's folder, which may lie as deep as in an unpacked server tarball.
func (f Finder) inFolder(ctx context.Context) (map[release.Minor]Set, error) {
	sets := map[release.Minor]Set{}
	if f.Folder == "" {
		return sets, nil
	}
	for depth := range 5 {
		matches, _ := fs.Glob(os.DirFS(f.Folder), strings.Repeat("*/", depth)+APIServer) // the pattern is well formed
		for _, match := range matches {
			set, err := inspect(ctx, filepath.Join(f.Folder, filepath.Dir(match)))
			if err != nil {
				return nil, usage.Errorf("%w; each folder with %s needs working %s", err, APIServer, strings.Join(names(), ", "))
			}
			if known, ok := sets[set.Version.Minor()]; !ok || set.Version.Compare(known.Version) > 0 {
				sets[set.Version.Minor()] = set
			}
		}
	}
	if len(sets) == 0 {
		return nil, usage.Errorf("no %s in or under %s; name the folder that holds %s", APIServer, f.Folder, strings.Join(names(), ", "))
	}
	return sets, nil
}
