package usage

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Suggest proposes the choice nearest to typed, or lists the choices if none is near.
func Suggest(typed string, choices []string) string {
	if nearest := Nearest(typed, choices); nearest != "" {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return "use one of: " + strings.Join(choices, ", ")
}

// Nearest gives the choice that typed is most likely a typo of, or "" if none is near.
func Nearest(typed string, choices []string) string {
	best, bestDistance := "", max(2, len(typed)/3)+1
	for _, choice := range choices {
		if distance := levenshtein.ComputeDistance(strings.ToLower(typed), strings.ToLower(choice)); distance < bestDistance {
			best, bestDistance = choice, distance
		}
	}
	return best
}
