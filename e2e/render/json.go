// Package render gives results and diagnoses as JSON, JUnit, text and Markdown. Secrets are masked in each.
package render

import (
	"bytes"
	"encoding/json"
	"io"

	"github.com/hopcheck/hopcheck/internal/redact"
)

// JSON writes an answer as indented JSON.
func JSON(out io.Writer, answer any) error {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(answer); err != nil {
		return err
	}
	_, err := out.Write(redact.JSON(encoded.Bytes()))
	return err
}
