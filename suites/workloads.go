package suites

import (
	"context"
	"slices"

	"github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/suites/internal/wait"
)

// workloadsRun owns the workloads that the other survival tests read.
func workloadsRun() Test {
	return Test{
		Name:     "Workloads are running before the hop",
		Setup:    installWorkloads,
		Before:   rememberWorkloads,
		After:    func(_ context.Context, _ gomega.Gomega, hop Hop) { needWorkloads(hop) },
		Teardown: removeWorkloads,
	}
}

// installWorkloads leaves it to the wait that follows to see that they start.
func installWorkloads(ctx context.Context, _ gomega.Gomega, hop Hop) {
	workloads := hop.cluster().Workloads
	if !workloads.Wanted() || workloads.Originals != nil {
		return
	}
	workloads.Present = true
	hop.step.Progress("installing the workloads in namespace " + workloads.Namespace)
	hop.must(hop.step.Checkpoint())
	made, err := workloads.Install(ctx, hop.Snapshot(), hop.Number()-1, hop.tests.editor, hop.step.Progress)
	hop.must(err)
	hop.tests.report.Namespaces = workloads.Namespaces()
	// A snapshot from before they were made would pass for converged.
	await(ctx, hop, hop.cluster().Timings().Accept, "the new workloads to appear", func(cluster *snapshot.Snapshot) bool {
		return !slices.ContainsFunc(made, func(ref snapshot.Ref) bool {
			return ref.Kind != "Event" && cluster.Coverage(ref.Kind) == snapshot.Complete && cluster.Find(ref) == nil
		})
	})
}

func rememberWorkloads(ctx context.Context, _ gomega.Gomega, hop Hop) {
	workloads := hop.cluster().Workloads
	if workloads.Present && workloads.Replicas > 0 && workloads.Originals == nil {
		hop.must(workloads.Remember(ctx, hop.Snapshot(), hop.Number()-1))
	}
}

func removeWorkloads(ctx context.Context, _ gomega.Gomega, hop Hop) {
	if !hop.cluster().Outlives() {
		return
	}
	limit := hop.tests.removalLimit(*hop.step)
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	defer wait.Announce(hop.step.Progress, limit, "the API server to accept the workloads' removal")()
	if err := hop.cluster().Workloads.Remove(ctx); err != nil {
		hop.tests.notef("the workloads could not be removed: %v", err)
	}
}
