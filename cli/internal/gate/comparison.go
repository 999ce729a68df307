package gate

import (
	"fmt"
	"math/big"

	"k8s.io/utils/ptr"

	"github.com/hopcheck/hopcheck/e2e/release"
)

// Comparison judges a scenario by all its runs for the candidate, against a baseline, and not by its newest run alone.
// It follows the component readiness of openshift/sippy.
type Comparison struct {
	// Baseline is a version, a minor or an image. Without one it is every build that is older than the candidate.
	Baseline string `json:"baseline"`
	// Confidence is in percent. Tolerance is the drop that never blocks, in percentage points: Sippy's pity factor.
	Confidence  *int `json:"confidence"`
	Tolerance   *int `json:"tolerance"`
	MinFailures *int `json:"minFailures"`
	// MinRuns is for the candidate and for the baseline.
	MinRuns *int `json:"minRuns"`
}

// The first three defaults are those of Sippy's main views.
func (c *Comparison) confidence() int  { return ptr.Deref(c.Confidence, 95) }
func (c *Comparison) tolerance() int   { return ptr.Deref(c.Tolerance, 5) }
func (c *Comparison) minFailures() int { return ptr.Deref(c.MinFailures, 3) }
func (c *Comparison) minRuns() int     { return ptr.Deref(c.MinRuns, 10) }

func (c *Comparison) check(reject func(path, message string)) {
	if _, err := release.ParseRelease(c.Baseline); err != nil && c.Baseline != "" {
		reject("comparison.baseline", err.Error())
	}
	if c.confidence() < 50 || c.confidence() > 99 {
		reject("comparison.confidence", "out of range; write a percentage from 50 to 99, like 95")
	}
	if c.tolerance() < 0 || c.tolerance() > 99 {
		reject("comparison.tolerance", "out of range; write percentage points from 0 to 99, like 5")
	}
	if c.minFailures() < 1 {
		reject("comparison.minFailures", "out of range; write 1 or more")
	}
	if c.minRuns() < c.minFailures() {
		reject("comparison", fmt.Sprintf("%d runs cannot hold %d failures; raise minRuns, or lower minFailures",
			c.minRuns(), c.minFailures()))
	}
}

// dropped reports whether the sample has enough failures, is worse by more than the tolerance, and significantly so.
func (c *Comparison) dropped(sample, baseline tally) (bool, string) {
	drop := 100 * (baseline.passed*sample.runs() - sample.passed*baseline.runs())
	switch {
	case drop <= 0:
		return false, "no drop"
	case sample.failed < c.minFailures():
		return false, fmt.Sprintf("at least %d failures are needed to count as a drop", c.minFailures())
	case drop <= c.tolerance()*sample.runs()*baseline.runs():
		return false, fmt.Sprintf("within the tolerance of %d points", c.tolerance())
	}
	chance := fisherExact(sample, baseline)
	p, _ := chance.Float64() // it is only shown
	if chance.Cmp(big.NewRat(int64(100-c.confidence()), 100)) < 0 {
		return true, fmt.Sprintf("a drop, at %d%% confidence (p = %.2g)", c.confidence(), p)
	}
	return false, fmt.Sprintf("not significant at %d%% confidence (p = %.2g)", c.confidence(), p)
}
