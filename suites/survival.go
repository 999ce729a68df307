package suites

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"

	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/suites/internal/knownissue"
	"github.com/hopcheck/hopcheck/suites/internal/runner"
	"github.com/hopcheck/hopcheck/suites/internal/steps"
	"github.com/hopcheck/hopcheck/suites/internal/wait"
	"github.com/hopcheck/hopcheck/suites/internal/workload"
)

// survivalTests install the workloads, and check after each hop that they and the nodes' marks are as they were.
func survivalTests(s *scenario.Scenario) []*listedTest {
	var tests []*listedTest
	add := func(rule, remedy string, test Test) {
		test.Name, test.Labels = runner.Prefix+test.Name, []string{"survival"}
		tests = append(tests, &listedTest{Test: test, rule: rule, remedy: remedy, builtIn: true})
	}
	const readEvents = "read the object's events, and the audit log"
	add(knownissue.SurvivalCheck, readEvents, workloadsRun())
	for _, kind := range workload.Kinds() {
		add(knownissue.SurvivalCheck, readEvents, Test{Name: kind + " survives", After: survives(kind)})
	}
	add(knownissue.SurvivalCheck, readEvents, Test{Name: "New Job schedules and finishes", After: newJobFinishes})
	add(knownissue.SurvivalCheck, readEvents, Test{Name: "Volume keeps its data", After: volumeKeepsData})
	for i, assertion := range s.Workloads.Assertions {
		name := fmt.Sprintf("Assertion %d holds for %s %s", i+1, assertion.Kind, assertion.Name)
		add(knownissue.AssertionCheck, "compare the object with the scenario's expression", Test{Name: name, After: holds(assertion)})
	}
	add(knownissue.MarksCheck, "find in the audit log who changed the node", nodesKeepLabelsAndTaints())
	return tests
}

// needWorkloads skips a test of the built-in workloads if the hop began without them.
func needWorkloads(hop Hop) *workload.Set {
	workloads := hop.cluster().Workloads
	if reason, missed := workloads.Absent(); missed {
		hop.phase.Miss(reason)
	} else if reason != "" {
		hop.Skip(reason)
	}
	return workloads
}

// await gives the last snapshot that it saw, whether or not done became true of one within the limit.
func await(ctx context.Context, hop Hop, limit time.Duration, what string, done func(*snapshot.Snapshot) bool) (last *snapshot.Snapshot) {
	defer wait.Announce(hop.step.Progress, limit, what)()
	hop.must(wait.Until(ctx, hop.cluster().Live, limit, func(cluster *snapshot.Snapshot) bool {
		last = cluster
		return done(cluster)
	}))
	return last
}

func survives(kind string) phaseFunc {
	return func(ctx context.Context, _ gomega.Gomega, hop Hop) {
		survivor, err := needWorkloads(hop).Survivor(ctx, kind)
		hop.must(err)
		switch {
		case survivor.Gone:
			hop.Errorf(survivor.Object, "is gone")
		case !survivor.Same:
			hop.Errorf(survivor.Object, "was changed or replaced")
		default:
			expectAvailable(ctx, hop, survivor.Object)
		}
	}
}

// expectAvailable is needed because a workload that no node takes has converged too.
func expectAvailable(ctx context.Context, hop Hop, object snapshot.Ref) {
	available := func(cluster *snapshot.Snapshot) bool {
		rollout, rolls := platform.RolloutOf(cluster.Find(object))
		return !rolls || rollout.Available > 0
	}
	last := await(ctx, hop, hop.cluster().Timings().Confirm, object.String()+" to have an available pod", available)
	if !available(last) {
		rollout, _ := platform.RolloutOf(last.Find(object))
		hop.Errorf(object, "%s", rollout)
	}
}

func newJobFinishes(ctx context.Context, _ gomega.Gomega, hop Hop) {
	workloads := needWorkloads(hop)
	ref := workloads.Job(hop.Number())
	if err := workloads.StartJob(ctx, hop.Snapshot(), hop.Number(), hop.step.Progress); err != nil && ctx.Err() == nil {
		hop.Errorf(ref, "could not be started: %v", err)
		return
	}
	has := func(cluster *snapshot.Snapshot, condition string) bool {
		job := snapshot.Get[*batchv1.Job](cluster, ref.Namespace, ref.Name)
		return job != nil && platform.JobCondition(job, condition).True()
	}
	limit := min(platform.ProgressDeadline, hop.cluster().Timings().Stall)
	last := await(ctx, hop, limit, ref.String()+" to finish", func(cluster *snapshot.Snapshot) bool {
		return has(cluster, "Complete") || has(cluster, "Failed")
	})
	if has(last, "Complete") {
		return
	}
	message := "has not finished"
	if causes := diagnose.Diagnose(last, diagnose.Question{Target: hop.Target(), Stalled: true}).Causes; len(causes) > 0 {
		message += ": " + causes[0].Headline()
	}
	hop.Errorf(ref, "%s", message)
}

// volumeKeepsData compares what the hop's Job read from the volume with what the first Job did.
func volumeKeepsData(_ context.Context, _ gomega.Gomega, hop Hop) {
	workloads, cluster := needWorkloads(hop), hop.Snapshot()
	switch marker := workloads.MarkerRead(cluster, hop.Number()); {
	case cluster.Simulated():
		hop.Skip("no container runs on a simulated node")
	case workloads.StorageClass == "":
		hop.Skip("the cluster has no default storage class; set workloads.storageClass")
	case marker == "" || workloads.Marker == "":
		hop.Skip("the Job's report could not be read")
	case marker != workloads.Marker:
		claim := snapshot.Ref{Kind: "PersistentVolumeClaim", Namespace: workloads.Namespace, Name: "data-state-0"}
		hop.Errorf(claim, "has lost the file that was written to it")
	}
}

// holds waits for one of the scenario's assertions to be true, for at most the confirm time.
func holds(assertion scenario.Operand) phaseFunc {
	return func(ctx context.Context, _ gomega.Gomega, hop Hop) {
		step := &scenario.Wait{Timeout: hop.cluster().Timings().Confirm}
		step.APIVersion, step.Kind = assertion.APIVersion, assertion.Kind
		step.Namespace = cmp.Or(assertion.Namespace, hop.cluster().Workloads.Namespace)
		step.Name = assertion.Name
		step.Expression = assertion.Expression
		hop.steps().Take(ctx, steps.After, []scenario.Step{{Wait: step}})
	}
}

func nodesKeepLabelsAndTaints() Test {
	return Test{
		Name: "Nodes keep their labels and taints",
		Before: func(_ context.Context, _ gomega.Gomega, hop Hop) {
			*hop.step.Marks = workload.MarksOf(hop.Snapshot())
		},
		After: func(_ context.Context, _ gomega.Gomega, hop Hop) {
			verdict := hop.step.Marks.Kept(hop.Snapshot())
			if verdict.Skipped != "" {
				hop.Skip(verdict.Skipped)
			}
			for _, finding := range verdict.Findings {
				hop.Errorf(finding.Object, "%s", finding.Message)
			}
		},
	}
}
