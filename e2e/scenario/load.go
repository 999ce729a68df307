package scenario

import (
	"errors"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/hopcheck/hopcheck/fixtures"
	"github.com/hopcheck/hopcheck/internal/strictyaml"
	"github.com/hopcheck/hopcheck/internal/usage"
)

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9._-]+`)

// BuiltIn lists the names of the built-in scenarios.
func BuiltIn() []string { return fixtures.Names("scenarios") }

// Load reads a built-in scenario by name, or else a file. Each line of its error gives the file,
// the line and the fix.
func Load(nameOrFile string) (*Scenario, error) {
	if data, err := fixtures.Read("scenarios", nameOrFile); err == nil {
		return parse(nameOrFile+".yaml", data)
	}
	data, err := strictyaml.ReadFile(nameOrFile, "a scenario")
	if errors.Is(err, fs.ErrNotExist) && !strictyaml.LooksLikeFile(nameOrFile) {
		return nil, usage.Errorf("%s: no such file or built-in scenario; %s", nameOrFile, usage.Suggest(nameOrFile, BuiltIn()))
	} else if err != nil {
		return nil, err
	}
	return parse(nameOrFile, data)
}

func parse(file string, data []byte) (*Scenario, error) {
	s := &Scenario{}
	document := strictyaml.Decode(file, data, s)
	if s.Name == "" {
		base := strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))
		s.Name = strings.Trim(unsafeInName.ReplaceAllString(base, "-"), "._-")
		if s.Name == "" {
			s.Name = "scenario"
		}
	}
	for _, named := range []*string{&s.KnownIssues, &s.Rules} {
		if *named != "" && !filepath.IsAbs(*named) {
			*named = filepath.Join(filepath.Dir(file), *named)
		}
	}
	s.findFilesIn(filepath.Dir(file))
	s.findFaultsIn(filepath.Dir(file))
	// After a mistyped key the other checks would only report what it left unset.
	if document.Err() == nil {
		s.check(document.Reject)
	}
	if err := document.Err(); err != nil {
		return nil, usage.Mark(err)
	}
	return s, nil
}
