package clusterspec

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/fixtures"
	"github.com/hopcheck/hopcheck/internal/filekind"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/strictyaml"
	"github.com/hopcheck/hopcheck/internal/textfile"
	"github.com/hopcheck/hopcheck/internal/usage"
)

// Other double braces, such as an alert's {{ $labels.pod }}, are text.
var placeholder = regexp.MustCompile(`\{\{\.\w+\}\}`)

// Needs is what a cluster must have for a fault to take hold. Without it the run would pass, and mislead.
type Needs struct {
	Topologies []string `json:"topologies" single:"true"`
	Platform   string   `json:"platform"`
	Proxy      bool     `json:"proxy"`
	// BornBefore is a minor that the installed version must be older than.
	BornBefore string `json:"bornBefore"`
	// OnlyKubernetes is true for a fault that needs nothing of OpenShift's.
	OnlyKubernetes bool `json:"onlyKubernetes"`
}

// unmetBy says what a cluster lacks, or gives "".
func (n Needs) unmetBy(spec Spec) string {
	born, _ := release.Parse(spec.Version) // the provider has checked it
	limit, unlimited := release.Parse(n.BornBefore)
	switch {
	case spec.Kubernetes() && !n.OnlyKubernetes:
		return "an OpenShift version"
	case unlimited == nil && born.Minor().Compare(limit.Minor()) >= 0:
		return "a starting version before " + n.BornBefore
	case len(n.Topologies) > 0 && !slices.Contains(n.Topologies, string(spec.Topology())):
		return "topology " + strings.Join(n.Topologies, " or ")
	case n.Platform != "" && n.Platform != spec.Cluster.Platform:
		return "platform " + n.Platform
	case n.Proxy && spec.Cluster.Proxy == nil:
		return "a scenario with a proxy"
	}
	return ""
}

func (n Needs) check(reject func(path, message string)) {
	for i, topology := range n.Topologies {
		if err := (scenario.Cluster{Topology: scenario.Topology(topology)}).Validate(); err != nil {
			reject(fmt.Sprintf("needs.topologies[%d]", i), strings.TrimPrefix(err.Error(), "cluster.topology: "))
		}
	}
	if err := (scenario.Cluster{Platform: n.Platform}).Validate(); err != nil {
		reject("needs.platform", strings.TrimPrefix(err.Error(), "cluster.platform: "))
	}
	if _, err := release.Parse(n.BornBefore); err != nil && n.BornBefore != "" {
		reject("needs.bornBefore", err.Error())
	}
}

// Fault is a set of objects to create, and of mechanisms to change, once the cluster is installed.
type Fault struct {
	APIVersion  string `json:"apiVersion"`
	Kind        string `json:"kind"`
	Description string `json:"description"`
	// Since, if set, holds the fault back until a hop to that release or a later one is asked for.
	Since      string            `json:"since"`
	Needs      Needs             `json:"needs"`
	Mechanisms Mechanisms        `json:"mechanisms"`
	Manifests  []json.RawMessage `json:"manifests"`

	// Objects are the manifests, decoded.
	Objects []*unstructured.Unstructured `json:"-"`
}

// ActsOn reports whether the fault acts on a hop to a release. A whole minor begins with its first nightly.
func (f Fault) ActsOn(target release.Version) bool {
	since, err := release.Parse(f.Since)
	if err != nil || !since.Exact() {
		return reached(target, f.Since)
	}
	return target.Compare(since) >= 0
}

// UnmetBy says what a cluster lacks for the fault to take hold, or gives "".
func (f Fault) UnmetBy(spec Spec) (string, error) {
	if f.Since != "" && release.IsKubernetes(f.Since) != spec.Kubernetes() {
		return "a path that can reach " + f.Since, nil
	}
	payload, err := spec.Payload()
	return cmp.Or(f.Needs.unmetBy(spec), f.Mechanisms.unmetBy(spec, payload)), err
}

