package manager

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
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

// Definition is a custom resource without the real one's schema, whose CEL rules older API servers refuse.
type Definition struct {
	Kind, Version string
	// Resource is "<plural>.<group>". It may be left out for a kind that snapshots hold.
	Resource, ShortName string
	Namespaced          bool
	// NoStatus leaves out the status subresource. Scale, if set, adds that for `oc scale`.
	NoStatus bool
	Scale    *apiextensionsv1.CustomResourceSubresourceScale
	// Spec, if set, is the Go type whose fields the spec is held to.
	Spec    reflect.Type
	Columns []Column
}

func (d Definition) name() string { return cmp.Or(d.Resource, snapshot.Resource(d.Kind)) }

// Object gives the CRD.
func (d Definition) Object() *apiextensionsv1.CustomResourceDefinition {
	plural, group, _ := strings.Cut(d.name(), ".")
	scope := apiextensionsv1.ClusterScoped
	if d.Namespaced {
		scope = apiextensionsv1.NamespaceScoped
	}
	subresources := &apiextensionsv1.CustomResourceSubresources{Scale: d.Scale}
	if !d.NoStatus {
		subresources.Status = &apiextensionsv1.CustomResourceSubresourceStatus{}
	}
	fields := &props{Type: "object", XPreserveUnknownFields: new(true)}
	if d.Spec != nil {
		fields = &props{Type: "object", Properties: map[string]props{"spec": schemaOf(d.Spec), "status": *fields}}
	}
	return &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: d.name()},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: group, Scope: scope,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: d.Kind, Plural: plural, ShortNames: strings.Fields(d.ShortName)},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: d.Version, Served: true, Storage: true, AdditionalPrinterColumns: d.Columns, Subresources: subresources,
				Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: fields},
			}},
		},
	}
}

// APIVersion gives the group and version under which the resource is served.
func (d Definition) APIVersion() string {
	_, group, _ := strings.Cut(d.name(), ".")
	return group + "/" + d.Version
}

// Define returns once the resources are served. It keeps any definition that is there already, such as a real one.
func (s *Manager) Define(ctx context.Context, definitions ...Definition) error {
	missing := slices.DeleteFunc(slices.Clone(definitions), s.serves)
	var objects []client.Object
	for _, definition := range missing {
		objects = append(objects, definition.Object())
	}
	if err := s.Populate(ctx, nil, objects); err != nil {
		return fmt.Errorf("define the custom resources: %w", err)
	}
	for _, definition := range missing {
		err := wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
			return s.serves(definition), nil
		})
		if err != nil {
			return fmt.Errorf("wait for %s to be served: %w", definition.Kind, err)
		}
	}
	return nil
}

func (s *Manager) serves(definition Definition) bool {
	kind := schema.FromAPIVersionAndKind(definition.APIVersion(), definition.Kind).GroupKind()
	_, err := s.Client.RESTMapper().RESTMapping(kind, definition.Version)
	return err == nil
}
