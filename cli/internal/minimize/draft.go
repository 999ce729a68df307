package minimize

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/flowyaml"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// part is something that a draft may do without.
type part struct {
	name  string
	extra bool
}

func namesOf(parts []part) string {
	var names []string
	for _, part := range parts {
		names = append(names, part.name)
	}
	return strings.Join(names, "; ")
}

// stage orders a test's steps, whatever the order in which a recipe gives them.
type stage int

const (
	// guarding refuses a cluster that has objects of the same names.
	guarding stage = iota
	// preparing makes what pods need, and starting the pods.
	preparing
	starting
	// restricting makes what would have kept the pods from starting.
	restricting
	during
	teardown
)

type step struct {
	scenario.Step
	stage   stage
	comment string
}

// draft is one scenario in the making.
type draft struct {
	*search
	choice
	scenario scenario.Scenario
	steps    []step
	// parts are those that the draft has.
	parts   []part
	remarks []string
	// root is what a run must blame. Without a name it stands for any object of its kind.
	root snapshot.Ref
	// obstacle says why no scenario can be written, or is "".
	obstacle string
	// usesPlatform is true if the draft counts on the platform's own namespaces or workloads.
	usesPlatform bool
	made         map[snapshot.Ref]bool
	namespaces   map[string]*corev1.Namespace
	err          error
}

func (s *search) write(wanted choice) *draft {
	d := &draft{search: s, choice: wanted, made: map[snapshot.Ref]bool{}, namespaces: map[string]*corev1.Namespace{}}
	d.scenario = scenario.Scenario{APIVersion: scenario.APIVersion, From: s.Base.From, Path: slices.Clone(s.Base.Path)}
	d.scenario.Workloads.Skip = true
	for i := range d.scenario.Path {
		if hop := &d.scenario.Path[i]; hop.OfCluster() {
			// On a real cluster neither a gate nor a risk is to stop the hop first.
			hop.AckAdminGates = true
			hop.AllowNotRecommended = true
		}
	}
	if s.Capture.Version() == nil {
		d.remarks = append(d.remarks, "The capture names no OpenShift release, so this path is only an example.")
	}
	d.followRecipe()
	if d.scenario.Cluster == (scenario.Cluster{}) && d.topology() != "" && d.extra("the cluster's topology") {
		d.takeTopology()
	}
	return d
}

// needs offers a part of the cause's chain, and reports whether the draft has it.
func (d *draft) needs(name string) bool { return d.offer(part{name: name}) }

// extra offers a part that is outside the chain, and reports whether the draft has it.
func (d *draft) extra(name string) bool { return d.extras && d.offer(part{name: name, extra: true}) }

func (d *draft) offer(p part) bool {
	if !d.dropped[p.name] && !slices.Contains(d.parts, p) {
		d.parts = append(d.parts, p)
	}
	return !d.dropped[p.name]
}

func (d *draft) rootName() string {
	if d.root.Name == "" {
		return "a " + d.root.Kind
	}
	return d.root.String()
}

func (d *draft) contents() string {
	return namesOf(append([]part{{name: d.rootName()}}, d.parts...))
}

func (d *draft) from() release.Minor {
	version, _ := release.Parse(d.scenario.From) // the base has been validated
	return version.Minor()
}

// topology gives the captured cluster's, or "" for the default.
func (d *draft) topology() scenario.Topology {
	switch {
	case d.Capture.Hosted():
		return scenario.Hosted
	case d.Base.Cluster.Topology == scenario.Standard:
		return ""
	}
	return d.Base.Cluster.Topology
}

func (d *draft) takeTopology() { d.scenario.Cluster.Topology = d.topology() }

// leftToPlatform reports whether the draft counts on a namespace and its workloads being there.
func (d *draft) leftToPlatform(namespace string) bool {
	return d.inPlace && platform.OwnsNamespace(namespace)
}

// namespace gives the one for the objects of a captured namespace: the platform's own in place, and otherwise one that the draft makes.
func (d *draft) namespace(captured string) string {
	if d.leftToPlatform(captured) {
		d.usesPlatform = true
		return captured
	}
	return d.ownNamespace(captured)
}

// ownNamespace is never the platform's, whose workloads a placeholder would overwrite.
func (d *draft) ownNamespace(captured string) string {
	name := d.names.namespace(captured)
	if d.namespaces[name] == nil {
		d.namespaces[name] = &corev1.Namespace{TypeMeta: typeOf(corev1.SchemeGroupVersion, "Namespace")}
		d.namespaces[name].Name = name
		// Every cluster has the default one, so there each object is guarded.
		if name != metav1.NamespaceDefault {
			d.assertAbsent(d.namespaces[name])
		}
		if platform.OwnsNamespace(captured) && !d.Anonymize {
			d.remarks = append(d.remarks, fmt.Sprintf(
				"Namespace %s is used in place of %s, which belongs to the platform.", name, captured))
		}
	}
	return name
}

