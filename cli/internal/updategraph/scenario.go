package updategraph

import (
	"slices"

	"sigs.k8s.io/yaml"

	"github.com/hopcheck/hopcheck/e2e/scenario"
)

// Scenario gives a scenario file whose matrix holds the paths. Cells are named by purpose, so that
// their names outlast a release.
func (p Plan) Scenario() ([]byte, error) {
	s := scenario.Scenario{APIVersion: scenario.APIVersion, Name: "planned", Matrix: &scenario.Matrix{}}
	for _, path := range p.Paths {
		var planned scenario.MatrixPath
		for _, hop := range path.Hops {
			planned.From = path.Hops[0].From
			step := scenario.Hop{
				To: hop.To, Channel: hop.Channel, Force: hop.Force, AcceptRisks: hop.Risks,
				AckAdminGates: true, ControlPlaneOnly: slices.Contains(path.Purposes, EUS),
			}
			if hop.ByImage {
				step.To = hop.Image
				step.Version = hop.To
			}
			planned.Path = append(planned.Path, step)
		}
		if slices.Contains(path.Purposes, EUS) {
			planned.Path = append(planned.Path, scenario.Hop{Unpause: []string{scenario.AllPools}})
		}
		if len(path.Purposes) > 0 {
			planned.Name = path.Purposes[0]
		}
		s.Matrix.Paths = append(s.Matrix.Paths, planned)
	}
	return yaml.Marshal(s)
}
