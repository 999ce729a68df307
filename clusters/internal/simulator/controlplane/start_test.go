package controlplane

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/clusters/internal/simulator/programs"
	"github.com/hopcheck/hopcheck/e2e/release"
)

// BenchmarkBareStart is the yardstick for a hop: etcd and kube-apiserver, from nothing to ready.
func BenchmarkBareStart(b *testing.B) {
	g := NewWithT(b)
	finder, err := programs.NewFinder("")
	g.Expect(err).NotTo(HaveOccurred())
	set, err := finder.Nearest(b.Context(), release.Minor{X: 1, Y: 29}, func(string) {})
	g.Expect(err).NotTo(HaveOccurred())
	var total time.Duration
	for b.Loop() {
		began := time.Now()
		plane, err := Start(b.Context(), b.TempDir(), set, Options{Name: "bare"})
		total += time.Since(began)
		g.Expect(err).NotTo(HaveOccurred())
		plane.Stop()
	}
	b.ReportMetric(total.Seconds()/float64(b.N), "s/start")
}
