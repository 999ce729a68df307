package snapshot

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hopcheck/hopcheck/e2e/internal/dump"
	"github.com/hopcheck/hopcheck/internal/redact"
	"github.com/hopcheck/hopcheck/internal/usage"
)

const (
	problemLimit = 400
	errorsShown  = 10
)

// assemble makes one snapshot of files that should be of one cluster.
func assemble(files []*captureFile) (*Snapshot, error) {
	s := &Snapshot{tables: map[string]*table{}, links: &links{}}
	files = withoutBundledInsights(files)
	if damage, mixed := mixedClusters(files); mixed {
		s.damage = []Damage{damage}
		return s, nil
	}
	objects := currentObjects(files)
	if len(objects) == 0 {
		if err := whyEmpty(files); err != nil {
			return nil, err
		}
	}
	restoreTemplates(objects)
	s.fillTables(files, objects)
	var stamps []time.Time
	var manifests []*manifest
	for _, file := range files {
		stamps = append(stamps, file.stamps...)
		s.details.add(file.details)
		s.alerts = append(s.alerts, file.alerts...)
		if file.manifest != nil {
			manifests = append(manifests, file.manifest)
		}
		if file.err != nil && !file.liesAbout() {
			s.damage = append(s.damage, s.damageOf(file))
		}
	}
	at, note := dateCapture(s, objects, stamps)
	s.at, s.captured = at, at
	if note != "" && len(objects) > 0 {
		s.notes = append(s.notes, note)
	}
	if len(manifests) == 1 {
		manifests[0].restore(s)
	}
	return s, nil
}

func (s *Snapshot) fillTables(files []*captureFile, objects map[Ref]captured) {
	byKind := map[string]map[Ref]Object{}
	for _, file := range files {
		for _, k := range file.kinds {
			byKind[k.name] = map[Ref]Object{}
		}
	}
	for ref, item := range objects {
		byKind[ref.Kind][ref] = item.object
	}
	for name, ofKind := range byKind {
		s.tables[name] = newTable(Partial, ofKind)
	}
}

// currentObjects gives the newest copy of each object that no newer source shows to be gone.
func currentObjects(files []*captureFile) map[Ref]captured {
	objects := map[Ref]captured{}
	sources := sourcesOf(files)
	for _, from := range sources {
		for _, file := range from.files {
			for _, item := range file.objects {
				ref := RefTo(item.object)
				known, seen := objects[ref]
				if (!seen || newer(item, known)) && !from.outdated(ref) {
					objects[ref] = item
				}
			}
		}
	}
	return objects
}

// newer chooses between two copies of an object. A gather reads some twice, minutes apart.
func newer(a, b captured) bool {
	version := func(item captured) uint64 {
		number, _ := strconv.ParseUint(item.object.GetResourceVersion(), 10, 64) // a trimmed one counts as the oldest
		return number
	}
	return cmp.Or(cmp.Compare(version(a), version(b)), a.newest.Compare(b.newest)) > 0
}

func (s *Snapshot) damageOf(file *captureFile) Damage {
	damage := Damage{File: redact.Text(file.name), Problem: problemOf(file), Matters: file.matters}
	// A shell pattern picks up text for people too. That hides something only if it stands in place of the objects.
	if errors.Is(file.err, dump.ErrNotData) && !file.isData() {
		hinted := kindHinted(file.name)
		damage.Matters = hinted.judged() && s.tables[hinted.name] == nil
	}
	return damage
}

func problemOf(file *captureFile) string {
	problem := redact.Line(file.err.Error(), problemLimit)
	if !strings.Contains(problem, "; ") {
		problem += "; collect it again, unedited"
	}
	return problem
}

// whyEmpty says what is wrong with the files of a capture that gave no object, if anything is.
func whyEmpty(files []*captureFile) error {
	var failures []error
	for _, file := range files {
		if file.err != nil {
			failures = append(failures, fmt.Errorf("%s: %s", redact.Text(file.name), problemOf(file)))
		}
	}
	if more := len(failures) - errorsShown; more > 0 {
		failures = append(slices.Clone(failures[:errorsShown]), fmt.Errorf("and %d more files", more))
	}
	return usage.Mark(errors.Join(failures...))
}
