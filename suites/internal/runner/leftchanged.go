package runner

import (
	"fmt"
	"strings"

	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/redact"
	"github.com/hopcheck/hopcheck/suites/internal/driver/olm"
	"github.com/hopcheck/hopcheck/suites/internal/workload"
)

// leftChanged says what a cluster that outlives the run has that it did not have before.
func (r *Run) leftChanged() (notes []string) {
	if !r.claimed || r.config.Observe || !r.facts.Outlives {
		return nil
	}
	left := func(format string, args ...any) {
		notes = append(notes, "left on the cluster: "+fmt.Sprintf(format, args...))
	}
	var paused, acked []string
	for _, s := range r.steps {
		if !s.Asked {
			continue
		}
		paused = s.Target.Paused
		acked = append(acked, s.hop.Acks...)
		if s.hop.AckAdminGates {
			acked = append(acked, "all for "+s.record.From)
		}
	}
	for _, pool := range paused {
		left(`pool %s is paused; undo with: oc patch mcp/%[1]s --type merge -p '{"spec":{"paused":false}}'`, pool)
	}
	if len(acked) > 0 {
		left("admin gates are acknowledged: %s", strings.Join(acked, ", "))
	}
	cluster := r.env.Source.Snapshot()
	if cv := cluster.Version(); cv != nil && cv.Spec.Channel != r.state.Channel {
		left("the channel is %q, and was %q", cv.Spec.Channel, r.state.Channel)
	}
	if hosted := r.current.Target.HostedCluster(cluster); hosted != nil && r.current.hop.Force {
		if _, forced := hosted.Annotations[hyperv1.ForceUpgradeToAnnotation]; forced {
			left("the HostedCluster is forced to this release, which can block later ones; once it is there, "+
				"run: oc annotate -n %s hostedcluster/%s %s-", hosted.Namespace, hosted.Name, hyperv1.ForceUpgradeToAnnotation)
		}
	}
	for _, pool := range r.scenario.Pools {
		if cluster.Find(snapshot.Ref{Kind: "MachineConfigPool", Name: pool.Name}) != nil {
			left("pool %s exists; remove its nodes' label %s%[1]s, wait for the worker pool, and delete it", pool.Name, platform.RolePrefix)
		}
	}
	for _, operator := range olm.Left(cluster, r.scenario) {
		left("%s", operator)
	}
	if workloads := r.state.Workloads; workloads.Present {
		left("the workloads are in namespace %s; remove them with: oc delete namespace -l %s=%[1]s",
			workloads.Namespace, workload.OwnerLabel)
	}
	for _, change := range r.state.Tests.Changed {
		left("%s", redact.Text(change))
	}
	if owner := r.state.Tests.Owner; owner != "" {
		left("the tests are not torn down; remove their namespaces with: oc delete namespace -l %s=%s", workload.OwnerLabel, owner)
	}
	return notes
}