// meta names the object that is made for a captured one.
func (d *draft) meta(captured snapshot.Ref) metav1.ObjectMeta {
	meta := metav1.ObjectMeta{Name: d.names.of(captured.Kind, captured.Name)}
	if captured.Namespace != "" {
		meta.Namespace = d.namespace(captured.Namespace)
	}
	return meta
}

// renamed gives meta's names without making the namespace.
func (d *draft) renamed(captured snapshot.Ref) snapshot.Ref {
	captured.Name = d.names.of(captured.Kind, captured.Name)
	if captured.Namespace != "" && !d.leftToPlatform(captured.Namespace) {
		captured.Namespace = d.names.namespace(captured.Namespace)
	}
	return captured
}

func typeOf(version schema.GroupVersion, kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: version.String(), Kind: kind}
}

func objectsOf(object snapshot.Object) scenario.Objects {
	version, kind := object.GetObjectKind().GroupVersionKind().ToAPIVersionAndKind()
	return scenario.Objects{APIVersion: version, Kind: kind, Namespace: object.GetNamespace(), Name: object.GetName()}
}

func (d *draft) encode(value any) json.RawMessage {
	data, err := json.Marshal(value)
	d.err = cmp.Or(d.err, err)
	return data
}

func (d *draft) add(when stage, comment string, action scenario.Step) {
	d.steps = append(d.steps, step{Step: action, stage: when, comment: comment})
}

// assertAbsent adds a first step that stops the test on a cluster which has the object already.
func (d *draft) assertAbsent(object snapshot.Object) {
	comment := ""
	if !slices.ContainsFunc(d.steps, func(s step) bool { return s.stage == guarding }) {
		comment = "Stop here on a cluster that has the original, which the steps below would overwrite."
	}
	d.add(guarding, comment, scenario.Step{Assert: &scenario.Assert{Objects: objectsOf(object), Absent: true}})
}

// apply makes an object, once.
func (d *draft) apply(when stage, comment string, object snapshot.Object) {
	if ref := snapshot.RefTo(object); !d.made[ref] {
		d.made[ref] = true
		if ref.Namespace == metav1.NamespaceDefault {
			d.assertAbsent(object)
		}
		d.add(when, comment, scenario.Step{Apply: &scenario.Apply{Manifests: []json.RawMessage{d.encode(object)}}})
	}
}

// patch takes the merge patch as a format, whose arguments become JSON.
func (d *draft) patch(when stage, comment string, patch scenario.Patch, format string, values ...any) {
	var encoded []any
	for _, value := range values {
		encoded = append(encoded, d.encode(value))
	}
	patch.Merge = fmt.Appendf(nil, format, encoded...)
	d.add(when, comment, scenario.Step{Patch: &patch})
}

func (d *draft) wait(when stage, objects scenario.Objects, expression string) {
	d.add(when, "", scenario.Step{Wait: &scenario.Wait{Assert: scenario.Assert{Objects: objects, Expression: expression}}})
}

// includeNamespace has the run wait for a namespace's workloads.
func (d *draft) includeNamespace(namespace string) {
	if !slices.Contains(d.scenario.Namespaces.Include, namespace) {
		d.scenario.Namespaces.Include = append(d.scenario.Namespaces.Include, namespace)
	}
}

func (d *draft) text() (string, error) {
	steps := slices.Clone(d.steps)
	// The namespaces come last to the list, since recipes add labels to them, and first in their stage.
	for _, namespace := range sortedValues(d.namespaces) {
		if namespace.Name == metav1.NamespaceDefault && len(namespace.Labels) == 0 {
			continue
		}
		steps = slices.Insert(steps, 0, step{stage: preparing, Step: scenario.Step{
			Apply: &scenario.Apply{Manifests: []json.RawMessage{d.encode(namespace)}},
		}})
	}
	slices.SortStableFunc(steps, func(a, b step) int { return cmp.Compare(a.stage, b.stage) })
	test := scenario.Test{Name: fmt.Sprintf("%s: %s", d.cause.Rule, d.rootName())}
	comments := flowyaml.Comments{}
	for _, s := range steps {
		phase, key := &test.Setup, "setup"
		switch s.stage {
		case during:
			phase, key = &test.During, "during"
		case teardown:
			phase, key = &test.Teardown, "teardown"
		}
		if s.comment != "" {
			comments[fmt.Sprintf("tests[0].%s[%d]", key, len(*phase))] = []string{s.comment}
		}
		*phase = append(*phase, s.Step)
	}
	written := d.scenario
	if len(steps) > 0 {
		written.Tests = []scenario.Test{test}
	}
	text, err := flowyaml.Marshal(written, comments)
	return text, cmp.Or(d.err, err)
}
