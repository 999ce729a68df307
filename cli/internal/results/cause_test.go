package results

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

// failure takes objects as Kind/name or Kind/namespace/name. The first is at fault, and the others are its chain.
func failure(objects string) Run {
	cause := diagnose.Cause{Rule: "crash", Certainty: diagnose.Proven, Blocking: true}
	for object := range strings.FieldsSeq(objects) {
		parts := strings.Split(object, "/")
		ref := snapshot.Ref{Kind: parts[0], Namespace: strings.Join(parts[1:len(parts)-1], ""), Name: parts[len(parts)-1]}
		cause.Chain = append(cause.Chain, diagnose.Link{Object: ref})
	}
	cause.Object = cause.Chain[0].Object
	return Run{Result: report.Result{Verdict: report.Failed, Causes: []diagnose.Cause{cause}}}
}

func TestACauseIsKnownOnAnotherCluster(t *testing.T) {
	for _, test := range []struct {
		first, second string
		same          bool
	}{
		{"Pod/a/dns-5d9c7b6f4d-x2k9p", "Pod/a/dns-7f8b9c5d6c-q7w4z", true},
		{"Pod/a/db-0", "Pod/a/db-2", true},
		{"Pod/a/prune-28912345-x2k9p", "Pod/a/prune-28913001-q7w4z", true},
		{"Node/worker-0", "Node/ip-10-0-1-2.ec2.internal", true},
		{"Pod/openshift-etcd/etcd-ci-op-1a2b-master-0", "Pod/openshift-etcd/etcd-ci-op-3c4d-master-1", true},
		{"Pod/a/haproxy-one.test Node/one.test", "Pod/a/haproxy-two.test Node/two.test", true},
		{"MachineConfig/rendered-worker-" + strings.Repeat("a1", 16), "MachineConfig/rendered-worker-" + strings.Repeat("b2", 16), true},
		{"ClusterServiceVersion/a/demo.v1.2.0", "ClusterServiceVersion/a/demo.v1.3.0", true},
		{"Pod/a/dns-5d9c7b6f4d-x2k9p", "Pod/b/dns-5d9c7b6f4d-x2k9p", false},
		{"Pod/openshift-etcd/etcd-master-0", "Pod/openshift-etcd/etcd-guard-master-0", false},
		{"Test/OCPBUGS-1", "Test/OCPBUGS-2", false},
		{"Deployment/a/router Test/replicas", "Deployment/a/router Test/labels", false},
	} {
		NewWithT(t).Expect(failure(test.first).FailsFor(failure(test.second).Cause())).To(Equal(test.same), "%v", test)
	}
}

func TestOnlyWhatBlockedARunIsItsCause(t *testing.T) {
	g, dns, both := NewWithT(t), failure("Pod/a/dns"), failure("Pod/a/etcd")
	both.Causes = append(both.Causes, dns.Causes...)
	g.Expect(both.FailsFor(dns.Cause())).To(BeTrue())
	g.Expect(dns.FailsFor(both.Cause())).To(BeFalse())
	both.Causes[1].Blocking = false
	g.Expect(both.FailsFor(dns.Cause())).To(BeFalse())
	dns.Verdict = report.Error
	g.Expect(dns.FailsFor(dns.Cause())).To(BeFalse())
}
