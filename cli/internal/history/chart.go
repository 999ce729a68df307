package history

import (
	"fmt"
	"math"
	"strings"
)

// The plot's size, in the units of the page's viewBox.
const (
	plotWidth  = 200
	plotHeight = 36
	// With more builds than mostDots, dots would hide the line.
	maxDots = 40
)

// chart is one figure over a row's builds. Its axis begins at zero, so that noise looks like noise.
type chart struct {
	Trend *Trend
	// Top is the largest figure, and Line the points of a polyline.
	Top  string
	Line string
	Dots []dot
}

type dot struct {
	X, Y  float64
	Title string
}

func chartOf(builds []*Build, of figure, trend *Trend) chart {
	top := 0.0
	for _, build := range builds {
		if seconds := of(build); seconds != nil {
			top = max(top, *seconds)
		}
	}
	c := chart{Trend: trend, Top: formatSeconds(top)}
	var line strings.Builder
	for i, build := range builds {
		seconds := of(build)
		if seconds == nil {
			continue
		}
		x := math.Round(10*plotWidth*(float64(i)+0.5)/float64(len(builds))) / 10
		y := math.Round(10*plotHeight*(1-*seconds/max(top, 0.001))) / 10
		fmt.Fprintf(&line, "%g,%g ", x, y)
		if len(builds) <= maxDots {
			c.Dots = append(c.Dots, dot{x, y, build.Name + ": " + formatSeconds(*seconds)})
		}
	}
	c.Line = line.String()
	return c
}
