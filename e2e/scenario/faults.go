package scenario

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/hopcheck/hopcheck/fixtures"
	"github.com/hopcheck/hopcheck/internal/strictyaml"
)

func isBuiltInFault(name string) bool { return slices.Contains(fixtures.Names("faults"), name) }

// findFaultsIn makes the faults that are files relative to the scenario's folder.
func (s *Scenario) findFaultsIn(dir string) {
	for i, fault := range s.Faults {
		if fault == "" || isBuiltInFault(fault) || filepath.IsAbs(fault) {
			continue
		}
		path := filepath.Join(dir, fault)
		if _, err := os.Stat(path); err != nil && !strictyaml.LooksLikeFile(fault) {
			continue // it is a mistyped name
		}
		if isBuiltInFault(path) {
			path = "./" + path
		}
		s.Faults[i] = path
	}
}

// checkFaults finds each fault. What a file says is for the provider that sets it up to check.
func (s *Scenario) checkFaults(reject rejecter) {
	for i, fault := range s.Faults {
		if isBuiltInFault(fault) {
			continue
		}
		at := fmt.Sprintf("faults[%d]", i)
		switch _, err := os.Stat(fault); {
		case fault == "":
			reject(at, "empty; name a fault from `hopcheck list faults`, or a file")
		case errors.Is(err, fs.ErrNotExist) && !strictyaml.LooksLikeFile(fault):
			reject.unlessAmong(at, fault, fixtures.Names("faults"))
		case err != nil:
			reject(at, fmt.Sprintf("%v; give the path of a fault, which in a scenario is relative to the scenario", err))
		}
	}
}
