package clusters

import (
	"errors"

	"github.com/hopcheck/hopcheck/clusters/internal/simulator/clusterspec"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/fixtures"
	"github.com/hopcheck/hopcheck/internal/usage"
)

// Fault is a mechanism that a local cluster can be made with.
type Fault struct {
	Name        string `json:"name"`
	Description string `json:"description"`
}

// Faults lists the faults.
func Faults() ([]Fault, error) {
	var faults []Fault
	for _, name := range fixtures.Names("faults") {
		fault, err := clusterspec.Spec{}.LoadFault(name)
		if err != nil {
			return nil, err
		}
		faults = append(faults, Fault{Name: name, Description: fault.Description})
	}
	return faults, nil
}

// CheckFaults reads faults, each a built-in one's name or a file. Each line of its error gives the file, the line and the fix.
func CheckFaults(namesOrFiles ...string) error {
	var problems []error
	for _, name := range namesOrFiles {
		spec := clusterspec.Spec{Faults: []string{name}}
		err := spec.ReadFaults()
		if err == nil {
			_, err = spec.LoadFault(name)
		}
		problems = append(problems, err)
	}
	return errors.Join(problems...)
}

// takeFaults reads a spec's faults into it, and refuses those that cannot act on its cluster.
func takeFaults(spec *clusterspec.Spec) error {
	if err := spec.ReadFaults(); err != nil {
		return err
	}
	for _, name := range spec.Faults {
		fault, err := spec.LoadFault(name)
		if err != nil {
			return err
		}
		lacking, err := fault.UnmetBy(*spec)
		if err != nil {
			return err
		}
		if lacking != "" {
			return usage.Errorf("fault %s cannot be set up on this cluster: it needs %s", name, lacking)
		}
	}
	return nil
}

func refuseFaults(s *scenario.Scenario, advice string) error {
	if len(s.Faults) == 0 {
		return nil
	}
	return usage.Errorf("fault %s is refused: faults are set up only on a local or kind cluster that this run makes; %s",
		s.Faults[0], advice)
}
