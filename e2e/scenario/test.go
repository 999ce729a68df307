package scenario

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hopcheck/hopcheck/internal/junitname"
)

// Test is a test that is written in the scenario. It has the five phases of a test in Go.
type Test struct {
	Name     string       `json:"name" jsonschema:"The JUnit name."`
	Labels   []string     `json:"labels,omitempty" jsonschema:"For --label-filter."`
	Hops     []int        `json:"hops,omitempty" single:"true" jsonschema:"The hops that it takes part in, counted from 1. Default: all."`
	Requires Requirements `json:"requires,omitzero" jsonschema:"On a cluster that lacks any of this, the test is skipped."`
	Setup    []Step       `json:"setup,omitempty" jsonschema:"Steps to take once, before the first hop."`
	Before   []Step       `json:"before,omitempty" jsonschema:"Steps to take before each hop is requested."`
	During   []Step       `json:"during,omitempty" jsonschema:"Steps to take beside each hop."`
	After    []Step       `json:"after,omitempty" jsonschema:"Steps to take after each hop that has converged."`
	Teardown []Step       `json:"teardown,omitempty" jsonschema:"Steps to take when the run ends."`
}

// The phases, by their keys.
const (
	setupPhase    = "setup"
	beforePhase   = "before"
	duringPhase   = "during"
	afterPhase    = "after"
	teardownPhase = "teardown"
)

// Steps gives those of all phases, in order.
func (t Test) Steps() []Step { return slices.Concat(t.Setup, t.Before, t.During, t.After, t.Teardown) }

// findFilesIn makes the tests' files and programs relative to the scenario's folder.
func (s *Scenario) findFilesIn(dir string) {
	for _, test := range s.Tests {
		for _, step := range test.Steps() {
			step.findFilesIn(dir)
		}
	}
}

func (s *Scenario) checkTests(reject rejecter) {
	for i, test := range s.Tests {
		at := fmt.Sprintf("tests[%d]", i)
		switch {
		case test.Name == "":
			reject(at+".name", "missing; give the test a name for JUnit, such as the bug's")
		case slices.ContainsFunc(s.Tests[:i], func(earlier Test) bool { return earlier.Name == test.Name }):
			reject(at+".name", fmt.Sprintf("two tests are named %q; rename one", test.Name))
		case junitname.IsReserved(test.Name):
			reject(at+".name", "this is named like one of hopcheck's own checks; rename it")
		}
		test.check(at, s.Path, reject)
	}
}

func (t Test) check(at string, path []Hop, reject rejecter) {
	if len(t.Steps()) == 0 {
		reject(at, "the test has no step, and so could not fail; give it one, such as an assert under \"after\"")
	}
	for i, label := range t.Labels {
		if label == "" || strings.ContainsAny(label, "&|!,()/") || strings.HasPrefix(label, ":") || strings.HasSuffix(label, ":") {
			reject(fmt.Sprintf("%s.labels[%d]", at, i), fmt.Sprintf("%q is not a label; write a word without any of &|!,()/", label))
		}
	}
	for i, hop := range t.Hops {
		if hop < 1 || hop > len(path) {
			reject(fmt.Sprintf("%s.hops[%d]", at, i), fmt.Sprintf("the path has no hop %d; use 1 to %d", hop, len(path)))
		}
	}
	t.Requires.check(at+".requires", reject)
	for _, phase := range []struct {
		key   string
		steps []Step
	}{{setupPhase, t.Setup}, {beforePhase, t.Before}, {duringPhase, t.During}, {afterPhase, t.After}, {teardownPhase, t.Teardown}} {
		for i, step := range phase.steps {
			step.check(fmt.Sprintf("%s.%s[%d]", at, phase.key, i), phase.key, reject)
		}
	}
	t.checkPointsCome(at, path, reject)
}

// checkPointsCome refuses a wait for cluster operators in a hop that moves none of them.
func (t Test) checkPointsCome(at string, path []Hop, reject rejecter) {
	step := slices.IndexFunc(t.During, func(step Step) bool { return step.When != nil && step.When.Operators != nil })
	for i, hop := range path {
		if step >= 0 && !hop.OfCluster() && (len(t.Hops) == 0 || slices.Contains(t.Hops, i+1)) {
			reject(fmt.Sprintf("%s.during[%d].when", at, step),
				fmt.Sprintf("hop %d (%s) updates no cluster operator; list the other hops under the test's \"hops\"", i+1, hop))
			return
		}
	}
}
