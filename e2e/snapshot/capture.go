package snapshot

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"regexp"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hopcheck/hopcheck/e2e/internal/archive"
	"github.com/hopcheck/hopcheck/e2e/internal/layout"
	"github.com/hopcheck/hopcheck/e2e/rules"
	"github.com/hopcheck/hopcheck/internal/runfolder"
	"github.com/hopcheck/hopcheck/internal/usage"
)

// Damage is a file of a capture that could not be read, or not all of it.
type Damage struct {
	File    string `json:"file"`
	Problem string `json:"problem"`
	// Matters is true if the file could have changed the verdict.
	Matters bool `json:"matters"`
}

// Damage lists the files of a capture that could not be read.
func (s *Snapshot) Damage() []Damage { return s.damage }

// Notes say what was guessed in reading a capture.
func (s *Snapshot) Notes() []string { return s.notes }

// CapturedAt gives a capture's own time, whatever time it is judged at. It is zero for a live cluster.
func (s *Snapshot) CapturedAt() time.Time { return s.captured }

// capture gathers the files of one pass over a capture. They are read in order, and parsed side by side.
type capture struct {
	visitor *archive.Visitor
	parsers errgroup.Group
	printed *printedReader
	files   []*captureFile

	rules     *rules.Set
	patterns  []*regexp.Regexp
	wantsHost func(host string) bool
	streaming bool
	// unread counts the files of details that are left for later, by whose they are. It is nil when they are read.
	unread map[Ref]int
}

func newCapture(set *rules.Set) *capture {
	c := &capture{rules: set, printed: &printedReader{cuts: newCuts()}, patterns: logPatterns(set), wantsHost: func(string) bool { return true }}
	c.parsers.SetLimit(runtime.GOMAXPROCS(0))
	c.visitor = &archive.Visitor{Failed: c.fail}
	return c
}

// ReadCapture reads must-gather and `oc adm inspect` trees, `oc get -o yaml|json` dumps, Insights
// archives, support bundles, Prow gather-extra folders and HyperShift dumps, packed or not. The
// path "-" is stdin. The snapshot's time is the capture's own. It has few of the logs; see WithLogs.
func ReadCapture(ctx context.Context, stdin io.Reader, paths ...string) (*Snapshot, error) {
	return CaptureReader{}.Read(ctx, stdin, paths...)
}

// CaptureReader is ReadCapture with options.
type CaptureReader struct {
	// HostedCluster chooses one in a HyperShift dump, as [NAMESPACE/]NAME.
	HostedCluster string
	// Rules are a user's. The snapshot holds all that they are about.
	Rules *rules.Set
	// Progress, if set, is called with the name of each file as it is opened.
	Progress func(file string)
}

// Read reads a capture.
func (r CaptureReader) Read(ctx context.Context, stdin io.Reader, paths ...string) (*Snapshot, error) {
	if slices.ContainsFunc(paths, isStream) {
		return r.read(ctx, stdin, paths, nil)
	}
	// The old Insights archives in a must-gather count only if it has no ClusterVersion of its own.
	skipped := false
	s, err := r.read(ctx, stdin, paths, func(name string) bool {
		skipped = skipped || inBundledInsights(name)
		return inBundledInsights(name)
	})
	if skipped && (err != nil || s.Version() == nil) {
		return r.read(ctx, stdin, paths, nil)
	}
	return s, err
}

func (r CaptureReader) read(ctx context.Context, stdin io.Reader, paths []string, skips func(name string) bool) (*Snapshot, error) {
	c := newCapture(r.Rules)
	c.unread = map[Ref]int{}
	c.visitor.Wants = c.wantedFile
	c.visitor.Skips = skips
	c.visitor.Done = func() bool { return ctx.Err() != nil }
	c.visitor.File = func(name string, given bool, content io.Reader) error {
		if r.Progress != nil {
			r.Progress(name)
		}
		return c.read(name, given, content)
	}
	if err := c.visitAll(ctx, stdin, paths); err != nil {
		return nil, err
	}
	s, err := assembleClusters(c.files, r.HostedCluster)
	if err != nil {
		return nil, err
	}
	s.rules = r.Rules
	// A run's own must-gather has the details that the run went by.
	if s.question == nil || r.Rules != nil {
		s.paths = slices.DeleteFunc(slices.Clone(paths), isStream)
		s.unread = c.unread
	}
	return s, nil
}

// isStream reports what can be read only once, as standard input and a shell's <(...) can.
func isStream(name string) bool {
	info, err := os.Stat(name)
	return name == "-" || (err == nil && !info.IsDir() && !info.Mode().IsRegular())
}

func (c *capture) visitAll(ctx context.Context, stdin io.Reader, paths []string) error {
	var failure error
	for _, name := range paths {
		var err error
		c.streaming = isStream(name)
		if name == "-" {
			c.visitor.Stream("standard input", stdin)
		} else {
			err = c.visitor.Path(name)
		}
		if c.visitor.Exploded() {
			failure = usage.Errorf("%s: %w", name, archive.ErrBomb)
			break
		} else if err != nil {
			failure = errors.Join(failure, usage.Errorf("%w; give a must-gather, an archive or an `oc get -o yaml` file", err))
		}
	}
	return errors.Join(failure, c.parsers.Wait(), ctx.Err())
}

func (c *capture) fail(name string, given bool, err error) {
	promised, _ := kindAt(archive.Uncompressed(name))
	c.files = append(c.files, &captureFile{name: name, err: err, matters: given || promised.judged() || kindHinted(name).judged()})
}

func (c *capture) read(name string, given bool, content io.Reader) error {
	file := &captureFile{name: name, given: given, rules: c.rules}
	c.files = append(c.files, file)
	if of, holdsDetails := detailAt(archive.Uncompressed(name)); holdsDetails && !given {
		if of.Pod.Kind != "ConfigMap" {
			return c.readDetail(file, of, content)
		}
		file.detailsLater = !c.streaming && c.unread[of.Pod] > 0
	}
	if path.Base(name) == timestampFile {
		file.stamps = readTimestamps(content)
		return nil
	}
	data, err := c.visitor.ReadAll(content, layout.FileSizeLimit)
	switch {
	case errors.Is(err, archive.ErrTooLarge):
		return errors.New("it is larger than 1 GiB; split it by kind or by namespace")
	case err != nil:
		return fmt.Errorf("it is damaged or cut short: %w", err)
	case bytes.Contains(data, []byte(`"alertname"`)) && alertsFile.Matches(archive.Uncompressed(name)):
		file.alerts = readAlerts(data)
		return nil
	case path.Base(name) == runfolder.Manifest:
		file.manifest = &manifest{}
		return json.Unmarshal(data, file.manifest)
	}
	c.parsers.Go(func() error {
		file.parse(data, c.printed)
		return nil
	})
	return nil
}
