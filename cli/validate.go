package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hopcheck/hopcheck/cli/internal/gate"
	"github.com/hopcheck/hopcheck/clusters"
	"github.com/hopcheck/hopcheck/e2e/render"
	"github.com/hopcheck/hopcheck/e2e/rules"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/fixtures"
	"github.com/hopcheck/hopcheck/internal/filekind"
	"github.com/hopcheck/hopcheck/internal/strictyaml"
	"github.com/hopcheck/hopcheck/internal/usage"
	"github.com/hopcheck/hopcheck/suites"
)

type validation struct {
	File     string   `json:"file"`
	Valid    bool     `json:"valid"`
	Problems []string `json:"problems,omitempty"`
	// Path is the starting version and then the hops, as they were read. Of a matrix it is the first.
	Path []string `json:"path,omitempty"`
}

func validateCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "validate FILE...", Short: "Check scenarios, faults, rules, known issues and gate policies",
		Example: "  hopcheck validate nightly/*.yaml\n  hopcheck validate --schema > scenario.schema.json",
	}
	printSchema := command.Flags().Bool("schema", false, "print the scenario file's JSON Schema instead")
	output := outputFlag(command)
	command.RunE = func(command *cobra.Command, files []string) error {
		out := command.OutOrStdout()
		if *printSchema {
			schema, err := scenario.Schema()
			if err == nil {
				_, err = out.Write(schema)
			}
			return err
		}
		if len(files) == 0 {
			return usage.Errorf("give at least one file to check, such as a scenario")
		}
		var code exitCode
		var results []validation
		for _, file := range files {
			result := validate(file)
			results = append(results, result)
			if !result.Valid {
				code = exitBadInput
				fmt.Fprintln(command.ErrOrStderr(), strings.Join(result.Problems, "\n"))
			} else if output.value == textFormat {
				fmt.Fprintln(out, strings.TrimSuffix(fmt.Sprintf("%s: valid (%s)", file, strings.Join(result.Path, " → ")), " ()"))
			}
		}
		if output.value == jsonFormat {
			if err := render.JSON(out, map[string]any{"schemaVersion": 1, "files": results}); err != nil {
				return err
			}
		}
		return code
	}
	return command
}

func validate(file string) validation {
	result := validation{File: file}
	var err error
	switch kind := kindOf(file); kind {
	case filekind.Fault:
		err = clusters.CheckFaults(file)
	case filekind.Rules:
		_, err = rules.Load(file)
	case filekind.GatePolicy:
		_, err = gate.LoadPolicy(file)
	case filekind.KnownIssues:
		err = suites.CheckKnownIssues(file)
	case "", filekind.Scenario:
		var s *scenario.Scenario
		s, err = scenario.Load(file)
		if err == nil {
			result.Path = pathOf(s.Cells()[0])
			_, badRules := rules.Load(s.Rules)
			err = errors.Join(suites.CheckKnownIssues(s.KnownIssues), badRules, clusters.CheckFaults(s.Faults...))
		}
	default:
		known := []string{filekind.Scenario, filekind.Fault, filekind.Rules, filekind.GatePolicy, filekind.KnownIssues}
		err = fmt.Errorf("%s: kind %q cannot be validated; %s", file, kind, usage.Suggest(kind, known))
	}
	result.Valid = err == nil
	if err != nil {
		result.Path, result.Problems = nil, strings.Split(err.Error(), "\n")
	}
	return result
}

// kindOf gives the kind that a file states. One that states none is a fault if it has a fault's own keys, and no path.
func kindOf(file string) string {
	var keys struct {
		Mechanisms json.RawMessage `json:"mechanisms"`
		Manifests  json.RawMessage `json:"manifests"`
		Path       json.RawMessage `json:"path"`
	}
	data, _ := strictyaml.ReadFile(file, "") // whoever loads the file reports what is wrong with it
	strictyaml.Decode(file, data, &keys)
	kind := strictyaml.KindOf(file)
	hasFaultKeys := keys.Path == nil && (keys.Mechanisms != nil || keys.Manifests != nil)
	if kind == "" && (hasFaultKeys || slices.Contains(fixtures.Names("faults"), file)) {
		return filekind.Fault
	}
	return kind
}
