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
	operator.Properties["config"].Required = nil // unlike the other raw values, it is no manifest
	root["operators"].Items = &jsonschema.Schema{AnyOf: []*jsonschema.Schema{{Type: "string"}, operator}}
	cluster["workers"].Minimum, cluster["workers"].Maximum = new(0.0), new(float64(maxWorkers))

	// An editor reads an unquoted 4.20 as a number.
	matrix := root["matrix"].Properties
	matrix["topologies"].Items.Enum, matrix["platforms"].Items.Enum = cluster["topology"].Enum, cluster["platform"].Enum
	versions := []*jsonschema.Schema{operator.Properties["startingVersion"]}
	for _, holder := range []map[string]*jsonschema.Schema{root, matrix["paths"].Items.Properties} {
		hop := holder["path"].Items
		versions = append(versions, holder["from"], hop.Properties["to"], hop.Properties["midway"].Properties["retarget"])
		holder["path"].Items, holder["path"].MinItems = &jsonschema.Schema{AnyOf: []*jsonschema.Schema{{Types: []string{"string", "number"}}, hop}}, new(1)
	}
	for _, version := range versions {
		version.Type, version.Types = "", []string{"string", "number"}
	}
	schema.AnyOf = []*jsonschema.Schema{{Required: []string{"path"}}, {Required: []string{"matrix"}}}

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
