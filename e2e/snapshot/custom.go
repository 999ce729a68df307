package snapshot

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hopcheck/hopcheck/e2e/internal/kindname"
	"github.com/hopcheck/hopcheck/e2e/rules"
	"github.com/hopcheck/hopcheck/internal/expression"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// Custom gives the objects of every kind of which hopcheck has no type, such as operators' own.
// Of those that no rule or scenario names it holds only the metadata and the status.
func (s *Snapshot) Custom() (objects []*unstructured.Unstructured) {
	for _, name := range slices.Sorted(maps.Keys(s.tables)) {
		if ofKind := s.tables[name].objects; len(ofKind) > 0 && isUntyped(ofKind[0]) {
			objects = append(objects, s.Untyped(name)...)
		}
	}
	return objects
}

func isUntyped(object Object) bool {
	_, untyped := object.(*unstructured.Unstructured)
	return untyped
}

// customKind gives the kind for objects that are worth holding though hopcheck has no type for them, or nil.
// References have no API group, so a kind that shares its name with one of hopcheck's own cannot be held.
func customKind(stated schema.GroupVersionKind, set *rules.Set) *kind {
	known := kindNamed(stated.Kind)
	named := slices.ContainsFunc(ruleKinds(set), func(kind schema.GroupKind) bool { return kind == stated.GroupKind() })
	if (known != nil && (!known.untyped() || known.group != stated.Group)) || stated.Kind == "Secret" {
		return nil
	}
	if !named && !platform.OfAnOperator(stated.Group) && stated.Kind != platform.ConnectivityCheckKind {
		return nil
	}
	fields := slices.Concat(judgedFields(stated.Kind), ruleFields(stated.GroupKind(), set))
	k := untypedKind(stated.Kind, stated.Group, stated.Version)
	k.keep = func(object *unstructured.Unstructured) bool {
		expression.Prune(object.Object, fields)
		return named || object.Object["status"] != nil
	}
	return k
}

// judgedFields leave out the spec and the annotations, which can hold anything.
func judgedFields(kind string) []expression.Path {
	fields := []expression.Path{{"apiVersion"}, {"kind"}}
	for _, name := range []string{
		"name", "namespace", "uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp", "labels", "ownerReferences",
	} {
		fields = append(fields, expression.Path{"metadata", name})
	}
	if kind == platform.ConnectivityCheckKind {
		return append(fields, expression.Path{"status", "conditions"}) // the rest is a log of every attempt
	}
	return append(fields, expression.Path{"status"})
}

// ruleKinds gives the kinds that the rules, which may be nil, are about, each with its API group.
func ruleKinds(set *rules.Set) []schema.GroupKind {
	kinds := set.Kinds()
	for i, kind := range kinds {
		if kind.Group == "" {
			kinds[i].Group, _ = kindname.GroupOf(kind.Kind)
		}
	}
	return kinds
}

func ruleFields(kind schema.GroupKind, set *rules.Set) (fields []expression.Path) {
	if set == nil {
		return nil
	}
	var texts []string
	for _, rule := range set.Rules {
		if rule.GroupKind().Kind == kind.Kind {
			texts = append(texts, rule.Condition)
		}
	}
	for _, operand := range set.Operands {
		if operand.GroupKind() == kind {
			texts = append(texts, operand.Healthy, operand.Failed, operand.Message, operand.Since)
		}
	}
	for _, text := range texts {
		read, _ := expression.Fields(text) // an empty one reads nothing
		fields = append(fields, read...)
	}
	return fields
}

// ruled reports whether one of the rules, which may be nil, is about an object. Such an object is held whole.
func ruled(ref Ref, set *rules.Set) bool {
	return set != nil && slices.ContainsFunc(set.Rules, func(rule rules.Rule) bool {
		return rule.GroupKind().Kind == ref.Kind && rule.Covers(ref.Namespace, ref.Name)
	})
}

// mayHoldCustom reports whether a file in the folder of an API group, which holds none of hopcheck's own kinds, is worth reading.
func mayHoldCustom(folder, resource string, set *rules.Set) bool {
	group := strings.TrimSuffix(folder, "core")
	return platform.OfAnOperator(folder) || kindname.Names(resource, platform.ConnectivityCheckKind) ||
		slices.ContainsFunc(ruleKinds(set), func(kind schema.GroupKind) bool {
			return kind.Group == group && (group != "" || kindname.Names(resource, kind.Kind))
		})
}
