package minimize

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/cli/internal/stuck"
	"github.com/hopcheck/hopcheck/clusters"
	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

func searchOf(t *testing.T, capture *snapshot.Snapshot) Search {
	base, err := clusters.Twin{Capture: capture}.Scenario(nil)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return Search{Capture: capture, Base: base, Progress: func(line string) { t.Log(line) }}
}

func load(t *testing.T, text string) *scenario.Scenario {
	g := NewWithT(t)
	file := filepath.Join(t.TempDir(), "s.yaml")
	g.Expect(os.WriteFile(file, []byte(text), 0o600)).To(Succeed())
	s, err := scenario.Load(file)
	g.Expect(err).NotTo(HaveOccurred(), text)
	return s
}

// draftOf gives the fullest draft for a cluster, and its text.
func draftOf(t *testing.T, capture *snapshot.Snapshot, anonymize bool, wanted choice) (*draft, string) {
	g := NewWithT(t)
	s := &search{Search: searchOf(t, capture), names: newNames(anonymize)}
	s.Anonymize = anonymize
	var lacking string
	s.cause, lacking = firstCause(capture, s.Base)
	g.Expect(lacking).To(BeEmpty())
	d := s.write(wanted)
	g.Expect(d.obstacle).To(BeEmpty())
	text, err := d.text()
	g.Expect(err).NotTo(HaveOccurred())
	return d, s.heading(trial{draft: d, result: report.Result{Causes: []diagnose.Cause{s.cause}}}) + text
}

func TestEveryKindOfCauseGivesAValidScenario(t *testing.T) {
	for name, c := range stuck.Cases() {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			d, text := draftOf(t, c.Snapshot(), false, choice{extras: true})
			t.Log("\n" + text)
			g.Expect(d.cause.Rule).To(Equal(c.Rule))
			g.Expect(load(t, text).Tests).To(HaveLen(1))
			g.Expect(text).NotTo(ContainSubstring("quay.io/"), "no image of the capture's may run")

			for _, wanted := range []choice{{inPlace: true}, {extras: true}} {
				_, text = draftOf(t, c.Snapshot(), true, wanted)
				g.Expect(load(t, text).Tests).To(HaveLen(1))
				g.Expect(text).NotTo(ContainSubstring(stuck.Customer))
			}
		})
	}
}

func TestEveryRuleThatIsNamedExists(t *testing.T) {
	var known []string
	for _, rule := range diagnose.Rules() {
		known = append(known, rule.Name)
	}
	named := slices.Concat(slices.Collect(maps.Values(obstacles()))...)
	NewWithT(t).Expect(known).To(ContainElements(slices.AppendSeq(named, maps.Keys(recipes()))))
}

func TestAPlaceholderNeverOverwritesThePlatform(t *testing.T) {
	g := NewWithT(t)
	capture := stuck.Cases()["platform-quota"].Snapshot()

	d, text := draftOf(t, capture, false, choice{inPlace: true})
	g.Expect(d.root.String()).To(Equal("ResourceQuota/openshift-ingress/acme-compute"))
	g.Expect(text).NotTo(Or(ContainSubstring("kind: Deployment"), ContainSubstring("kind: Namespace")))

	d, text = draftOf(t, capture, false, choice{})
	g.Expect(d.root.Namespace).To(Equal("repro-ingress"))
	g.Expect(text).To(And(ContainSubstring("kind: Deployment"), Not(ContainSubstring("namespace: openshift-"))))
	g.Expect(load(t, text).Tests[0].Setup[0].Assert).To(And(HaveField("Name", "repro-ingress"), HaveField("Absent", true)))
}

func TestInTheDefaultNamespaceEachObjectIsGuarded(t *testing.T) {
	g := NewWithT(t)
	cluster := sample.Healthy()
	cluster.AddDeployment("default", "db", "worker-0")
	cluster.AddPDB("default", "db", "db", 1, 1, 1)

	d, text := draftOf(t, cluster.Snapshot(), false, choice{})

	g.Expect(d.root.String()).To(Equal("PodDisruptionBudget/default/db"))
	g.Expect(text).NotTo(ContainSubstring("kind: Namespace"))
	g.Expect(load(t, text).Tests[0].Setup[:2]).To(HaveEach(HaveField("Assert.Absent", true)))
}