// ReadFaults puts the text of the faults that are files into the spec, so that the cluster no longer needs them.
func (s *Spec) ReadFaults() error {
	builtIn := fixtures.Names("faults")
	for _, name := range s.Faults {
		if slices.Contains(builtIn, name) {
			continue
		}
		data, err := strictyaml.ReadFile(name, "a fault")
		if errors.Is(err, fs.ErrNotExist) && !strictyaml.LooksLikeFile(name) {
			return usage.Errorf("unknown fault %q; %s", name, usage.Suggest(name, builtIn))
		}
		if err != nil {
			return err
		}
		text, err := textfile.Normalize(data)
		if err != nil {
			return usage.Errorf("%s: %w", name, err)
		}
		if s.FaultFiles == nil {
			s.FaultFiles = map[string][]byte{}
		}
		s.FaultFiles[name] = text
	}
	return nil
}

// LoadFault gives one of the spec's faults, or a built-in one, for this cluster. Each line of its error gives the file,
// the line and the fix.
func (s Spec) LoadFault(name string) (Fault, error) {
	text, isFile := s.FaultFiles[name]
	if !isFile {
		var err error
		text, err = fixtures.Read("faults", name)
		if err != nil {
			return Fault{}, err
		}
	}
	filled, err := s.fillIn(name, string(text))
	if err != nil {
		return Fault{}, usage.Mark(err)
	}
	payload, err := wholePayload()
	if err != nil {
		return Fault{}, err
	}
	var fault Fault
	document := strictyaml.Decode(name, []byte(filled), &fault)
	// After a mistyped key the other checks would only report what it left unset.
	if document.Err() == nil {
		fault.check(payload, document.Reject)
	}
	return fault, usage.Mark(document.Err())
}

func (s Spec) fillIn(name, text string) (string, error) {
	version, _ := release.Parse(s.Version) // listing the faults needs none
	lastMaster := NodeName(platform.Master, s.Masters()-1)
	facts := map[string]string{
		"{{.Minor}}":      version.Minor().String(),
		"{{.NextMinor}}":  version.Minor().Next().String(),
		"{{.Registry}}":   Registry,
		"{{.IdleImage}}":  cmp.Or(s.IdleImage, "registry.hopcheck.test/idle:1"),
		"{{.LastMaster}}": lastMaster,
		"{{.LastNode}}":   lastMaster,
	}
	if s.Workers() > 0 {
		facts["{{.LastNode}}"] = NodeName(platform.Worker, s.Workers()-1)
	}
	var problems []error
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = placeholder.ReplaceAllStringFunc(line, func(word string) string {
			if facts[word] == "" {
				problems = append(problems, fmt.Errorf("%s:%d: unknown placeholder %s (to keep it as text, put spaces in its braces); %s",
					name, i+1, word, usage.Suggest(word, slices.Sorted(maps.Keys(facts)))))
			}
			return facts[word]
		})
	}
	return strings.Join(lines, "\n"), errors.Join(problems...)
}

// check also fills in Objects.
func (f *Fault) check(payload []Component, reject func(path, message string)) {
	strictyaml.CheckHeader(reject, f.APIVersion, f.Kind, filekind.Fault)
	if _, err := release.Parse(f.Since); err != nil && f.Since != "" {
		reject("since", err.Error())
	}
	if reflect.ValueOf(f.Mechanisms).IsZero() && len(f.Manifests) == 0 {
		reject("mechanisms", "the fault changes nothing; give it mechanisms or manifests")
	}
	f.Needs.check(reject)
	f.Mechanisms.check(payload, reject)
	for i, manifest := range f.Manifests {
		object := &unstructured.Unstructured{}
		if object.UnmarshalJSON(manifest) != nil || object.GetAPIVersion() == "" || object.GetName() == "" {
			reject(fmt.Sprintf("manifests[%d]", i), "not a Kubernetes object; give it apiVersion, kind and metadata.name")
		}
		f.Objects = append(f.Objects, object)
	}
}
