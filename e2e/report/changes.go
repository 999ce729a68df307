package report

import (
	"fmt"

	"github.com/hopcheck/hopcheck/e2e/diff"
)

// Changes is what a hop changed in the cluster's configuration. It informs, and is no part of the verdict.
type Changes struct {
	// Compared counts the objects that were read both before and after the hop. If it is 0, nothing is known.
	Compared int `json:"compared"`
	// Total counts the differences, without the images and versions that every hop changes.
	Total int `json:"total"`
	// Differences are the first of those. A is from before the hop, and B from after it.
	Differences []diff.Difference `json:"differences,omitempty"`
	// Notes say what could not be read.
	Notes []string `json:"notes,omitempty"`
}

// String sums the changes up in a few words.
func (c Changes) String() string {
	words := fmt.Sprintf("%d changes", c.Total)
	switch {
	case c.Compared == 0 && c.Total == 0:
		return "not compared"
	case c.Total == 0:
		words = "no change"
	case c.Total == 1:
		words = "1 change"
	}
	if len(c.Notes) > 0 {
		words += " in what could be read"
	}
	return words
}
