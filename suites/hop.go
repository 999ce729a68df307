package suites

import (
	"context"
	"fmt"

	"github.com/onsi/ginkgo/v2"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/e2e-framework/klient"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/apicall"
	"github.com/hopcheck/hopcheck/suites/internal/live"
	"github.com/hopcheck/hopcheck/suites/internal/phase"
	"github.com/hopcheck/hopcheck/suites/internal/runner"
)

// Hop gives a test the cluster and the hop. In Setup that is the first hop, and in Teardown the last that began.
// In AfterHop, call its methods only inside a spec, apart from Number.
type Hop struct {
	number int
	tests  *testRunner
	// test, step and phase are nil in AfterHop.
	test  *listedTest
	step  *runner.TestHop
	phase *phase.Run
}

// Number counts hops from 1.
func (h Hop) Number() int { return h.number }

// From is what the cluster had converged to when the hop began.
func (h Hop) From() converge.Target { return h.view().From }

// Target is what the hop converges to, for the matchers in package converge. Until the hop has been
// requested, it has the release as the scenario names it.
func (h Hop) Target() converge.Target { return h.view().Target() }

// Snapshot gives the cluster as it is now. It suits Eventually and Consistently.
func (h Hop) Snapshot() *snapshot.Snapshot { return h.cluster().Snapshot() }

// Config gives client settings for the cluster.
func (h Hop) Config() *rest.Config { return rest.CopyConfig(h.cluster().Config) }

// Client gives an e2e-framework client that knows OpenShift's, HyperShift's and OLM's types.
func (h Hop) Client() klient.Client {
	// Each call gives a new one, since a klient remembers the namespace that it was last asked for.
	client, err := apicall.Klient(h.Config())
	if err != nil {
		h.giveUp("make a client: %v", err)
	}
	return client
}

// Namespace gives one that is the test's own. It is made at the first call, and removed when the run ends.
// A run that only observes makes none, and skips the test.
func (h Hop) Namespace() string {
	if h.tests.observe {
		h.Skip("the test needs a namespace, and --observe changes nothing")
	}
	ctx, test := context.Background(), ginkgo.CurrentSpecReport().LeafNodeText
	if h.phase != nil {
		ctx, test = h.phase.Context(), h.test.Name
	}
	name, err := h.tests.namespaces.of(ctx, test)
	if err != nil {
		h.giveUp("make the test's namespace: %v", err)
	}
	return name
}

// About names the object at fault in the phase's later failures. Until then that is the test itself.
func (h Hop) About(object snapshot.Ref) {
	if h.phase == nil {
		h.tests.specAbout = object
		return
	}
	h.phase.About(object)
}

// Errorf fails the test because of an object. A phase goes on, so that it can name several. An AfterHop spec ends.
func (h Hop) Errorf(object snapshot.Ref, format string, args ...any) {
	if h.phase == nil {
		h.About(object)
		ginkgo.Fail(fmt.Sprintf(format, args...), 1)
	}
	h.phase.FailAbout(object, fmt.Sprintf(format, args...))
}

// Skip ends the phase, and skips the test for this hop. In Setup it does so for all hops.
func (h Hop) Skip(reason string) {
	if reason == "" {
		reason = "the test skipped itself"
	}
	if h.phase == nil {
		ginkgo.Skip(reason, 1)
	}
	h.phase.Skip(reason)
}

// giveUp ends a test that cannot do its work, which says nothing about the upgrade.
func (h Hop) giveUp(format string, args ...any) {
	if h.phase == nil {
		ginkgo.Fail(fmt.Sprintf(format, args...), 2)
	}
	h.phase.GiveUp(fmt.Sprintf(format, args...))
}

// must ends the run with no answer if a built-in test cannot reach the cluster.
func (h Hop) must(err error) {
	if err != nil {
		h.phase.Abort(err)
	}
}

func (h Hop) cluster() *live.Cluster { return h.tests.cluster }

func (h Hop) view() runner.TestHop {
	if h.step != nil {
		return *h.step
	}
	return h.tests.stepOf(h.number)
}
