package snapshot_test

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"

	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

func TestABuilderFollowsTheChangesBetweenSnapshots(t *testing.T) {
	g := NewWithT(t)
	later := sample.Healthy()
	later.Down("worker-0", 0)
	later.AddPod("shop", "db", "worker-0")
	delete(later, snapshot.Ref{Kind: "Node", Name: "worker-1"})
	builder := snapshot.NewBuilder()

	var earlier *snapshot.Snapshot
	for _, next := range []*snapshot.Snapshot{sample.Healthy().Snapshot(), later.Snapshot()} {
		changes, err := next.ChangesSince(earlier)
		g.Expect(err).NotTo(HaveOccurred())
		for _, change := range changes {
			g.Expect(builder.Apply(change)).To(Succeed())
		}
		earlier = next
	}

	built := builder.Snapshot(sample.Now())
	g.Expect(snapshot.All[*corev1.Node](built)).To(HaveExactElements(
		HaveField("Name", "master-0"),
		And(HaveField("Name", "worker-0"), HaveField("Status.Conditions", ConsistOf(HaveField("Status", corev1.ConditionUnknown)))),
	))
	g.Expect(snapshot.Get[*corev1.Pod](built, "shop", "db")).NotTo(BeNil())
	g.Expect(earlier.ChangesSince(earlier)).To(BeEmpty())
}

func TestAKindThatABuilderWasNotToldOfIsNotServed(t *testing.T) {
	g := NewWithT(t)
	builder := snapshot.NewBuilder("Node")

	g.Expect(builder.Apply(snapshot.Change{Type: "ADDED", Object: json.RawMessage(`{}`)})).To(MatchError(ContainSubstring("its kind")))
	g.Expect(builder.Apply(snapshot.Change{Type: "UPDATED"})).To(MatchError(ContainSubstring("is not ADDED")))

	built := builder.Snapshot(sample.Now())
	g.Expect(built.Coverage("Node")).To(Equal(snapshot.Complete))
	g.Expect(built.Coverage("Pod")).To(Equal(snapshot.NotServed))
}

func TestAskingForAKindThatIsNotWatchedIsNoEmptyList(t *testing.T) {
	g := NewWithT(t)
	watched := snapshot.NewBuilder().Snapshot(sample.Now())

	g.Expect(func() { snapshot.All[*corev1.Secret](watched) }).To(PanicWith(ContainSubstring("does not watch Secret")))
	g.Expect(func() { snapshot.In[*corev1.ConfigMap](watched, "shop") }).To(PanicWith(ContainSubstring("Hop.Client")))
	g.Expect(func() { snapshot.Get[*configv1.Ingress](watched, "", "cluster") }).To(Panic())
	g.Expect(func() { snapshot.All[*eventsv1.Event](watched) }).To(Panic(), "its name is that of a kind which is watched")
}

func TestABuildersSnapshotsStayInOrderAndDoNotChange(t *testing.T) {
	g, builder := NewWithT(t), snapshot.NewBuilder("Node")
	apply := func(event, name, version string) {
		object := fmt.Appendf(nil, `{"apiVersion":"v1","kind":"Node","metadata":{"name":%q,"resourceVersion":%q}}`, name, version)
		g.Expect(builder.Apply(snapshot.Change{Type: event, Object: object})).To(Succeed())
	}
	nodes := func(s *snapshot.Snapshot) (listed []string) {
		for _, node := range s.OfKind("Node") {
			listed = append(listed, node.GetName()+node.GetResourceVersion())
		}
		return listed
	}
	apply("ADDED", "d", "1")
	apply("ADDED", "b", "2")
	first := builder.Snapshot(time.Now())

	apply("ADDED", "c", "3")
	apply("ADDED", "a", "4")
	apply("MODIFIED", "b", "5")
	apply("DELETED", "d", "6")
	apply("ADDED", "e", "7")
	apply("DELETED", "e", "8")

	g.Expect(nodes(builder.Snapshot(time.Now()))).To(Equal([]string{"a4", "b5", "c3"}))
	g.Expect(nodes(first)).To(Equal([]string{"b2", "d1"}))
}
