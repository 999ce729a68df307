package diagnose

import (
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// unproxied explains a workload that should have the Proxy's settings, and does not.
func (w *walk) unproxied(workload snapshot.Object, certainty grading) []Cause {
	version, _ := release.Parse(w.target.Version) // with no version, only annotated workloads are checked
	lacking := platform.LackingProxy(workload, snapshot.Get[*configv1.Proxy](w.cluster, "", platform.ConfigName), version.Minor())
	if len(lacking) == 0 {
		return nil
	}
	return found(ruleUnproxied, certainty, snapshot.RefTo(workload),
		"it lacks the Proxy's %s, so its requests bypass the proxy", strings.Join(lacking, ", ")).
		fix("update to a release whose operator passes the settings on; until then, set the variables on the workload").
		withCommands(getCommand(snapshot.Ref{Kind: "Proxy", Name: platform.ConfigName})).list()
}

// unproxiedDaemon is proven, since it is asked only about a pull that has already failed.
func (w *walk) unproxiedDaemon() []Cause {
	daemon := snapshot.Get[*appsv1.DaemonSet](w.cluster, platform.MachineConfigNamespace, platform.MachineConfigDaemonName)
	if daemon == nil {
		return nil
	}
	return w.unproxied(daemon, Proven)
}
