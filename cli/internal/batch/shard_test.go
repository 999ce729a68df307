package batch

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
)

func TestShardsSplitEvenlyAndAlike(t *testing.T) {
	g, random := NewWithT(t), rand.New(rand.NewPCG(1, 2))
	for range 200 {
		names, seconds, count := []string{}, map[string]float64{}, 1+random.IntN(6)
		for i := range random.IntN(30) {
			names = append(names, fmt.Sprint("cell-", i))
			seconds[names[i]] = float64(1 + random.IntN(100))
		}
		var all []string
		work := make([]float64, count)
		for i := range count {
			random.Shuffle(len(names), func(a, b int) { names[a], names[b] = names[b], names[a] })
			for _, name := range (&Shard{i + 1, count}).Of(names, seconds) {
				all, work[i] = append(all, name), work[i]+seconds[name]
			}
		}
		g.Expect(all).To(ConsistOf(names))
		g.Expect(slices.Max(work) - slices.Min(work)).To(BeNumerically("<=", 100))
	}
	g.Expect((&Shard{1, 2}).Of([]string{"a", "b", "c", "long"}, map[string]float64{"a": 1, "b": 1, "long": 9})).To(Equal([]string{"long"}))
	g.Expect((&Shard{2, 2}).Of([]string{"a", "b", "c", "d"}, nil)).To(Equal([]string{"b", "d"}))
}
