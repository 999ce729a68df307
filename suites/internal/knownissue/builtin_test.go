package knownissue

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"

	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/suites/internal/invariant"
)

func TestEachBlipIsAValidKnownIssueOfAnInvariant(t *testing.T) {
	g := NewWithT(t)
	g.Expect(blips()).NotTo(BeEmpty())
	for _, blip := range blips() {
		issue := Issue{Link: blip.Link, Reason: blip.Reason, Expires: "2999-01-01"}
		issue.Match.Check, issue.Versions.Max = blip.Check, blip.Through

		issue.check(blip.Reason, func(path, message string) { t.Errorf("%s: %s", path, message) })

		g.Expect(invariant.Invariants()).To(ContainElement(HaveField("Name", blip.Check)))
		g.Expect(blip.Object+blip.Message).NotTo(BeEmpty(), "it would excuse everything")
	}
}

func TestWhatABlipExcuses(t *testing.T) {
	const unavailable, progressing = "operator-unavailable", "operator-progressing"
	operator := func(name, reason string, impaired time.Duration) invariant.Finding {
		return invariant.Finding{Object: snapshot.Ref{Kind: "ClusterOperator", Name: name}, Reason: reason, Impaired: impaired}
	}
	at := func(version string) func(sample.Cluster) {
		return func(c sample.Cluster) { c.ClusterVersion().Status.Desired.Version = version }
	}
	with := func(topology configv1.TopologyMode) func(sample.Cluster) {
		return func(c sample.Cluster) {
			sample.Get[*configv1.Infrastructure](c, "cluster").Status.ControlPlaneTopology = topology
		}
	}
	registryOn := func(nodes ...string) func(sample.Cluster) {
		return func(c sample.Cluster) { c.AddDeployment("openshift-image-registry", "image-registry", nodes...) }
	}
	usual, fencingJob := at("4.18.3"), operator("etcd", "tnf-auth-job-master-0-647_JobRunning", time.Minute)
	packageServer := "operator-lifecycle-manager-packageserver"
	for name, c := range map[string]struct {
		check   string
		finding invariant.Finding
		cluster func(sample.Cluster)
		// link is the end of the link, or "" if nothing excuses it.
		link string
	}{
		"a known reason":        {unavailable, operator("authentication", "WellKnown_NotReady", 10*time.Minute), usual, "OCPBUGS-20056"},
		"for too long":          {unavailable, operator("authentication", "WellKnown_NotReady", 11*time.Minute), usual, ""},
		"another reason":        {unavailable, operator("authentication", "OAuthServerDeployment_NoPod", time.Second), usual, ""},
		"another operator":      {unavailable, operator("dns", "WellKnown_NotReady", time.Second), usual, ""},
		"another check":         {progressing, operator("authentication", "WellKnown_NotReady", time.Second), usual, ""},
		"any reason":            {"operator-degraded", operator("kube-apiserver", "Whatever", time.Minute), at("5.0.1"), "OCPBUGS-38661"},
		"a pattern":             {progressing, operator("storage", "AWSEBS_Deploying", 0), at("4.22.9"), "OCPBUGS-62634"},
		"one that is fixed":     {progressing, operator("storage", "AWSEBS_Deploying", time.Minute), at("5.0.1"), ""},
		"one with a later bug":  {unavailable, operator("ingress", "IngressUnavailable", time.Minute), at("5.0.1"), "OCPBUGS-92835"},
		"no reason":             {progressing, operator(packageServer, "", time.Minute), usual, "OCPBUGS-63672"},
		"a reason, and not one": {progressing, operator(packageServer, "Stuck", time.Minute), usual, ""},
		"with fencing":          {unavailable, fencingJob, with(configv1.DualReplicaTopologyMode), "operators.go"},
		"with an arbiter":       {unavailable, fencingJob, with(configv1.HighlyAvailableArbiterMode), "operators.go"},
		"with three masters":    {unavailable, fencingJob, usual, ""},
		"one registry":          {unavailable, operator("image-registry", "NoReplicas", time.Minute), registryOn("a"), "OCPBUGS-22382"},
		"two registries":        {unavailable, operator("image-registry", "NoReplicas", time.Minute), registryOn("a", "b"), ""},
		"a container": {
			"container-crashes", invariant.Finding{Message: "container ovn-acl-logging: exit code 1"}, usual, "OCPBUGS-42344",
		},
		"a longer name": {"container-crashes", invariant.Finding{Message: "container kube-multus-2: exit code 1"}, usual, ""},
	} {
		t.Run(name, func(t *testing.T) {
			g, cluster := NewWithT(t), sample.Healthy()
			c.cluster(cluster)

			blip, known := BuiltIn(c.check, c.finding, cluster.Snapshot())

			g.Expect(known).To(Equal(c.link != ""))
			g.Expect(blip.Link).To(HaveSuffix(c.link))
		})
	}
}
