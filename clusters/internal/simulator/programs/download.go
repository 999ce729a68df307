package programs

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/internal/redact"
)

const (
	textTimeout    = 20 * time.Second
	programTimeout = 15 * time.Minute
	progressStep   = 25 << 20
)

// errCorrupt ends the search: another minor from the same server deserves no more trust.
var errCorrupt = errors.New("the download does not match its SHA-256")

func (f Finder) download(ctx context.Context, minor release.Minor, staging string, progress func(string)) error {
	if f.DownloadURL == "off" {
		return errors.New("release downloads: turned off by HOPCHECK_KUBE_DOWNLOAD_URL")
	}
	base := strings.TrimSuffix(f.DownloadURL, "/") + "/release"
	text, err := fetchText(ctx, fmt.Sprintf("%s/stable-%s.txt", base, minor))
	if err != nil {
		return fmt.Errorf("release downloads: %w", err)
	}
	version, err := release.Parse(text)
	if err != nil {
		return fmt.Errorf("release downloads: stable-%s.txt does not hold a version", minor)
	}
	if err := os.MkdirAll(filepath.Join(staging, "bin"), 0o755); err != nil {
		return err
	}
	for _, name := range names() {
		address := fmt.Sprintf("%s/v%s/bin/%s/%s/%s", base, version, runtime.GOOS, runtime.GOARCH, name)
		report := func(bytes int) { progress(fmt.Sprintf("downloading %s %s: %d MiB", name, version, bytes>>20)) }
		if err := fetchProgram(ctx, address, filepath.Join(staging, "bin", name), report); err != nil {
			return fmt.Errorf("release downloads: %w", err)
		}
	}
	return nil
}

func fetchProgram(ctx context.Context, address, path string, report func(bytes int)) error {
	wanted, err := fetchText(ctx, address+".sha256")
	if err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_EXCL, 0o755)
	if err != nil {
		return err
	}
	digest := sha256.New()
	report(0)
	err = fetch(ctx, address, programTimeout, io.MultiWriter(file, digest, &meter{report: report}))
	if err = errors.Join(err, file.Close()); err != nil {
		return err
	}
	if got := hex.EncodeToString(digest.Sum(nil)); !strings.HasPrefix(strings.ToLower(wanted), got) {
		return fmt.Errorf("%s: %w (got %s); check the mirror or proxy, and try again", redact.Text(address), errCorrupt, got)
	}
	return nil
}

func fetchText(ctx context.Context, address string) (string, error) {
	var text strings.Builder
	err := fetch(ctx, address, textTimeout, &text)
	return strings.TrimSpace(text.String()), err
}

func fetch(ctx context.Context, address string, timeout time.Duration, into io.Writer) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return errors.New("HOPCHECK_KUBE_DOWNLOAD_URL is not a URL")
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", request.URL.Redacted(), response.Status)
	}
	_, err = io.Copy(into, response.Body)
	return err
}

type meter struct {
	bytes  int
	report func(bytes int)
}

func (m *meter) Write(data []byte) (int, error) {
	before := m.bytes
	if m.bytes += len(data); m.bytes/progressStep > before/progressStep {
		m.report(m.bytes)
	}
	return len(data), nil
}
