package scenario

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

const mostCells = 1000

// Matrix makes a scenario range over paths, topologies and platforms. An axis that is left out keeps the scenario's own value.
type Matrix struct {
	Paths      []MatrixPath `json:"paths,omitempty" jsonschema:"Replace from and path."`
	Topologies []Topology   `json:"topologies,omitempty" jsonschema:"Replace cluster.topology."`
	Platforms  []string     `json:"platforms,omitempty" jsonschema:"Replace cluster.platform."`
	Exclude    []Cell       `json:"exclude,omitempty" jsonschema:"Cells to leave out. Each matches by the keys that it gives."`
}

// MatrixPath is one path of a matrix.
type MatrixPath struct {
	Name string `json:"name,omitempty" jsonschema:"Names its cells. Default: its versions."`
	From string `json:"from,omitempty" jsonschema:"Default: the scenario's."`
	Path []Hop  `json:"path" jsonschema:"The hops, in order."`
}

// Cell is a place in a matrix.
type Cell struct {
	Path     string   `json:"path,omitempty" jsonschema:"A path's name."`
	Topology Topology `json:"topology,omitempty" jsonschema:"A topology."`
	Platform string   `json:"platform,omitempty" jsonschema:"A platform."`
}

func (c Cell) covers(other Cell) bool {
	return Cell{cmp.Or(c.Path, other.Path), cmp.Or(c.Topology, other.Topology), cmp.Or(c.Platform, other.Platform)} == other
}

func (p MatrixPath) name() string {
	words := []string{p.From}
	for _, hop := range p.Path {
		if hop.OfCluster() {
			words = append(words, "to", cmp.Or(hop.Version, hop.To))
		}
	}
	for i, word := range words {
		// An image is known by the end of its digest or tag.
		if colon := strings.LastIndex(word, ":"); colon >= 0 {
			words[i] = word[colon+1 : min(colon+13, len(word))]
		}
	}
	return cmp.Or(p.Name, strings.Trim(unsafeInName.ReplaceAllString(strings.Join(words, "-"), "-"), "-"))
}

func orZero[T any](axis []T) []T {
	if len(axis) == 0 {
		return make([]T, 1)
	}
	return axis
}

// each calls visit with every cell that is not excluded, and the index of its path.
func (s *Scenario) each(visit func(cell *Scenario, path int)) {
	for i, path := range orZero(s.Matrix.Paths) {
		for _, topology := range orZero(s.Matrix.Topologies) {
			for _, platform := range orZero(s.Matrix.Platforms) {
				place := Cell{path.name(), topology, platform}
				if !slices.ContainsFunc(s.Matrix.Exclude, func(excluded Cell) bool { return excluded.covers(place) }) {
					visit(s.at(place, path), i)
				}
			}
		}
	}
}

func (s *Scenario) at(place Cell, path MatrixPath) *Scenario {
	cell := *s
	cell.CellOf = s.Name
	cell.Matrix = nil
	cell.Faults = slices.Clone(s.Faults)
	cell.Path = slices.Clone(s.Path)
	cell.Name = strings.Join(strings.Fields(fmt.Sprint(s.Name, " ", place.Path,
		" ", place.Topology, " ", strings.ToLower(place.Platform))), "-")
	if len(s.Matrix.Paths) > 0 {
		cell.From, cell.Path = cmp.Or(path.From, s.From), slices.Clone(path.Path)
	}
	cell.Cluster.Platform = cmp.Or(place.Platform, s.Cluster.Platform)
	cell.Cluster.Topology = cmp.Or(place.Topology, s.Cluster.Topology)
	// Settings for one topology do not hold the others back.
	if place.Topology == Compact || place.Topology == SingleNode {
		cell.Cluster.Workers = nil
	}
	if place.Topology != "" && place.Topology != Hosted {
		cell.Cluster.NodeUpgrade = ""
	}
	return &cell
}

// Cells gives a scenario for each cell of the matrix, or without a matrix the scenario itself. A
// cell's name depends only on its own values.
func (s *Scenario) Cells() (cells []*Scenario) {
	if s.Matrix == nil {
		return []*Scenario{s}
	}
	s.each(func(cell *Scenario, _ int) { cells = append(cells, cell) })
	return cells
}

func (s *Scenario) checkMatrix(reject rejecter) {
	m, names, paths := s.Matrix, map[string]bool{}, []string{}
	if len(orZero(m.Paths))*len(orZero(m.Topologies))*len(orZero(m.Platforms)) > mostCells {
		reject("matrix", fmt.Sprintf("more than %d cells; split it over several scenarios", mostCells))
		return
	}
	if len(m.Paths) > 0 && len(s.Path) > 0 {
		reject("path", "matrix.paths replaces this; keep one of them")
	}
	for _, path := range m.Paths {
		paths = append(paths, path.name())
	}
	for i, excluded := range m.Exclude {
		at := fmt.Sprintf("matrix.exclude[%d]", i)
		reject.unlessAmong(at+".path", excluded.Path, paths)
		reject.unlessAmong(at+".platform", excluded.Platform, m.Platforms)
		if excluded.Topology != "" && !slices.Contains(m.Topologies, excluded.Topology) {
			reject(at+".topology", fmt.Sprintf("%q is not among matrix.topologies; correct it", excluded.Topology))
		}
	}
	said := map[string]bool{}
	s.each(func(cell *Scenario, path int) {
		if names[cell.Name] {
			reject("matrix", "two cells are named "+cell.Name+"; remove the repeat, or give each path a name")
		}
		names[cell.Name] = true
		cell.check(func(at, message string) {
			at = m.placeOf(at, path)
			if !said[at] {
				said[at] = true
				reject(at, fmt.Sprintf("%s (in cell %s)", message, cell.Name))
			}
		})
	})
	if len(names) == 0 {
		reject("matrix.exclude", "every cell of the matrix is excluded; remove some exclusions")
	}
}

// placeOf gives where in the file a cell's value comes from.
func (m *Matrix) placeOf(at string, path int) string {
	switch {
	case len(m.Paths) > 0 && (at == "from" || strings.HasPrefix(at, "path")):
		return fmt.Sprintf("matrix.paths[%d].%s", path, at)
	case len(m.Topologies) > 0 && at == "cluster.topology":
		return "matrix.topologies"
	case len(m.Platforms) > 0 && at == "cluster.platform":
		return "matrix.platforms"
	}
	return at
}
