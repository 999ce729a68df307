package suites

import (
	"bytes"
	"context"
	"encoding/json"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/apicall"
	"github.com/hopcheck/hopcheck/internal/testing/corpus"
	"github.com/hopcheck/hopcheck/suites/internal/driver"
	"github.com/hopcheck/hopcheck/suites/internal/driver/olm"
)

// healthyOperatorTraces gives the version that each one reaches from 1.0.0.
func healthyOperatorTraces() map[string]string {
	return map[string]string{
		"olm-auto-two-hops": "1.2.0", "olm-manual": "1.2.0", "olm-manual-two-hops": "1.2.0", "olm-automatic-vacuous": "1.2.0",
		"olm-automatic-overshoot": "1.2.0", "olm-shared-plan": "1.2.0", "olm-bystander": "1.1.0",
	}
}

func TestHealthyRecordingsOfTheRealOLMPass(t *testing.T) {
	alsoMoved := map[string]string{"olm-bystander": "spare", "olm-shared-plan": "global-b"}
	for trace, version := range healthyOperatorTraces() {
		t.Run(trace, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)

			result := f.replay(corpus.Path(t, "traces", trace+".jsonl"), asRecorded)

			f.Expect(result.Verdict).To(Equal(report.Passed), result.Reason)
			f.Expect(result.Hops).To(ConsistOf(And(HaveField("From", "1.0.0"), HaveField("Version", version))))
			if other := alsoMoved[trace]; other != "" {
				f.Expect(result).To(haveNote(other + " in namespace openshift-operators was upgraded too, from 1.0.0 to 1.2.0"))
			}
		})
	}
}

// watchedOn gives a trace that goes on for an hour in which nothing changes, by repeating its last line.
func (f *fixture) watchedOn(trace string) string {
	lines := f.traceLines(trace)
	var last corpus.Event
	f.Expect(json.Unmarshal(lines[len(lines)-1], &last)).To(Succeed())
	last.Time = last.Time.Add(time.Hour)
	repeated, err := json.Marshal(last)
	f.Expect(err).NotTo(HaveOccurred())
	return f.write("longer.jsonl", string(bytes.Join(append(lines, repeated), nil))+"\n")
}

// These recordings end with their last change, which for all but one is before any limit has run out.
func TestBrokenRecordingsOfTheRealOLMNameTheirCauseAndThenFail(t *testing.T) {
	for trace, want := range map[string]struct{ rule, root string }{
		"olm-deployment-never-ready": {"pod-unschedulable", "Deployment/olm-deployment-never-ready/demo"},
		"olm-immutable-selector":     {"immutable-selector", "ClusterServiceVersion/olm-immutable-selector/demo.v1.1.0"},
		"olm-resolution-failed":      {"subscription-unresolvable", "Subscription/olm-resolution-failed/demo"},
		"olm-no-edge":                {"operator-has-no-path", "Subscription/olm-no-edge/demo"},
		"olm-missing-dependency":     {"operator-has-no-path", "Subscription/olm-missing-dependency/demo"},
		"olm-crd-too-strict":         {"crd-blocks-install", "Widget/badcrd/w"},
		"olm-bundle-unpullable":      {"image-cannot-be-pulled", "Job/openshift-marketplace/daf32a4c"},
		"virt-workers-only":          {"operand-unfinished", "KubeVirt/openshift-cnv/kubevirt-kubevirt-hyperconverged"},
	} {
		t.Run(trace, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			onlyCause := HaveField("Causes",
				ConsistOf(And(HaveField("Rule", want.rule), HaveField("Object.String()", HavePrefix(want.root)))))

			atItsEnd := report.Error
			if trace == "olm-deployment-never-ready" {
				atItsEnd = report.Failed // the scheduler has turned its pod down for over ten minutes by then
			}

			f.Expect(f.replay(corpus.Path(t, "traces", trace+".jsonl"), asRecorded)).To(And(HaveField("Verdict", atItsEnd), onlyCause))
			f.Expect(f.replay(f.watchedOn(trace), asRecorded)).To(And(HaveField("Verdict", report.Failed), onlyCause))
		})
	}
}

func TestTheRealVirtOperatorsJobIsNamedUntilItIsDeleted(t *testing.T) {
	f := newFixture(t)

	// The Job was Pending for 76 s, the last 51 of them with the placement set.
	result := f.replay(corpus.Path(t, "traces", "virt-workers-only.jsonl"), func(s *scenario.Scenario) { s.Timings.Confirm = time.Minute })

	f.Expect(result.Verdict).To(Equal(report.Failed))
	job := result.Causes[0]
	f.Expect(job).To(And(HaveField("Object.Kind", "Job"), HaveField("Certainty", diagnose.Proven)))
	f.Expect(job.Remedy).To(And(ContainSubstring("spec.infra.nodePlacement, even to {}, on the HyperConverged"),
		ContainSubstring("delete Job "+job.Object.Name)))
}

