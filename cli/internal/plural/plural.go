// Package plural writes a number with its noun.
package plural

import "fmt"

// Count gives "1 run" or "2 runs". It only suits nouns whose plural ends in "s".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
