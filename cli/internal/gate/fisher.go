package gate

import (
	"fmt"
	"math/big"
)

// tally counts the runs that gave an answer.
type tally struct{ passed, failed int }

func (t tally) runs() int      { return t.passed + t.failed }
func (t tally) String() string { return fmt.Sprintf("%d of %d", t.passed, t.runs()) }

// fisherExact gives the chance that the sample would hold at least as many of all the failures as it does, if it were no
// worse than the baseline. That is Fisher's exact test, one-sided. Fractions keep a value on the very limit from being rounded over it.
func fisherExact(sample, baseline tally) *big.Rat {
	choose := func(n, k int) *big.Int { return new(big.Int).Binomial(int64(n), int64(k)) }
	failures := sample.failed + baseline.failed
	ways := new(big.Int)
	for inSample := sample.failed; inSample <= min(failures, sample.runs()); inSample++ {
		ways.Add(ways, new(big.Int).Mul(choose(sample.runs(), inSample), choose(baseline.runs(), failures-inSample)))
	}
	return new(big.Rat).SetFrac(ways, choose(sample.runs()+baseline.runs(), failures))
}
