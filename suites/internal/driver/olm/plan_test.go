package olm

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/apicall"
	"github.com/hopcheck/hopcheck/suites/internal/driver"
	"github.com/hopcheck/hopcheck/suites/internal/scripted"
)

// planned gives a hop's changes as lines, each with its permissions, on a cluster that has the operator "demo" in namespace "operators".
func planned(t *testing.T, operator scenario.Operator, hop scenario.Hop) (lines []string) {
	g, state := NewWithT(t), sample.Healthy()
	state.AddDemo("1.0.0", "1.0.0")
	before := state.Snapshot()
	cluster := scripted.New(t.Context(), state)
	config, _ := cluster.Config() // a scripted cluster has no error to give
	client, err := apicall.New(config)
	g.Expect(err).NotTo(HaveOccurred())
	s := &scenario.Scenario{Operators: []scenario.Operator{operator}, Path: []scenario.Hop{{Operator: operator.Package, To: "2.0.0"}}}

	for _, change := range New(driver.Cluster{Client: client}, s).Plan(hop, before) {
		line := change.Description
		for _, need := range change.Needs {
			line += fmt.Sprintf(" [%s]",
				strings.Join(strings.Fields(fmt.Sprintln(need.Verb, need.Resource, need.Namespace, need.Name)), " "))
		}
		lines = append(lines, line)
	}
	g.Expect(cluster.Writes()).To(BeEmpty())
	return lines
}

func TestThePlanOfAnInstall(t *testing.T) {
	g := NewWithT(t)
	widget := scenario.Operator{Package: "widget", StartingCSV: "widget.v1.0.0", Approval: "Automatic", Manifests: []json.RawMessage{
		[]byte(`{"apiVersion": "widget.test/v1", "kind": "Widget", "metadata": {"name": "a"}}`),
		[]byte(`{"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": "b"}}`),
	}}
	g.Expect(planned(t, widget, scenario.Hop{})).To(HaveExactElements(
		"create Namespace widget [create namespaces]",
		And(HavePrefix("create OperatorGroup widget/widget"), HaveSuffix("[create operatorgroups.operators.coreos.com widget]")),
		And(ContainSubstring("to widget.v1.0.0"), ContainSubstring("under Manual"),
			HaveSuffix("[create subscriptions.operators.coreos.com widget]")),
		ContainSubstring("[patch installplans.operators.coreos.com widget]"),
		HaveSuffix("[create widgets.widget.test widget]"),
		HaveSuffix("[create storageclasses.storage.k8s.io]"),
	))

	g.Expect(planned(t, scenario.Operator{Package: "demo", Namespace: "operators"}, scenario.Hop{})).To(BeEmpty())

	g.Expect(planned(t, scenario.Operator{Package: "widget", Extension: true, StartingVersion: "1.0.0"}, scenario.Hop{})).
		To(HaveExactElements(
			HavePrefix("create Namespace"),
			HaveSuffix("[bind clusterroles.rbac.authorization.k8s.io cluster-admin]"),
			HavePrefix("create ClusterExtension widget at 1.0.0"),
		))
}

func TestThePlanOfAHopNamesWhoElseIsInTheNamespace(t *testing.T) {
	g, hop := NewWithT(t), scenario.Hop{Operator: "widget", To: "2.0.0", Channel: "fast"}
	widget := scenario.Operator{Package: "widget", Namespace: "operators", Approval: "Automatic"}
	g.Expect(planned(t, widget, hop)).To(HaveExactElements(
		"set the channel of Subscription operators/widget to fast [patch subscriptions.operators.coreos.com operators widget]",
		ContainSubstring("to Automatic approval until OLM has planned 2.0.0"),
		HavePrefix("annotate Subscription operators/widget"),
		ContainSubstring("a plan that also moves demo is not approved"),
	))

	widget.AlsoUpgrade = []string{"demo"}
	g.Expect(planned(t, widget, hop)).To(ContainElement(And(ContainSubstring("any update of demo"), Not(ContainSubstring("not approved")))))

	g.Expect(planned(t, scenario.Operator{Package: "widget", Extension: true}, hop)).To(ContainElement(
		And(HavePrefix("set the version of ClusterExtension widget to 2.0.0"),
			HaveSuffix("[patch clusterextensions.olm.operatorframework.io widget]"))))
}
