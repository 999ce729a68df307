// Package suites runs a scenario as Ginkgo specs, with any tests of your own. The hopcheck binary,
// `go test` and `ginkgo` all run these same specs.
package suites

import (
	"cmp"
	"io"

	"github.com/onsi/ginkgo/v2"

	"github.com/hopcheck/hopcheck/clusters"
	"github.com/hopcheck/hopcheck/internal/runfolder"
)

// Options say where a scenario runs and reports. The zero value is a local cluster.
type Options struct {
	Provider clusters.Provider
	// Artifacts is the folder under which each scenario gets its own. The default is
	// $ARTIFACT_DIR, then $ARTIFACTS, then _artifacts.
	Artifacts string
	// Keep leaves a cluster that the run made running. After a failure it also leaves, on any cluster, the workloads
	// and what the scenario's tests have changed.
	Keep bool
	// Resume goes on with the run whose reports are in Artifacts. It needs a clusters.Kubeconfig.
	Resume bool
	// Observe changes nothing, and judges the hops that something else asks for. It needs a clusters.Kubeconfig.
	Observe bool
	// SkipPreflight asks for each hop even if something is known to stop it.
	SkipPreflight bool
	// AllowRun lets a scenario's run steps start programs on this machine.
	AllowRun bool
	// Batch names the scenarios that are run together, here or on other machines, so that a gate
	// notices any that is lost. With more than one, each check's name ends in its scenario's.
	Batch []string
	// JUnitSuite is the suite's name in JUnit. The default is one that Sippy loads.
	JUnitSuite string
	// Progress is where progress goes. The default is Ginkgo's writer.
	Progress io.Writer
	// Tests are your own. They run before, beside and after the hops.
	Tests []Test
	// AfterHop is called for each hop as the specs are built, to add specs of your own. They run
	// once the hop has converged, and count towards the result.
	AfterHop func(hop Hop)
}

func (o Options) withDefaults() Options {
	if o.Provider == nil {
		o.Provider = clusters.Local{}
	}
	if given, ok := o.Provider.(*clusters.Kubeconfig); ok && given != nil {
		o.Provider = *given
	}
	if given, ok := o.Provider.(clusters.Kubeconfig); ok && o.Observe {
		given.Shared = true
		o.Provider = given
	}
	if o.Progress == nil {
		o.Progress = ginkgo.GinkgoWriter
	}
	o.Artifacts = cmp.Or(o.Artifacts, runfolder.DefaultArtifacts())
	o.JUnitSuite = cmp.Or(o.JUnitSuite, "Cluster upgrade")
	return o
}
