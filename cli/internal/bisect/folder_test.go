package bisect

import (
	"errors"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/internal/usage"
)

func TestOneSearchAtATimeUsesAFolder(t *testing.T) {
	g, folder := NewWithT(t), FolderOf(t.TempDir(), "upgrade")
	lock, err := folder.Lock()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(folder.Lock()).Error().To(Satisfy(usage.Is))
	g.Expect(lock.Close()).To(Succeed())
	lock, err = folder.Lock()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(lock.Close()).To(Succeed())
}

func TestAClusterIsRememberedUntilItIsRemoved(t *testing.T) {
	g, folder := NewWithT(t), FolderOf(t.TempDir(), "upgrade")
	held, err := folder.NewCluster()
	g.Expect(err).NotTo(HaveOccurred())
	stubborn, err := folder.NewCluster()
	g.Expect(err).NotTo(HaveOccurred())
	hold, err := folder.HoldCluster(held)
	g.Expect(err).NotTo(HaveOccurred())
	var steps []string
	endRun := func(string) {
		steps = append(steps, "waited")
		g.Expect(hold.Close()).To(Succeed())
	}

	g.Expect(folder.RemoveClusters(t.Context(), func(name string) error {
		if name == stubborn {
			return errors.New("no credentials")
		}
		steps = append(steps, name)
		return nil
	}, endRun)).To(MatchError("no credentials"))
	g.Expect(folder.RemoveClusters(t.Context(), func(name string) error {
		steps = append(steps, name)
		return nil
	}, endRun)).To(Succeed())

	g.Expect(steps).To(Equal([]string{"waited", held, stubborn}))
	// A run that starts only after its search was killed and started again must make no cluster.
	g.Expect(folder.HoldCluster(held)).Error().To(HaveOccurred())
}

func TestARunIsNamedByItsBuild(t *testing.T) {
	g := NewWithT(t)
	g.Expect(RunName(named("4.17.5"), []string{"4.17.5_1", "4.17.5_3"})).To(Equal("4.17.5_2"))
	g.Expect(RunName(named("a.test/release@sha256:"+strings.Repeat("a", 64)), nil)).To(Equal("sha256-aaaaaaaaaaaa_1"))
	g.Expect(RunName(named("a.test/release:mine"), nil)).To(Equal("a.test-release-mine_1"))
}
