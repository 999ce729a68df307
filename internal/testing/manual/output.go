package manual

import (
	"fmt"
	"regexp"
	"strings"
)

// varying matches what differs between two runs of the same command.
var varying = regexp.MustCompile(strings.Join([]string{
	`\b\d{4}-\d\d-\d\d(T[\d:]+Z)?\b`,        // a date
	`\b\d\d:\d\d\b`,                         // the clock of a progress line
	`\b(\d+h)?(\d+m)?[\d.]+(ms|s|m)\b`,      // a duration
	`\([+-]\d+%\)`,                          // a trend
	`\bseed \d+`,                            // the simulator's seed
	`\b(run|repro)-[a-z0-9]{8}\b`,           // a cluster's name
	`\b[0-9a-f]{8,}\b`,                      // a hash
	`(-[bcdfghjklmnpqrstvwxz2-9]{5,10})+\b`, // the suffix of a generated name
	`\b(master|worker)-\d+\b`,               // the node that the scheduler chose
	`\b\d+ of \d+ nodes\b`,                  // how many nodes came before that one
}, "|"))

// CheckOutput fails unless a command printed every line that a page shows, in that order.
// An ellipsis stands for any text. Spacing and line breaks do not count, since they move with what varies.
func CheckOutput(shown, printed string) error {
	rest := stableWords(printed)
	for line := range strings.Lines(shown) {
		for piece := range strings.SplitSeq(line, "…") {
			if strings.TrimSpace(piece) == "" {
				continue
			}
			var found bool
			_, rest, found = strings.Cut(rest, stableWords(piece))
			if !found {
				return fmt.Errorf("the command did not print this line, or not in this place: %s", strings.TrimSpace(line))
			}
		}
	}
	return nil
}

// stableWords puts each word between spaces of its own, so that only whole words match.
func stableWords(text string) string {
	return " " + strings.Join(strings.Fields(varying.ReplaceAllString(text, "#")), "  ") + " "
}
