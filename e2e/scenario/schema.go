package scenario

import (
	"encoding/json"
	"fmt"
	"reflect"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/hopcheck/hopcheck/fixtures"
	"github.com/hopcheck/hopcheck/internal/filekind"
)

// Schema gives the JSON Schema of the scenario file, for editors. Load checks more.
func Schema() ([]byte, error) {
	schema, err := jsonschema.For[Scenario](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[time.Duration]():   {Type: "string", Pattern: `^([0-9.]+(ms|s|m|h))+$`},
		reflect.TypeFor[Selector]():        {Types: []string{"string", "object"}},
		reflect.TypeFor[json.RawMessage](): {Type: "object", Required: []string{"apiVersion", "kind", "metadata"}},
	}})
	if err != nil {
		return nil, fmt.Errorf("derive the schema: %w", err)
	}
	schema.Schema = "https://json-schema.org/draft/2020-12/schema"
	schema.Title = "hopcheck scenario"
	root, cluster := schema.Properties, schema.Properties["cluster"].Properties
	root["apiVersion"].Enum, root["kind"].Enum = enum(APIVersion), enum(filekind.Scenario)
	root["name"].Pattern = namePattern.String()
	root["faults"].Items.AnyOf = []*jsonschema.Schema{{Enum: enum(fixtures.Names("faults")...)}, {Pattern: `[./]`}}
	cluster["topology"].Enum = enum(topologies()...)
	cluster["platform"].Enum = enum(platforms()...)
	cluster["nodeUpgrade"].Enum = enum(nodeUpgrades()...)
	operator := root["operators"].Items
	operator.Properties["approval"].Enum = enum(approvals()...)
	operator.Properties["config"].Required = nil // unlike the other raw values, it is no manifest
	root["operators"].Items = &jsonschema.Schema{AnyOf: []*jsonschema.Schema{{Type: "string"}, operator}}
	cluster["workers"].Minimum = new(0.0)
	cluster["workers"].Maximum = new(float64(maxWorkers))

	// An editor reads an unquoted 4.20 as a number.
	matrix := root["matrix"].Properties
	matrix["topologies"].Items.Enum = cluster["topology"].Enum
	matrix["platforms"].Items.Enum = cluster["platform"].Enum
	versions := []*jsonschema.Schema{operator.Properties["startingVersion"]}
	for _, holder := range []map[string]*jsonschema.Schema{root, matrix["paths"].Items.Properties} {
		hop := holder["path"].Items
		versions = append(versions, holder["from"], hop.Properties["to"], hop.Properties["midway"].Properties["retarget"])
		holder["path"].Items = &jsonschema.Schema{
			AnyOf: []*jsonschema.Schema{{Types: []string{"string", "number"}}, hop},
		}
		holder["path"].MinItems = new(1)
	}
	for _, version := range versions {
		version.Type, version.Types = "", []string{"string", "number"}
	}
	refineRequirements(root["requires"])
	step := root["tests"].Items.Properties[setupPhase].Items
	refineStep(step)
	schema.Defs = map[string]*jsonschema.Schema{"step": step}
	refineTest(root["tests"].Items)
	schema.AnyOf = []*jsonschema.Schema{{Required: []string{"path"}}, {Required: []string{"matrix"}}}

	data, err := json.MarshalIndent(schema, "", "  ")
	return append(data, '\n'), err
}

func refineRequirements(requires *jsonschema.Schema) {
	keys := requires.Properties
	keys["platform"].Items.Enum = enum(append(platforms(), otherPlatforms()...)...)
	keys["topology"].Items.Enum = enum(topologies()...)
	keys["bornBefore"].Type, keys["bornBefore"].Types = "", []string{"string", "number"}
	for _, key := range []string{"platform", "topology", "operators"} {
		keys[key] = either(keys[key].Items.CloneSchemas(), keys[key])
	}
}

func refineTest(test *jsonschema.Schema) {
	refineRequirements(test.Properties["requires"])
	test.Properties["hops"] = either(test.Properties["hops"].Items.CloneSchemas(), test.Properties["hops"])
	for _, phase := range []string{setupPhase, beforePhase, duringPhase, afterPhase, teardownPhase} {
		test.Properties[phase].Items = &jsonschema.Schema{Ref: "#/$defs/step"}
	}
}

func refineStep(step *jsonschema.Schema) {
	step.MinProperties, step.MaxProperties = new(1), new(1)
	actions := step.Properties
	patch := actions["patch"].Properties
	patch["merge"].Required, patch["strategic"].Required = nil, nil
	patch["json"].Required, patch["json"].Type = nil, "array"
	actions["when"].Properties["node"].Enum = enum(nodeStates()...)
	for _, key := range []string{"exec", "run"} {
		// An editor reads an unquoted argument as whatever it looks like.
		actions[key].Properties["command"].Items = &jsonschema.Schema{Types: []string{"string", "number", "boolean"}}
	}
	actions["apply"] = either(&jsonschema.Schema{Type: "string"}, actions["apply"])
	actions["run"] = either(actions["run"].Properties["command"].CloneSchemas(), actions["run"])
}

// either is for a key that has a short form.
func either(short, long *jsonschema.Schema) *jsonschema.Schema {
	return &jsonschema.Schema{Description: long.Description, AnyOf: []*jsonschema.Schema{short, long}}
}

func enum(values ...string) []any {
	choices := make([]any, len(values))
	for i, value := range values {
		choices[i] = value
	}
	return choices
}
