package gate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hopcheck/hopcheck/cli/internal/results"
	"github.com/hopcheck/hopcheck/internal/order"
	"github.com/hopcheck/hopcheck/internal/page"
)

// linkedRow is a row on the page.
type linkedRow struct {
	Row
	Link string
}

// Class is the row's colour.
func (r linkedRow) Class() string {
	switch {
	case r.Blocks():
		return "failed"
	case r.Status == Passed:
		return "passed"
	}
	return "waived"
}

func (d Decision) html(base string) ([]byte, error) {
	// A matrix's cells share a column for each shape, so that the grid is not a diagonal.
	grid := map[string]map[string][]linkedRow{}
	var columns []string
	var reasons []linkedRow
	for _, row := range d.Rows {
		path, column := cmp.Or(row.Path, "no result"), row.Scenario
		if row.run != nil && row.run.Matrix != "" {
			column = strings.Join(strings.Fields(row.run.Matrix+" "+row.run.Topology+" "+row.run.Platform), " · ")
		}
		if grid[path] == nil {
			grid[path] = map[string][]linkedRow{}
		}
		linked := linkedRow{row, results.Link(base, row.Dir)}
		grid[path][column] = append(grid[path][column], linked)
		columns = append(columns, column)
		if row.Reason != "" || len(row.Notes) > 0 {
			reasons = append(reasons, linked)
		}
	}
	slices.Sort(columns)
	slices.SortStableFunc(reasons, func(a, b linkedRow) int {
		return cmp.Or(order.TrueFirst(a.Blocks(), b.Blocks()),
			order.TrueFirst(a.Status != Passed, b.Status != Passed), order.TrueFirst(a.Required, b.Required))
	})
	return page.Render("gate", struct {
		Decision
		Columns []string
		Grid    map[string]map[string][]linkedRow
		Reasons []linkedRow
	}{d, slices.Compact(columns), grid, reasons})
}