func TestAQuotaLeavesTheRoomThatTheOriginalDid(t *testing.T) {
	g := NewWithT(t)
	capture := stuck.Cases()["full-quota"].Snapshot()
	const sameRoom = "hard: {limits.memory: 1536Mi}"

	d, text := draftOf(t, capture, false, choice{})
	g.Expect(text).To(And(ContainSubstring(sameRoom), ContainSubstring("kind: LimitRange"), Not(ContainSubstring("limits: {memory"))))

	_, text = draftOf(t, capture, false, choice{}.without(d.parts[:1]))
	g.Expect(text).To(And(ContainSubstring(sameRoom), Not(ContainSubstring("kind: LimitRange")), ContainSubstring("limits: {memory: 1Gi}")))
}

func TestNodesAreChosenByRoleAndKeepTheirOwnLabels(t *testing.T) {
	for _, name := range []string{"taint", "anti-affinity", "pinned-pods", "cordon"} {
		_, text := draftOf(t, stuck.Cases()[name].Snapshot(), false, choice{})
		var patches []*scenario.Patch
		for _, step := range load(t, text).Tests[0].Setup {
			if step.Patch != nil && step.Patch.Kind == "Node" {
				patches = append(patches, step.Patch)
			}
		}
		NewWithT(t).Expect(patches).
			To(HaveEach(And(HaveField("Name", ""), HaveField("Merge", Not(ContainSubstring("kubernetes.io/"))))), name)
	}
}

// failingWith plays a cluster that fails on a cause if the scenario holds all the words.
func failingWith(cause diagnose.Cause, words ...string) func(context.Context, string) (report.Result, error) {
	return func(_ context.Context, text string) (report.Result, error) {
		if slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) }) {
			return report.Result{Verdict: report.Passed}, nil
		}
		return report.Result{Verdict: report.Failed, Causes: []diagnose.Cause{cause}}, nil
	}
}

func TestTheSearchAddsWhatIsNeededAndDropsTheRest(t *testing.T) {
	g := NewWithT(t)
	search := searchOf(t, stuck.Cases()["narrow-webhook"].Snapshot())
	cause, _ := firstCause(search.Capture, search.Base)
	search.Run = failingWith(cause, "kind: Deployment")

	answer, err := search.Minimize(t.Context())

	g.Expect(answer, err).To(And(HaveField("Verdict", report.Passed), HaveField("Runs", 3)))
	g.Expect(load(t, answer.Scenario).Tests[0].During).To(BeEmpty(), "the rollout was not needed")
	g.Expect(answer.Scenario).To(ContainSubstring("needed for it to fail: Deployment/acme-shop/acme-db."))
}

func TestOnlyTheSameCauseCounts(t *testing.T) {
	for name, change := range map[string]func(*diagnose.Cause){
		"another root": func(c *diagnose.Cause) { c.Object.Name = "other" },
		"another rule": func(c *diagnose.Cause) { c.Rule = "pod-not-ready" },
		"another way":  func(c *diagnose.Cause) { c.Summary = "failed quota: acme-compute: must specify limits.memory" },
	} {
		search := searchOf(t, stuck.Cases()["full-quota"].Snapshot())
		cause, _ := firstCause(search.Capture, search.Base)
		change(&cause)
		search.Run = failingWith(cause)

		answer, err := search.Minimize(t.Context())

		NewWithT(t).Expect(answer, err).To(And(HaveField("Verdict", report.Error), HaveField("Scenario", ""), HaveField("Runs", 1),
			HaveField("Reason", ContainSubstring("a fresh local cluster failed for another cause"))), name)
	}
}

func TestWhatCannotBeReproducedIsExplainedWithoutARun(t *testing.T) {
	for reason, change := range map[string]func(sample.Cluster){
		"finds no blocker": func(sample.Cluster) {},
		onAMachine:         func(c sample.Cluster) { c.Down("worker-0", time.Hour) },
		inACatalog:         func(c sample.Cluster) { c.FailPlan("a step has failed") },
	} {
		cluster := sample.Healthy()
		change(cluster)

		answer, err := searchOf(t, cluster.Snapshot()).Minimize(t.Context())

		NewWithT(t).Expect(answer, err).To(And(HaveField("Verdict", report.Error), HaveField("Reason", ContainSubstring(reason))))
	}
}

func TestARunThatCannotBeMadeEndsTheSearchWithNoScenario(t *testing.T) {
	search := searchOf(t, stuck.Cases()["pdb"].Snapshot())
	cause, _ := firstCause(search.Capture, search.Base)
	interrupted := errors.New("interrupted")
	search.Run = func(ctx context.Context, text string) (report.Result, error) {
		if !strings.Contains(text, "kind: Deployment") {
			return report.Result{}, interrupted
		}
		return failingWith(cause)(ctx, text)
	}

	answer, err := search.Minimize(t.Context())

	NewWithT(t).Expect(err).To(MatchError(interrupted))
	NewWithT(t).Expect(answer.Scenario).To(BeEmpty())
}
