package steps

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/hopcheck/hopcheck/internal/expression"
	"github.com/hopcheck/hopcheck/internal/mask"
	"github.com/hopcheck/hopcheck/internal/redact"
)

const (
	expressionLimit = 300
	diffLimit       = 40
)

// explain says why an assertion does not hold: what it found, and how that differs from before the hop.
func explain(text string, assertion *expression.Assertion, input expression.Input, problem error) string {
	self, old := valueOf(input.Self), valueOf(input.OldSelf)
	var found, diff []string
	var diffed []expression.Path
	for _, path := range widest(assertion.OldReads) {
		lines := differences(old.at(path), self.at(path))
		// An expression may compare one field with another's old value.
		if len(lines) > 0 && slices.ContainsFunc(assertion.Reads, func(read expression.Path) bool { return isWithin(read, path) }) {
			diff, diffed = append(diff, lines...), append(diffed, path)
		} else {
			found = append(found, old.at(path).describe(expression.OldSelf))
		}
	}
	hidden := slices.ContainsFunc(assertion.OldReads, func(path expression.Path) bool { return old.at(path).isMasked() })
	for _, path := range narrowest(assertion.Reads) {
		hidden = hidden || self.at(path).isMasked()
		if !slices.ContainsFunc(diffed, func(shown expression.Path) bool { return slices.Equal(shown, path) }) {
			found = append(found, self.at(path).describe(expression.Self))
		}
	}
	for _, version := range [][2]string{{expression.Version, input.Version}, {expression.OldVersion, input.OldVersion}} {
		if assertion.Uses(version[0]) {
			found = append(found, fmt.Sprintf("%s is %q", version[0], version[1]))
		}
	}
	// The evaluator's own message can quote a value.
	if !errors.Is(problem, expression.ErrFalse) && !hidden {
		found = append(found, fmt.Sprintf("CEL says %q", problem))
	}
	message := redact.Line(text, expressionLimit) + " does not hold"
	if len(found) > 0 {
		message += ": " + strings.Join(found, "; ")
	}
	if len(diff) > diffLimit {
		diff = append(diff[:diffLimit], fmt.Sprintf("and %d more lines", len(diff)-diffLimit))
	}
	if len(diff) > 0 {
		message += "; before the hop (-) and now (+):\n" + strings.Join(diff, "\n")
	}
	return message
}

func isWithin(path, outer expression.Path) bool {
	return len(path) >= len(outer) && slices.Equal(path[:len(outer)], outer)
}

// widest leaves out the paths that are below another.
func widest(paths []expression.Path) []expression.Path {
	return slices.DeleteFunc(slices.Clone(paths), func(path expression.Path) bool {
		return slices.ContainsFunc(paths, func(other expression.Path) bool { return len(other) < len(path) && isWithin(path, other) })
	})
}

// narrowest leaves out the paths that have another below them, such as that of has(self.status).
func narrowest(paths []expression.Path) []expression.Path {
	return slices.DeleteFunc(slices.Clone(paths), func(path expression.Path) bool {
		return slices.ContainsFunc(paths, func(other expression.Path) bool { return len(other) > len(path) && isWithin(other, path) })
	})
}

// filesOf gives what a step has read, as it may be stored.
func filesOf(objects, old []*unstructured.Unstructured) map[string][]byte {
	files := map[string][]byte{}
	for name, list := range map[string][]*unstructured.Unstructured{"self.yaml": objects, "oldSelf.yaml": old} {
		for _, object := range list {
			// What came from JSON always encodes.
			masked, _ := mask.Copy(object.Object)
			data, _ := yaml.Marshal(masked)
			files[name] = fmt.Appendf(files[name], "---\n%s", data)
		}
	}
	return files
}
