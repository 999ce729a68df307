package converge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

func (j *judgement) operators() {
	operators := snapshot.All[*configv1.ClusterOperator](j.cluster)
	if len(operators) == 0 {
		j.missing(snapshot.Ref{Kind: "ClusterOperator", Name: "kube-apiserver"})
	}
	for _, name := range platform.CoreOperators() {
		ref := snapshot.Ref{Kind: "ClusterOperator", Name: name}
		deployed := len(snapshot.In[*appsv1.Deployment](j.cluster, "openshift-"+name+"-operator")) > 0
		if deployed && len(operators) > 0 && j.cluster.Find(ref) == nil {
			j.missing(ref)
		}
	}
	for _, operator := range operators {
		var facts []string
		if j.behind(operator) {
			facts = append(facts, fmt.Sprintf("at %s, not %s",
				cmp.Or(platform.ReportedVersion(operator), "no version"), platform.ReleaseName(j.target.release())))
		}
		if available := platform.OperatorCondition(operator, "Available"); !available.True() {
			facts = append(facts, available.String())
		}
		for _, name := range []string{"Degraded", "Progressing"} {
			// Operators outside the release, and a few old ones, leave out the conditions that are fine.
			if condition := platform.OperatorCondition(operator, name); condition.Present() && !condition.False() {
				facts = append(facts, condition.String())
			}
		}
		if len(facts) > 0 {
			j.block(operator, "%s", strings.Join(facts, "; "))
		}
	}
}

func (j *judgement) behind(operator *configv1.ClusterOperator) bool {
	reported := platform.ReportedVersion(operator)
	if j.target.Version == "" && j.target.Image == "" {
		return false
	}
	return (reported == "" || reported != j.target.Version) && j.inRelease(operator, reported)
}

// inRelease is false for the operators that managed services add, which have versions of their own.
func (j *judgement) inRelease(operator *configv1.ClusterOperator, reported string) bool {
	version := j.cluster.Version()
	if reported == "" || version == nil {
		return true
	}
	for key := range operator.Annotations {
		if strings.Contains(key, ".release.openshift.io/") {
			return true
		}
	}
	return strings.HasPrefix(reported, "4.") || strings.HasPrefix(reported, "5.") ||
		slices.ContainsFunc(operator.OwnerReferences, func(o metav1.OwnerReference) bool { return o.Kind == "ClusterVersion" }) ||
		slices.ContainsFunc(version.Status.History, func(entry configv1.UpdateHistory) bool { return entry.Version == reported })
}
