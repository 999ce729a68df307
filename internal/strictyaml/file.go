package strictyaml

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hopcheck/hopcheck/internal/usage"
)

const sizeLimit = 1 << 20

// ReadFile reads a small file of the user's. What names it, as in "a scenario".
func ReadFile(name, what string) ([]byte, error) {
	file, err := os.Open(name)
	var data []byte
	if err == nil {
		data, err = io.ReadAll(io.LimitReader(file, sizeLimit+1))
		err = errors.Join(err, file.Close())
	}
	switch {
	case err != nil:
		return nil, usage.Errorf("%w; give the path of %s", err, what)
	case len(data) > sizeLimit:
		return nil, usage.Errorf("%s: larger than 1 MiB, so it is not %s; check the path", name, what)
	}
	return data, nil
}

// LooksLikeFile tells a path, which need not exist, from a mistyped name of something built in.
func LooksLikeFile(name string) bool {
	return strings.ContainsAny(name, `/\`) || slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name)))
}

// Load reads and decodes a file. If that finds nothing wrong, check may reject more.
func Load(name, what string, into any, check func(reject func(path, message string))) error {
	data, err := ReadFile(name, what)
	if err != nil {
		return err
	}
	document := Decode(name, data, into)
	// After a mistyped key the other checks would only report what it left unset.
	if document.Err() == nil {
		check(document.Reject)
	}
	return usage.Mark(document.Err())
}

// CheckHeader rejects a file whose apiVersion is not the known one, or whose kind is another's.
func CheckHeader(reject func(path, message string), apiVersion, kind, wantedKind string) {
	const known = "hopcheck/v1"
	if apiVersion != known {
		reject("apiVersion", "missing or unknown; begin the file with \"apiVersion: "+known+"\"")
	}
	if kind != "" && kind != wantedKind {
		reject("kind", fmt.Sprintf("%q is not %s; correct it, or check the path", kind, wantedKind))
	}
}

// KindOf gives the kind that a file states, or "".
func KindOf(name string) string {
	var header struct {
		Kind string `json:"kind"`
	}
	data, _ := ReadFile(name, "") // whoever loads the file reports what is wrong with it
	Decode(name, data, &header)
	return header.Kind
}
