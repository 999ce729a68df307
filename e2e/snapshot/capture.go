package snapshot

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"runtime"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hopcheck/hopcheck/e2e/internal/archive"
	"github.com/hopcheck/hopcheck/e2e/internal/dump"
	"github.com/hopcheck/hopcheck/internal/redact"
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

// capture gathers the files of one call of ReadCapture. They are read in order, and parsed side by side.
type capture struct {
	parsers   errgroup.Group
	files     []*captureFile
	stamps    []time.Time
	logs      []Log
	manifests []manifest
	// management gathers the files that saved evidence holds of a management cluster.
	management *capture
}

// ReadCapture reads must-gather and `oc adm inspect` trees, `oc get -o yaml|json` dumps, Insights
// archives, support bundles and Prow gather-extra folders, packed or not. The path "-" is stdin.
// The snapshot's time is the capture's own.
func ReadCapture(ctx context.Context, stdin io.Reader, paths ...string) (*Snapshot, error) {
	c := &capture{management: &capture{}}
	c.parsers.SetLimit(runtime.GOMAXPROCS(0))
	visitor := &archive.Visitor{
		Wants: func(name string) bool { return ctx.Err() == nil && wantedFile(name) },
		File:  c.read,
		Failed: func(name string, given bool, err error) {
			promised, _ := kindAt(name)
			c.files = append(c.files, &captureFile{name: name, err: err, matters: given || promised.judged() || kindHinted(name).judged()})
		},
	}
	var failure error
	for _, name := range paths {
		var err error
		if name == "-" {
			visitor.Stream("standard input", stdin)
		} else {
			err = visitor.Path(name)
		}
		if visitor.Exploded() {
			failure = usage.Errorf("%s: %w", name, archive.ErrBomb)
			break
		} else if err != nil {
			failure = errors.Join(failure, usage.Errorf("%w; give a must-gather, an archive or an `oc get -o yaml` file", err))
		}
	}
	if err := errors.Join(failure, c.parsers.Wait(), c.management.parsers.Wait(), ctx.Err()); err != nil {
		return nil, err
	}
	if len(c.management.files) == 0 {
		return c.assemble()
	}
	management, err := c.management.assemble()
	if len(c.files) == 0 || err != nil {
		return management, err
	}
	guest, err := c.assemble()
	if err != nil {
		return nil, err
	}
	guest.damage = append(guest.damage, management.damage...)
	return guest.WithManagement(management), nil
}

func (c *capture) read(name string, given bool, content io.Reader) error {
	if c.management != nil && strings.Contains(name, managementFolder+"/") {
		return c.management.read(name, given, content)
	}
	if match := inspectLog.FindStringSubmatch(strings.TrimSuffix(name, ".gz")); match != nil && !given {
		log, err := readLog(Ref{Kind: "Pod", Namespace: match[1], Name: match[2]}, match[3], content)
		c.logs = append(c.logs, log)
		return err
	}
	if path.Base(name) == timestampFile {
		c.stamps = append(c.stamps, readTimestamps(content)...)
		return nil
	}
	data, err := io.ReadAll(io.LimitReader(content, fileSizeLimit+1))
	switch {
	case err != nil:
		return fmt.Errorf("it is damaged or cut short: %w", err)
	case len(data) > fileSizeLimit:
		return errors.New("it is larger than 1 GiB; split it by kind or by namespace")
	case path.Base(name) == manifestFile:
		c.manifests = append(c.manifests, manifest{})
		return json.Unmarshal(data, &c.manifests[len(c.manifests)-1])
	}
	file := &captureFile{name: name, given: given}
	c.files = append(c.files, file)
	c.parsers.Go(func() error {
		file.parse(data)
		return nil
	})
	return nil
}

func (c *capture) assemble() (*Snapshot, error) {
	s := &Snapshot{tables: map[string]*table{}, links: &links{}, logs: c.logs}
	objects, byKind := map[Ref]captured{}, map[string]map[Ref]Object{}
	var failures []error
	for _, file := range c.files {
		for _, k := range file.kinds {
			if byKind[k.name] == nil {
				byKind[k.name] = map[Ref]Object{}
			}
		}
		for _, item := range file.objects {
			ref := RefTo(item.object)
			if known, ok := objects[ref]; !ok || newer(item, known) {
				objects[ref], byKind[ref.Kind][ref] = item, item.object
			}
		}
		if file.err != nil {
			damage := Damage{File: redact.Text(file.name), Problem: redact.Line(file.err.Error(), 400), Matters: file.matters}
			if !errors.Is(file.err, dump.ErrNotData) && !strings.Contains(damage.Problem, "; ") {
				damage.Problem += "; collect it again, unedited"
			}
			s.damage, failures = append(s.damage, damage), append(failures, fmt.Errorf("%s: %s", damage.File, damage.Problem))
		}
	}
	if len(objects) == 0 && len(failures) > 0 {
		return nil, usage.Mark(errors.Join(failures...))
	}
	for name, ofKind := range byKind {
		s.tables[name] = newTable(Partial, ofKind)
	}
	var note string
	if s.at, note = dateCapture(s, objects, c.stamps); note != "" && len(objects) > 0 {
		s.notes = append(s.notes, note)
	}
	if len(c.manifests) == 1 {
		c.manifests[0].restore(s)
	}
	return s, nil
}

// newer chooses between two copies of an object. A gather reads some twice, minutes apart.
func newer(a, b captured) bool {
	version := func(item captured) uint64 {
		number, _ := strconv.ParseUint(item.object.GetResourceVersion(), 10, 64) // a trimmed one counts as the oldest
		return number
	}
	return cmp.Or(cmp.Compare(version(a), version(b)), a.newest.Compare(b.newest)) > 0
}
