// Package textfile undoes what editors and shells do to text when they save it.
package textfile

import (
	"bytes"
	"fmt"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Normalize gives UTF-8 with Unix line ends and no byte-order mark. UTF-16 is known by its mark.
func Normalize(data []byte) ([]byte, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, fmt.Errorf("read it as text: %w; save it as UTF-8", err)
	}
	if bytes.IndexByte(data, '\r') >= 0 {
		for _, lineEnd := range []string{"\r\r\n", "\r\n", "\r"} {
			data = bytes.ReplaceAll(data, []byte(lineEnd), []byte("\n"))
		}
	}
	// DOS tools end a file with Ctrl-Z.
	return bytes.TrimRight(data, "\x1a"), nil
}
