package diff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/hopcheck/hopcheck/e2e/internal/archive"
	"github.com/hopcheck/hopcheck/e2e/internal/layout"
	"github.com/hopcheck/hopcheck/internal/redact"
	"github.com/hopcheck/hopcheck/internal/runfolder"
	"github.com/hopcheck/hopcheck/internal/usage"
)

const stdinName = "standard input"

// capture gathers the files of one call of ReadCapture. They are read in order, and parsed side by side.
type capture struct {
	source  string
	visitor *archive.Visitor
	parsers errgroup.Group
	// saved holds the configurations that runs have saved.
	saved []*Cluster

	mutex sync.Mutex
	// clusters has the capture's own under "", and any other under the name of its folder.
	clusters   map[string]*Cluster
	identities sets.Set[string]
}

// ReadCapture reads a must-gather or `oc adm inspect` tree, an `oc get -o yaml|json` dump, an Insights archive, a support
// bundle or a run's folder, packed or not. The path "-" is stdin. A damaged file among others is no error: Compare tells of it.
func ReadCapture(ctx context.Context, stdin io.Reader, source string) (*Cluster, error) {
	c := &capture{source: source, clusters: map[string]*Cluster{}, identities: sets.New[string]()}
	c.parsers.SetLimit(runtime.GOMAXPROCS(0))
	c.visitor = &archive.Visitor{
		Wants:  func(name string) bool { return ctx.Err() == nil && wantedFile(c.below(name)) },
		File:   c.read,
		Failed: func(name string, _ bool, err error) { c.fail(name, err) },
	}
	var err error
	if source == "-" {
		c.source = stdinName
		c.visitor.Stream(stdinName, stdin)
	} else {
		err = c.visitor.Path(source)
	}
	if err := errors.Join(c.parsers.Wait(), ctx.Err()); err != nil {
		return nil, err
	}
	switch {
	case c.visitor.Exploded():
		return nil, usage.Errorf("%s: %w", c.source, archive.ErrBomb)
	case err != nil:
		return nil, usage.Errorf("%w; give a must-gather, an archive, an `oc get -o yaml` file or a kubeconfig", err)
	case len(c.saved) > 0:
		return c.newestSaved()
	}
	return c.ownCluster()
}

// below gives a file's name inside the capture, with a leading slash. What the folders above are called means nothing.
func (c *capture) below(name string) string {
	return "/" + strings.TrimPrefix(strings.TrimPrefix(name, filepath.ToSlash(filepath.Clean(c.source))+"/"), "/")
}

// clusterOf gives the cluster that a file belongs to.
func (c *capture) clusterOf(name string) *Cluster {
	folder := ""
	if match := otherClusterPath.FindStringSubmatch(c.below(name)); match != nil {
		folder = match[1]
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.clusters[folder] == nil {
		c.clusters[folder] = newCluster(c.source)
	}
	return c.clusters[folder]
}

func (c *capture) fail(name string, err error) {
	c.clusterOf(name).addGap(gap{What: name, Problem: redact.Line(err.Error(), 2*problemLength)})
}

func (c *capture) read(name string, given bool, content io.Reader) error {
	plain := archive.Uncompressed(name)
	if isSaved(plain) {
		saved, err := readSaved(name, content)
		if err != nil {
			// To go by another of the run's files would be to compare another moment.
			saved = newCluster(name)
			saved.addGap(gap{What: name, Problem: err.Error()})
		}
		c.saved = append(c.saved, saved)
		return nil
	}
	data, err := c.visitor.ReadAll(content, layout.FileSizeLimit)
	if err != nil {
		return fmt.Errorf("it is too large, damaged or cut short: %w", err)
	}
	file := &captureFile{origin: originOf(plain), into: c.clusterOf(name), listed: sets.New[listing](), identities: sets.New[string]()}
	file.retyped = path.Base(plain) == runfolder.Manifest
	c.parsers.Go(func() error {
		if err := file.parse(data, given); err != nil {
			c.fail(name, err)
			file.listed.Clear()
		}
		c.finish(file)
		return nil
	})
	return nil
}

func (c *capture) finish(file *captureFile) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	maps.Copy(file.into.listed, file.listed)
	file.into.retyped = file.into.retyped || file.retyped
	if file.into == c.clusters[""] {
		maps.Copy(c.identities, file.identities)
	}
}

// newestSaved gives the last configuration that a run has read. That holds more than the rest of its must-gather does.
func (c *capture) newestSaved() (*Cluster, error) {
	identities := sets.New[string]()
	for _, saved := range c.saved {
		if len(saved.objects) == 0 {
			return nil, saved.emptyError()
		}
		identities.Insert(text(saved.fields("", "Namespace", "kube-system"), "metadata", "uid"))
	}
	if identities.Delete("").Len() > 1 {
		return nil, usage.Errorf("%s holds the runs of %d clusters; give the folder of one", c.source, identities.Len())
	}
	return slices.MaxFunc(c.saved, func(a, b *Cluster) int { return a.read.Compare(b.read) }), nil
}

// ownCluster gives the cluster at the top of the capture, or the only one in it.
func (c *capture) ownCluster() (*Cluster, error) {
	own := cmp.Or(c.clusters[""], newCluster(c.source))
	delete(c.clusters, "")
	others := slices.Sorted(maps.Keys(c.clusters))
	switch {
	case c.identities.Len() > 1:
		return nil, usage.Errorf("%s holds %d clusters; give the folder or the file of one", c.source, c.identities.Len())
	case len(own.objects) == 0 && len(others) == 1:
		c.clusters[others[0]].gaps = append(c.clusters[others[0]].gaps, own.gaps...)
		own = c.clusters[others[0]]
	case len(others) > 0:
		own.notes = append(own.notes, "another cluster is left out; to compare it, give its folder: "+strings.Join(others, ", "))
	}
	if len(own.objects) == 0 {
		return nil, own.emptyError()
	}
	// A file that is lost may have held the object that seems to be missing from a list of files.
	if len(own.gaps) > 0 {
		maps.DeleteFunc(own.listed, func(all listing, _ sets.Empty) bool { return own.retyped && all.namespace == "" })
	}
	return own, nil
}

func (c *Cluster) emptyError() error {
	if len(c.gaps) == 0 {
		return usage.Errorf("%s holds no configuration, operators, CRDs, platform workloads or nodes; give a must-gather, "+
			"a run's folder, an `oc get -o yaml` file or a kubeconfig", c.source)
	}
	first := slices.MinFunc(c.gaps, func(a, b gap) int { return cmp.Compare(a.What, b.What) })
	return usage.Errorf("%s: %s", first.What, first.Problem)
}
