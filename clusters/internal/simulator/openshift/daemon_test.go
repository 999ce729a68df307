package openshift

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/clusters/internal/simulator/twin"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/testing/corpus"
)

// stageOf says how far a node's update is, without the names of its configs.
func stageOf(node *corev1.Node) string {
	config := platform.ConfigOf(node)
	asked, _, _ := strings.Cut(config.DesiredDrain, "-")
	applied, _, _ := strings.Cut(config.AppliedDrain, "-")
	return fmt.Sprintf("%s, asked to %s, applied %s, cordoned %v, current %v",
		config.State, asked, applied, node.Spec.Unschedulable, config.Current == config.Desired)
}

func TestANodeFinishesItsUpdateAsUnderTheRealController(t *testing.T) {
	g := NewWithT(t)
	var drained *corev1.Node
	var recorded []string
	for _, event := range corpus.Events(t, "mco-healthy") {
		node := &corev1.Node{}
		if json.Unmarshal(event.Object, node) != nil || node.Kind != "Node" || node.Name != "worker-0" {
			continue
		}
		if platform.ConfigOf(node).Drained() {
			drained = node
		} else if drained != nil {
			recorded = append(recorded, stageOf(node))
		}
	}
	g.Expect(drained).NotTo(BeNil())
	version, err := release.Parse("4.21.0")
	g.Expect(err).NotTo(HaveOccurred())
	// A twin's controller always runs.
	simulator := &Simulator{twin: &twin.Blueprint{}}

	var simulated []string
	for range 5 {
		simulator.finishUpdate(drained, version)
		simulated = append(simulated, stageOf(drained))
	}

	g.Expect(slices.Compact(simulated)).To(Equal(slices.Compact(recorded)))
}
