// Package textfile undoes what editors and shells do to text when they save it.
package textfile

import (
	"bytes"
	"fmt"

	"golang.org/x/text/encoding/unicode"
)

// Normalize gives UTF-8 with Unix line ends and no byte-order mark.
func Normalize(data []byte) ([]byte, error) {
	if endianness, ok := utf16Order(data); ok {
		decoded, err := unicode.UTF16(endianness, unicode.UseBOM).NewDecoder().Bytes(data)
		if err != nil {
			return nil, fmt.Errorf("read it as UTF-16: %w; save it as UTF-8", err)
		}
		data = decoded
	}
	data = bytes.TrimLeft(data, "\uFEFF")
	if bytes.IndexByte(data, '\r') >= 0 {
		for _, lineEnd := range []string{"\r\r\n", "\r\n", "\r"} {
			data = bytes.ReplaceAll(data, []byte(lineEnd), []byte("\n"))
		}
	}
	// DOS tools end a file with Ctrl-Z.
	return bytes.TrimRight(data, "\x1a"), nil
}

func utf16Order(data []byte) (unicode.Endianness, bool) {
	switch {
	case len(data) < 4:
	case bytes.HasPrefix(data, []byte{0xFF, 0xFE}), data[0] != 0 && data[1] == 0 && data[2] != 0 && data[3] == 0:
		return unicode.LittleEndian, true
	case bytes.HasPrefix(data, []byte{0xFE, 0xFF}), data[0] == 0 && data[1] != 0 && data[2] == 0 && data[3] != 0:
		return unicode.BigEndian, true
	}
	return unicode.LittleEndian, false
}
