package programs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"time"

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/internal/redact"
)

// What the three tools say when the channel lacks a version, as opposed to being out of reach.
var noSuchPackage = regexp.MustCompile(`does not exist \(perhaps|nothing provides requested|PackagesNotFoundError`)

func (f Finder) fromConda(ctx context.Context, minor release.Minor, staging string, progress func(string)) error {
	tool := ""
	for _, name := range []string{"micromamba", "mamba", "conda"} {
		if path, err := exec.LookPath(name); err == nil {
			tool = path
			break
		}
	}
	if tool == "" {
		return errors.New("conda-forge: none of micromamba, mamba and conda is on PATH")
	}
	missing := fmt.Errorf("conda-forge: no kubernetes-server %s", minor)
	marker := filepath.Join(filepath.Dir(staging), minor.String()+".not-on-conda-forge")
	if info, err := os.Stat(marker); err == nil && time.Since(info.ModTime()) < missLasts {
		return missing
	}
	progress(fmt.Sprintf("fetching Kubernetes %s from conda-forge with %s", minor, filepath.Base(tool)))
	output, err := exec.CommandContext(ctx, tool, "create", "--yes", "--prefix", staging,
		"--override-channels", "--channel", "conda-forge", "kubernetes-server="+minor.String()+".*").CombinedOutput()
	switch {
	case err == nil:
		return nil
	case noSuchPackage.Match(output):
		return errors.Join(missing, os.WriteFile(marker, []byte(minor.String()), 0o644))
	}
	return fmt.Errorf("conda-forge: %s: %w: %s", filepath.Base(tool), err, redact.Line(string(output), 300))
}
