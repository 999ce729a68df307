package scenario

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/hopcheck/hopcheck/fixtures"
	"github.com/hopcheck/hopcheck/internal/strictyaml"
	"github.com/hopcheck/hopcheck/internal/suggest"
	"github.com/hopcheck/hopcheck/internal/usage"
)

const sizeLimit = 1 << 20

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9._-]+`)

// BuiltIn lists the names of the built-in scenarios.
func BuiltIn() []string { return fixtures.Names("scenarios") }

// Load reads a built-in scenario by name, or else a file. Each line of its error gives the file,
// the line and the fix.
func Load(nameOrFile string) (*Scenario, error) {
	if data, err := fixtures.Read("scenarios", nameOrFile); err == nil {
		return parse(nameOrFile+".yaml", data)
	}
	file, err := os.Open(nameOrFile)
	if errors.Is(err, fs.ErrNotExist) && !strings.ContainsAny(nameOrFile, `/\`) && !strings.HasSuffix(nameOrFile, "ml") {
		return nil, usage.Errorf("%s: no such file or built-in scenario; %s", nameOrFile, suggest.From(nameOrFile, BuiltIn()))
	} else if err != nil {
		return nil, usage.Errorf("%w; give a scenario file, or a name from `hopcheck list scenarios`", err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, sizeLimit+1))
	if err != nil {
		return nil, usage.Errorf("%w; give a scenario file", err)
	}
	if len(data) > sizeLimit {
		return nil, usage.Errorf("%s: larger than 1 MiB, so it is not a scenario; check the path", nameOrFile)
	}
	return parse(nameOrFile, data)
}

func parse(file string, data []byte) (*Scenario, error) {
	s := &Scenario{}
	document := strictyaml.Decode(file, data, s)
	if s.Name == "" {
		base := strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))
		if s.Name = strings.Trim(unsafeInName.ReplaceAllString(base, "-"), "._-"); s.Name == "" {
			s.Name = "scenario"
		}
	}
	// After a mistyped key the other checks would only report what it left unset.
	if document.Err() == nil {
		s.check(document.Reject)
	}
	if err := document.Err(); err != nil {
		return nil, usage.Mark(err)
	}
	return s, nil
}
