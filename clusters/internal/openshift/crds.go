package openshift

import (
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

type column = apiextensionsv1.CustomResourceColumnDefinition

func text(name, path string) column { return column{Name: name, Type: "string", JSONPath: path} }

func conditionField(name, field string) string {
	return fmt.Sprintf(`.status.conditions[?(@.type==%q)].%s`, name, field)
}

func conditionColumn(name string) column { return text(name, conditionField(name, "status")) }

func since(condition string) column {
	return column{Name: "Since", Type: "date", JSONPath: conditionField(condition, "lastTransitionTime")}
}

func count(name string) column {
	return column{Name: name, Type: "number", JSONPath: ".status." + strings.ToLower(name[:1]) + name[1:]}
}

// definitions have no schema: the real ones use CEL rules that older API servers refuse.
func definitions() []*apiextensionsv1.CustomResourceDefinition {
	age := column{Name: "Age", Type: "date", JSONPath: ".metadata.creationTimestamp"}
	return []*apiextensionsv1.CustomResourceDefinition{
		define("ClusterVersion", "v1", nil, text("Version", `.status.history[?(@.state=="Completed")].version`),
			conditionColumn("Available"), conditionColumn("Progressing"), since("Progressing"), text("Status", conditionField("Progressing", "message"))),
		define("ClusterOperator", "v1", []string{"co"}, text("Version", `.status.versions[?(@.name=="operator")].version`),
			conditionColumn("Available"), conditionColumn("Progressing"), conditionColumn("Degraded"), since("Available"),
			text("Message", conditionField("Degraded", "message"))),
		define("Infrastructure", "v1", nil),
		define("Proxy", "v1", nil),
		define("ImageContentSourcePolicy", "v1alpha1", nil),
		define("MachineConfigPool", "v1", []string{"mcp"}, text("Config", ".status.configuration.name"),
			conditionColumn("Updated"), conditionColumn("Updating"), conditionColumn("Degraded"),
			count("MachineCount"), count("ReadyMachineCount"), count("UpdatedMachineCount"), count("DegradedMachineCount"), age),
		define("MachineConfig", "v1", []string{"mc"},
			text("GeneratedByController", `.metadata.annotations.machineconfiguration\.openshift\.io/generated-by-controller-version`),
			text("IgnitionVersion", ".spec.config.ignition.version"), age),
	}
}

func define(kind, version string, shortNames []string, columns ...column) *apiextensionsv1.CustomResourceDefinition {
	name := snapshot.Resource(kind)
	plural, group, _ := strings.Cut(name, ".")
	return &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: group, Scope: apiextensionsv1.ClusterScoped,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: kind, Plural: plural, ShortNames: shortNames},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: version, Served: true, Storage: true, AdditionalPrinterColumns: columns,
				Subresources: &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}},
				Schema: &apiextensionsv1.CustomResourceValidation{
					OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)},
				},
			}},
		},
	}
}

// installDefinitions keeps any definition that is there already, such as a real one.
func (s *StandIn) installDefinitions(ctx context.Context) error {
	pending := definitions()
	for _, definition := range pending {
		if err := client.IgnoreAlreadyExists(s.client.Create(ctx, definition.DeepCopy())); err != nil {
			return fmt.Errorf("create %s: %w", definition.Name, err)
		}
	}
	err := wait.PollUntilContextTimeout(ctx, minPause, time.Minute, true, func(context.Context) (bool, error) {
		pending = slices.DeleteFunc(pending, func(definition *apiextensionsv1.CustomResourceDefinition) bool {
			spec := definition.Spec
			_, err := s.client.RESTMapper().RESTMapping(schema.GroupKind{Group: spec.Group, Kind: spec.Names.Kind}, spec.Versions[0].Name)
			return err == nil
		})
		return len(pending) == 0, nil
	})
	if err != nil {
		return fmt.Errorf("wait for %s to be served: %w", pending[0].Name, err)
	}
	return nil
}
