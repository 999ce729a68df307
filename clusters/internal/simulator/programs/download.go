package programs

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/internal/redact"
)

const (
	// downloadLimit is for all the programs of a minor, which are a few hundred MiB.
	downloadLimit = 45 * time.Minute
	progressStep  = 25 << 20
	textLimit     = 4 << 10
)

var errCorrupt = errors.New("the download does not match its SHA-256")

func (f Finder) download(ctx context.Context, minor release.Minor, staging string, progress func(string)) error {
	if f.DownloadURL == "off" {
		return fmt.Errorf("release downloads: %w: HOPCHECK_KUBE_DOWNLOAD_URL turns them off", errUnused)
	}
	progress(fmt.Sprintf("waiting up to %s for the release server to give Kubernetes %s", downloadLimit, minor))
	ctx, cancel := context.WithTimeoutCause(ctx, downloadLimit, fmt.Errorf("not done after %s", downloadLimit))
	defer cancel()
	server := &fetcher{patience: cmp.Or(f.patience, patience{idle: 30 * time.Second, pause: 500 * time.Millisecond})}
	err := server.fetchMinor(ctx, strings.TrimSuffix(f.DownloadURL, "/")+"/release", minor, staging, progress)
	switch {
	case err == nil:
		return nil
	case !server.answered:
		return fmt.Errorf("release downloads: %w: %w", errUnreachable, err)
	}
	return fmt.Errorf("release downloads: %w", err)
}

func (f *fetcher) fetchMinor(ctx context.Context, base string, minor release.Minor, staging string, progress func(string)) error {
	text, err := f.fetchText(ctx, fmt.Sprintf("%s/stable-%s.txt", base, minor))
	if err != nil {
		return err
	}
	version, err := release.Parse(text)
	if err != nil {
		return fmt.Errorf("stable-%s.txt does not hold a version", minor)
	}
	if err := os.MkdirAll(filepath.Join(staging, "bin"), 0o755); err != nil {
		return err
	}
	for _, name := range names() {
		address := fmt.Sprintf("%s/v%s/bin/%s/%s/%s", base, version, runtime.GOOS, runtime.GOARCH, name)
		report := func(bytes int) { progress(fmt.Sprintf("downloading %s %s: %d MiB", name, version, bytes>>20)) }
		if err := f.fetchProgram(ctx, address, filepath.Join(staging, "bin", name), report); err != nil {
			return err
		}
	}
	return nil
}

func (f *fetcher) fetchProgram(ctx context.Context, address, path string, report func(bytes int)) error {
	wanted, err := f.fetchText(ctx, address+".sha256")
	if err != nil {
		return err
	}
	digest := sha256.New()
	err = f.fetch(ctx, address, func(body io.Reader) error {
		file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o755)
		if err != nil {
			return err
		}
		digest.Reset()
		report(0)
		_, err = io.Copy(io.MultiWriter(file, digest, &meter{report: report}), body)
		return errors.Join(err, file.Close())
	})
	if err != nil {
		return err
	}
	if got := hex.EncodeToString(digest.Sum(nil)); !strings.HasPrefix(strings.ToLower(wanted), got) {
		return fmt.Errorf("%s: %w (got %s); check the mirror or proxy, and try again", redact.Text(address), errCorrupt, got)
	}
	return nil
}

func (f *fetcher) fetchText(ctx context.Context, address string) (string, error) {
	var text []byte
	err := f.fetch(ctx, address, func(body io.Reader) (err error) {
		text, err = io.ReadAll(io.LimitReader(body, textLimit))
		return err
	})
	return strings.TrimSpace(string(text)), err
}

type meter struct {
	bytes  int
	report func(bytes int)
}

func (m *meter) Write(data []byte) (int, error) {
	before := m.bytes
	m.bytes += len(data)
	if m.bytes/progressStep > before/progressStep {
		m.report(m.bytes)
	}
	return len(data), nil
}
