// Package render gives results and diagnoses as JSON, JUnit, text and Markdown.
package render

import (
	"encoding/json"
	"io"
)

// JSON writes an answer as indented JSON.
func JSON(out io.Writer, answer any) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(answer)
}
