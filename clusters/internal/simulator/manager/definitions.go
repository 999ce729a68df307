package manager

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

// Column is one column of `oc get`.
type Column = apiextensionsv1.CustomResourceColumnDefinition

// Text gives a column of text.
func Text(name, path string) Column { return Column{Name: name, Type: "string", JSONPath: path} }

// ConditionField gives the path of one field of a condition.
func ConditionField(name, field string) string {
	return fmt.Sprintf(`.status.conditions[?(@.type==%q)].%s`, name, field)
}

// ConditionColumn gives a column with a condition's status.
func ConditionColumn(name string) Column { return Text(name, ConditionField(name, "status")) }

// Definition is a custom resource without a schema. The real ones use CEL rules that older API servers refuse.
type Definition struct {
	Kind, Version string
	// Resource is "<plural>.<group>". It may be left out for a kind that snapshots hold.
	Resource, ShortName string
	Namespaced          bool
	Columns             []Column
}

func (d Definition) object() *apiextensionsv1.CustomResourceDefinition {
	name := cmp.Or(d.Resource, snapshot.Resource(d.Kind))
	plural, group, _ := strings.Cut(name, ".")
	scope := apiextensionsv1.ClusterScoped
	if d.Namespaced {
		scope = apiextensionsv1.NamespaceScoped
	}
	return &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: group, Scope: scope,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: d.Kind, Plural: plural, ShortNames: strings.Fields(d.ShortName)},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: d.Version, Served: true, Storage: true, AdditionalPrinterColumns: d.Columns,
				Subresources: &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}},
				Schema: &apiextensionsv1.CustomResourceValidation{
					OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)},
				},
			}},
		},
	}
}

// APIVersion gives the group and version under which the resource is served.
func (d Definition) APIVersion() string { return d.object().Spec.Group + "/" + d.Version }

// Define returns once the resources are served. It keeps any definition that is there already, such as a real one.
func (s *Manager) Define(ctx context.Context, definitions ...Definition) error {
	pending := slices.Clone(definitions)
	for _, definition := range pending {
		if err := client.IgnoreAlreadyExists(s.Client.Create(ctx, definition.object())); err != nil {
			return fmt.Errorf("define %s: %w", definition.Kind, err)
		}
	}
	err := wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
		pending = slices.DeleteFunc(pending, func(definition Definition) bool {
			_, err := s.Client.RESTMapper().RESTMapping(schema.FromAPIVersionAndKind(definition.APIVersion(), definition.Kind).GroupKind(), definition.Version)
			return err == nil
		})
		return len(pending) == 0, nil
	})
	if err != nil {
		return fmt.Errorf("wait for %s to be served: %w", pending[0].Kind, err)
	}
	return nil
}
