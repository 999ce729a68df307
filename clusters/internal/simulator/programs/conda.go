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
		return fmt.Errorf("conda-forge: %w: none of micromamba, mamba and conda is on PATH", errUnused)
	}
	missing := fmt.Errorf("conda-forge: kubernetes-server %s: %w", minor, errAbsent)
	marker := filepath.Join(filepath.Dir(staging), minor.String()+".not-on-conda-forge")
	earlierMiss, _ := os.Stat(marker)
	if earlierMiss != nil && time.Since(earlierMiss.ModTime()) < missLasts {
		return missing
	}
	progress(fmt.Sprintf("waiting up to %s for %s to fetch Kubernetes %s from conda-forge", downloadLimit, filepath.Base(tool), minor))
	ctx, cancel := context.WithTimeout(ctx, downloadLimit)
	defer cancel()
	output, err := exec.CommandContext(ctx, tool, "create", "--yes", "--prefix", staging,
		"--override-channels", "--channel", "conda-forge", "kubernetes-server="+minor.String()+".*").CombinedOutput()
	switch {
	case err == nil:
		return nil
	case noSuchPackage.Match(output):
		return errors.Join(missing, os.WriteFile(marker, []byte(minor.String()), 0o644))
	case earlierMiss != nil:
		return missing // the channel's last answer stands while it gives no other
	}
	return fmt.Errorf("conda-forge: %s: %w: %s", filepath.Base(tool), err, redact.Line(string(output), 300))
}
