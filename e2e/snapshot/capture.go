package snapshot

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hopcheck/hopcheck/e2e/internal/archive"
	"github.com/hopcheck/hopcheck/internal/usage"
)

// fileSizeLimit is above any one list of objects that a cluster's API would serve in good time.
const fileSizeLimit = 1 << 30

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

// capture gathers the files of one call of ReadCapture. They are read in order, and parsed side by side.
type capture struct {
	visitor *archive.Visitor
	parsers errgroup.Group
	files   []*captureFile
}

// ReadCapture reads must-gather and `oc adm inspect` trees, `oc get -o yaml|json` dumps, Insights
// archives, support bundles, Prow gather-extra folders and HyperShift dumps, packed or not. The
// path "-" is stdin. The snapshot's time is the capture's own.
func ReadCapture(ctx context.Context, stdin io.Reader, paths ...string) (*Snapshot, error) {
	return ReadHostedCapture(ctx, stdin, "", paths...)
}

// ReadHostedCapture is ReadCapture for one hosted cluster, given as [NAMESPACE/]NAME, in a HyperShift dump.
func ReadHostedCapture(ctx context.Context, stdin io.Reader, hostedCluster string, paths ...string) (*Snapshot, error) {
	c := &capture{}
	c.parsers.SetLimit(runtime.GOMAXPROCS(0))
	c.visitor = &archive.Visitor{
		Wants:  func(name string) bool { return ctx.Err() == nil && wantedFile(name) },
		File:   c.read,
		Failed: c.fail,
	}
	var failure error
	for _, name := range paths {
		var err error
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
	if err := errors.Join(failure, c.parsers.Wait(), ctx.Err()); err != nil {
		return nil, err
	}
	return assembleClusters(c.files, hostedCluster)
}

func (c *capture) fail(name string, given bool, err error) {
	promised, _ := kindAt(archive.Uncompressed(name))
	c.files = append(c.files, &captureFile{name: name, err: err, matters: given || promised.judged() || kindHinted(name).judged()})
}

func (c *capture) read(name string, given bool, content io.Reader) error {
	file := &captureFile{name: name, given: given}
	c.files = append(c.files, file)
	if match := inspectLog.FindStringSubmatch(archive.Uncompressed(name)); match != nil && !given {
		log, err := readLog(Ref{Kind: "Pod", Namespace: match[1], Name: match[2]}, match[3], content)
		file.logs = []Log{log}
		return err
	}
	if path.Base(name) == timestampFile {
		file.stamps = readTimestamps(content)
		return nil
	}
	data, err := c.visitor.ReadAll(content, fileSizeLimit)
	switch {
	case errors.Is(err, archive.ErrTooLarge):
		return errors.New("it is larger than 1 GiB; split it by kind or by namespace")
	case err != nil:
		return fmt.Errorf("it is damaged or cut short: %w", err)
	case path.Base(name) == manifestFile:
		file.manifest = &manifest{}
		return json.Unmarshal(data, file.manifest)
	}
	c.parsers.Go(func() error {
		file.parse(data)
		return nil
	})
	return nil
}
