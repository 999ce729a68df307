package redact

import (
	"bytes"
	"encoding/json"
)

// JSON masks the Secrets in every string of a document.
func JSON(document []byte) []byte { return eachString(document, Secrets) }

// Credentials masks only the passwords in addresses and the tokens of known shapes in a JSON document.
// It suits objects that are still to be judged, and returns document itself if there are none.
func Credentials(document []byte) []byte {
	if !mayHoldCredentials(string(document)) {
		return document
	}
	return eachString(document, credentials)
}

// eachString keeps the order of the keys and the layout, which decoding and encoding would lose.
func eachString(document []byte, mask func(string) string) []byte {
	var masked []byte
	done := 0
	for start := 0; start < len(document); start++ {
		if document[start] != '"' {
			continue
		}
		end := endOfString(document, start)
		if changed := maskLiteral(document[start:end], mask); changed != nil {
			masked = append(append(masked, document[done:start]...), changed...)
			done = end
		}
		start = end - 1
	}
	if masked == nil {
		return document
	}
	return append(masked, document[done:]...)
}

func endOfString(document []byte, start int) int {
	for i := start + 1; i < len(document); i++ {
		switch document[i] {
		case '\\':
			i++
		case '"':
			return i + 1
		}
	}
	return len(document)
}

// maskLiteral gives nil if there is nothing to mask.
func maskLiteral(literal []byte, mask func(string) string) []byte {
	text := string(bytes.Trim(literal, `"`))
	if bytes.IndexByte(literal, '\\') >= 0 && json.Unmarshal(literal, &text) != nil {
		return nil // whoever decodes the document reports that
	}
	masked := mask(text)
	if masked == text {
		return nil
	}
	encoded, _ := json.Marshal(masked) // a string always encodes
	return encoded
}
