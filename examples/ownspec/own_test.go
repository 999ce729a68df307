// Package ownspec runs a hopcheck scenario from another module, with a spec of its own after each hop.
package ownspec

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/suites"
)

func TestUpgrade(t *testing.T) {
	s, err := scenario.Load("single-node")
	if err != nil {
		t.Fatal(err)
	}
	// For a cluster of your own, add Provider: clusters.Kubeconfig{Path: ...}.
	suites.Describe(s, suites.Options{AfterHop: func(hop suites.Hop) {
		It("runs the new kubelet", func() {
			Expect(hop.Snapshot()).To(converge.MeetGoal(converge.Nodes, hop.Target()))
			Expect(snapshot.All[*corev1.Node](hop.Snapshot())).To(HaveEach(HaveField("Status.NodeInfo.KubeletVersion", HavePrefix("v1.30."))))
		})
	}})
	RegisterFailHandler(Fail)
	RunSpecs(t, "own spec")
}
