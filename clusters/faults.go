package clusters

import (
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
		fault, err := clusterspec.Spec{}.LoadFault(name, &clusterspec.Mechanisms{})
		if err != nil {
			return nil, err
		}
		faults = append(faults, Fault{Name: name, Description: fault.Description})
	}
	return faults, nil
}

func checkFaults(spec clusterspec.Spec) error {
	for _, name := range spec.Faults {
		fault, err := spec.LoadFault(name, &clusterspec.Mechanisms{})
		if err != nil {
			return usage.Errorf("unknown fault %q; %s", name, usage.Suggest(name, fixtures.Names("faults")))
		}
		if lacking := fault.Needs.UnmetBy(spec); lacking != "" {
			return usage.Errorf("fault %s cannot take hold on this cluster: it needs %s", name, lacking)
		}
	}
	return nil
}

func refuseFaults(s *scenario.Scenario, advice string) error {
	if len(s.Faults) == 0 {
		return nil
	}
	return usage.Errorf("fault %s is refused: faults are set up only on a local or kind cluster that this run makes; %s", s.Faults[0], advice)
}
