package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/apicall"
	"github.com/hopcheck/hopcheck/suites/internal/change"
)

// ownNamespace stands for the test's, which has no name until the run makes it.
const ownNamespace = "(the test's namespace)"

// Planner lists what a test's steps would do, for a dry run. It only reads the cluster.
type Planner struct {
	Client apicall.Client
	Test   string
	// Problems are the kinds that the cluster does not serve.
	Problems []string

	coming []schema.GroupVersionKind
}

// Plan gives the changes of one phase, and its reads for the permissions that they need.
func (p *Planner) Plan(ctx context.Context, phase Phase, given []scenario.Step) (changes []change.Change) {
	for _, s := range numbered(phase, given) {
		p.coming = append(p.coming, s.kindsAwaited()...)
		for _, object := range s.manifests() {
			named := scenario.Objects{
				APIVersion: object.GetAPIVersion(),
				Kind:       object.GetKind(),
				Namespace:  object.GetNamespace(),
				Name:       object.GetName(),
			}
			changes = append(changes, p.changeOf(ctx, "apply", named, "create", "patch", "delete"))
		}
		switch {
		case s.Patch != nil:
			changes = append(changes, p.changeOf(ctx, "patch", s.Patch.Objects, "get", "patch"))
		case s.Delete != nil:
			changes = append(changes, p.changeOf(ctx, "delete", s.Delete.Objects, "delete"))
		case s.Always != nil:
			changes = append(changes, readOnly(p.changeOf(ctx, "watch", s.Always.Objects, "list", "watch")))
		case s.assertion() != nil:
			changes = append(changes, readOnly(p.changeOf(ctx, "read", s.assertion().Objects)))
		case s.Exec != nil:
			planned := p.changeOf(ctx, fmt.Sprintf("run %s in", commandLine(s.Exec.Program)), s.Exec.Pods(), "create")
			planned.Needs[len(planned.Needs)-1].Subresource = "exec"
			changes = append(changes, planned)
		case s.Run != nil:
			changes = append(changes,
				change.Change{Description: fmt.Sprintf("run %s on this machine, for %s", commandLine(s.Run.Program), Label(p.Test))})
		}
	}
	return changes
}

func readOnly(read change.Change) change.Change {
	read.ReadOnly = true
	return read
}

// changeOf needs the verbs, after the one by which the objects are read.
func (p *Planner) changeOf(ctx context.Context, action string, objects scenario.Objects, verbs ...string) change.Change {
	kind := kindOf(objects)
	resource, _ := meta.UnsafeGuessKindToResource(kind)
	shown := selection{Objects: objects}
	mapping, err := p.Client.Mapping(ctx, 0, kind)
	_, notServed := errors.AsType[*apicall.NotServed](err)
	switch problem := fmt.Sprintf("%s: %v", Label(p.Test), err); {
	case notServed && !slices.Contains(p.coming, kind) && !slices.Contains(p.Problems, problem):
		p.Problems = append(p.Problems, problem)
	case err != nil:
	case mapping.Scope.Name() == meta.RESTScopeNameRoot:
		resource, objects.Namespace, shown.Namespace = mapping.Resource, "", ""
	case !objects.AllNamespaces:
		resource, shown.Namespace = mapping.Resource, cmp.Or(objects.Namespace, ownNamespace)
	}
	read := "get"
	if objects.Selector != nil {
		read = "list"
	}
	planned := change.Change{Description: fmt.Sprintf("%s %s, for %s", action, shown.ref(), Label(p.Test))}
	for _, verb := range append([]string{read}, verbs...) {
		need := change.Permission{Verb: verb, Resource: resource.GroupResource(), Namespace: objects.Namespace}
		if verb != "create" {
			need.Name = objects.Name
		}
		planned.Needs = append(planned.Needs, need)
	}
	return planned
}
