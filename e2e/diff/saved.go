package diff

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hopcheck/hopcheck/internal/atomicfile"
)

const savedVersion = 1

// savedHeader is the first line of a saved cluster. Each of the others is an object.
type savedHeader struct {
	SchemaVersion int       `json:"schemaVersion"`
	Read          time.Time `json:"read"`
	Exhaustive    bool      `json:"exhaustive"`
	Gaps          []gap     `json:"gaps,omitempty"`
	Objects       int       `json:"objects"`
}

// Save writes what ReadLive gave into a file, as gzipped JSON lines. ReadCapture reads it if its name ends in "configuration.jsonl.gz".
func (c *Cluster) Save(name string) error {
	var packed bytes.Buffer
	packer, err := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	if err != nil {
		return err
	}
	lines := json.NewEncoder(packer)
	err = lines.Encode(savedHeader{
		SchemaVersion: savedVersion,
		Read:          c.read,
		Exhaustive:    c.exhaustive,
		Gaps:          c.gaps,
		Objects:       len(c.objects),
	})
	for _, object := range slices.SortedFunc(maps.Keys(c.objects), func(a, b Object) int { return cmp.Compare(a.String(), b.String()) }) {
		err = errors.Join(err, lines.Encode(c.objects[object].Object))
	}
	if err := errors.Join(err, packer.Close()); err != nil {
		return err
	}
	return atomicfile.Write(filepath.Dir(name), map[string][]byte{filepath.Base(name): packed.Bytes()})
}

// readSaved takes the unpacked content of a file that Save wrote.
func readSaved(source string, content io.Reader) (*Cluster, error) {
	lines := json.NewDecoder(content)
	var header savedHeader
	if err := lines.Decode(&header); err != nil {
		return nil, fmt.Errorf("it is damaged: %w", err)
	}
	if header.SchemaVersion != savedVersion {
		return nil, fmt.Errorf("it has schema version %d; use the hopcheck that wrote it", header.SchemaVersion)
	}
	cluster := newCluster(source)
	cluster.read = header.Read
	cluster.exhaustive = header.Exhaustive
	cluster.gaps = header.Gaps
	for i := range header.Objects {
		object := &unstructured.Unstructured{}
		if err := lines.Decode(object); err != nil {
			return nil, fmt.Errorf("it is damaged or cut short at line %d: %w", i+2, err)
		}
		if err := cluster.add(object); err != nil {
			return nil, err
		}
	}
	return cluster, nil
}