// momentsOf gives the cluster after each line of a trace.
func momentsOf(t *testing.T, trace string) (moments []*snapshot.Snapshot) {
	events := corpus.Events(t, trace)
	var kinds []string
	for _, event := range events {
		var object metav1.TypeMeta
		NewWithT(t).Expect(json.Unmarshal(event.Object, &object)).To(Succeed())
		kinds = append(kinds, object.Kind)
	}
	builder := snapshot.NewBuilder(kinds...)
	for _, event := range events {
		NewWithT(t).Expect(builder.Apply(snapshot.Change{Type: event.Type, Object: event.Object})).To(Succeed())
		moments = append(moments, builder.Snapshot(event.Time))
	}
	return moments
}

func TestNoHealthyMomentOfTheRealOLMHasAProvenCause(t *testing.T) {
	slow(t)
	// Each has the number of lines for which it is healthy.
	healthy := map[string]int{"olm-crd-too-strict": 100, "olm-bundle-unpullable": 78, "virt-workers-only": 25}
	for trace := range healthyOperatorTraces() {
		healthy[trace] = len(corpus.Events(t, trace))
	}
	for trace, lines := range healthy {
		t.Run(trace, func(t *testing.T) {
			t.Parallel()
			g := NewWithT(t)
			for line, cluster := range momentsOf(t, trace)[:lines] {
				d := diagnose.Diagnose(cluster, diagnose.Question{})
				g.Expect(append(d.Causes, d.OtherFaults...)).
					NotTo(ContainElement(HaveField("Certainty", diagnose.Proven)), "line %d", line+1)
			}
		})
	}
}

func TestAnOperatorsRecordingThatIsCutBeforeItsHopIsDoneNeverPasses(t *testing.T) {
	slow(t)
	t.Parallel()
	f := newFixture(t)
	lines := f.traceLines("olm-manual")
	// The second plan is approved at line 58, and the old CSV is gone at 91.
	for kept := 58; kept < 91; kept += 2 {
		path := f.write("cut.jsonl", string(bytes.Join(lines[:kept], nil)))
		f.Expect(f.replay(path, asRecorded).Verdict).To(Equal(report.Error), "with %d lines", kept)
	}
}

// approvals is a client that takes any patch, and notes those to InstallPlans.
type approvals struct {
	client.Client
	plans []string
}

func (a *approvals) Patch(_ context.Context, object client.Object, _ client.Patch, _ ...client.PatchOption) error {
	if _, isPlan := object.(*olmv1alpha1.InstallPlan); isPlan {
		a.plans = append(a.plans, object.GetName())
	}
	return nil
}

func TestTheDriverWithholdsTheRealOLMsSharedPlans(t *testing.T) {
	const (
		a       = "- {package: global-a, namespace: openshift-operators}\n"
		b       = "- {package: global-b, namespace: openshift-operators}\n"
		aAndAll = "- {package: global-a, namespace: openshift-operators, alsoUpgrade: [spare, global-b]}\n"
	)
	for name, test := range map[string]struct {
		trace, scenario string
		// subscribed is the line by which the Subscriptions exist, and hop the one at which the first hop begins.
		subscribed, hop int
		approved, says  []string
	}{
		"bystander": {"olm-bystander", withPath("{operator: global-a, to: 1.1.0}", a), 19, 114, nil, []string{
			"not approving install-rg97n for global-a.v1.0.0: it would also upgrade spare from 1.0.0 to 1.1.0",
			"not approving install-npmxf for global-a.v1.1.0: it would also upgrade spare from 1.1.0 to 1.2.0",
		}},
		"bystander, allowed": {
			"olm-bystander", withPath("{operator: global-a, to: 1.1.0}", aAndAll), 19, 114, []string{"install-rg97n", "install-npmxf"},
			[]string{"approve install-npmxf for global-a.v1.1.0, which will also upgrade spare from 1.1.0 to 1.2.0"},
		},
		"shared plan": {
			"olm-shared-plan", withPath("{operator: global-a, to: 1.2.0}, {operator: global-b, to: 1.1.0}", a, b), 12, 125,
			[]string{"install-ts87v"}, []string{
				"not approving install-fjpfr for global-a.v1.1.0: it would also upgrade global-b from 1.0.0 to 1.1.0",
				"not approving install-p67gr for global-a.v1.2.0: it would also upgrade global-b from 1.1.0 to 1.2.0",
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			s, moments := f.load(test.scenario), momentsOf(t, test.trace)
			var patched approvals
			var said []string
			operators := olm.New(driver.Cluster{
				Client:   apicall.Client{Once: &patched},
				Progress: func(step string) { said = append(said, step) },
			}, s)
			installed, err := olm.Targets(moments[test.subscribed], s)
			f.Expect(err).NotTo(HaveOccurred())
			target := converge.Target{Operators: installed}

			for line := test.subscribed; line <= len(moments); line++ {
				if line == test.hop {
					target, err = olm.Aim(s.Path[0], target, "1.0.0")
					f.Expect(err).NotTo(HaveOccurred())
				}
				f.Expect(operators.Reconcile(f.ctx, moments[line-1], target)).To(BeEmpty())
			}

			f.Expect(patched.plans).To(Equal(test.approved))
			f.Expect(said).To(ContainElements(test.says))
		})
	}
}
