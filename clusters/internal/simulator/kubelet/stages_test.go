package kubelet

import (
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"
)

// Only the race detector can see this fail reliably.
func TestNodeAndPodStagesCanBeginSideBySide(t *testing.T) {
	g := NewWithT(t)
	stages, err := loadStages(t.Context())
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(stages).To(HaveLen(2))

	var controllers errgroup.Group
	for ref, ofKind := range stages {
		controllers.Go(func() error { return meetEmptyObject(t.Context(), ref.Kind, ofKind) })
	}
	g.Expect(controllers.Wait()).To(Succeed())
}
