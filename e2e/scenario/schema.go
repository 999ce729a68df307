package scenario

import (
	"encoding/json"
	"fmt"
	"reflect"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/hopcheck/hopcheck/fixtures"
)

// Schema gives the JSON Schema of the scenario file, for editors. Load checks more.
func Schema() ([]byte, error) {
	schema, err := jsonschema.For[Scenario](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[time.Duration]():   {Type: "string", Pattern: `^([0-9.]+(ms|s|m|h))+$`},
		reflect.TypeFor[json.RawMessage](): {Type: "object", Required: []string{"apiVersion", "kind", "metadata"}},
	}})
	if err != nil {
		return nil, fmt.Errorf("derive the schema: %w", err)
	}
	schema.Schema, schema.Title = "https://json-schema.org/draft/2020-12/schema", "hopcheck scenario"
	root, cluster := schema.Properties, schema.Properties["cluster"].Properties
	root["apiVersion"].Enum, root["kind"].Enum = enum(APIVersion), enum(kindName)
	root["name"].Pattern = namePattern.String()
	root["faults"].Items.Enum = enum(fixtures.Names("faults")...)
	cluster["topology"].Enum, cluster["platform"].Enum = enum(topologies()...), enum(platforms()...)
	cluster["nodeUpgrade"].Enum = enum(nodeUpgrades()...)
	operator := root["operators"].Items
	operator.Properties["approval"].Enum = enum(approvals()...)
	root["operators"].Items = &jsonschema.Schema{AnyOf: []*jsonschema.Schema{{Type: "string"}, operator}}
	cluster["workers"].Minimum, cluster["workers"].Maximum = new(0.0), new(float64(maxWorkers))

	// An editor reads an unquoted 4.20 as a number.
	hop := root["path"].Items
	for _, version := range []*jsonschema.Schema{root["from"], hop.Properties["to"], operator.Properties["startingVersion"]} {
		version.Type, version.Types = "", []string{"string", "number"}
	}
	root["path"].Items = &jsonschema.Schema{AnyOf: []*jsonschema.Schema{{Types: []string{"string", "number"}}, hop}}
	root["path"].MinItems = new(1)

	data, err := json.MarshalIndent(schema, "", "  ")
	return append(data, '\n'), err
}

func enum(values ...string) []any {
	choices := make([]any, len(values))
	for i, value := range values {
		choices[i] = value
	}
	return choices
}
