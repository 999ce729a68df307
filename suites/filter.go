package suites

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/types"

	"github.com/hopcheck/hopcheck/internal/usage"
)

// Filter chooses among the specs as Ginkgo's flags of the same names do. The zero value runs all.
type Filter struct {
	Focus       string
	LabelFilter string
}

func (f Filter) check() error {
	var problems []error
	if _, err := regexp.Compile(f.Focus); err != nil {
		problems = append(problems, usage.Errorf("the focus is not a regular expression: %w", err))
	}
	if _, err := types.ParseLabelFilter(f.LabelFilter); err != nil {
		problems = append(problems, usage.Errorf("%q is not a label filter; write it like \"hop-1 && nodes\"", f.LabelFilter))
	}
	return errors.Join(problems...)
}

func filtered() bool {
	config, _ := ginkgo.GinkgoConfiguration()
	patterns := slices.Concat(config.FocusStrings, config.SkipStrings, config.FocusFiles, config.SkipFiles)
	return config.LabelFilter != "" || len(patterns) > 0
}

// selected reports whether Ginkgo's filters leave in a test's spec for a hop. A test's phases run long
// before its spec does, and one that was filtered out must not touch the cluster.
//
// If this and Ginkgo ever disagree, the test counts as not run, and the result is partial.
func (s *specs) selected(test *listedTest, hop int) bool {
	config, _ := ginkgo.GinkgoConfiguration()
	current, name := ginkgo.CurrentSpecReport(), s.run.scenario.Name
	// These are the containers that the caller of Describe has put around the scenario's.
	outer := max(slices.Index(current.ContainerHierarchyTexts, name), 0)

	labels := slices.Concat(current.ContainerHierarchyLabels[:outer]...)
	labels = slices.Concat(labels, test.Labels, []string{name, stepLabel(hop)})
	matchesLabels, err := types.ParseLabelFilter(config.LabelFilter)
	if err != nil || !matchesLabels(labels) {
		return false
	}

	texts := slices.Concat(current.ContainerHierarchyTexts[:outer], []string{name, s.stepText(hop), test.Name})
	text := " " + strings.Join(slices.DeleteFunc(texts, func(part string) bool { return part == "" }), " ")
	matches := func(pattern string) bool {
		matched, _ := regexp.MatchString(pattern, text) // Ginkgo has compiled it
		return matched
	}
	focused := len(config.FocusStrings) == 0 || slices.ContainsFunc(config.FocusStrings, matches)
	return focused && !slices.ContainsFunc(config.SkipStrings, matches)
}
