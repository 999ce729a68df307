package converge

import (
	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// OperatorTarget is an operator that must be installed, and whose operands must have converged.
type OperatorTarget struct {
	Namespace string `json:"namespace"`
	Package   string `json:"package"`
	Extension bool   `json:"extension,omitempty"`
	// Version is a version or a minor to reach, or "" for whatever is installed.
	Version string `json:"version,omitempty"`
	// After is set in place of Version where any newer version than this one will do.
	After    string             `json:"after,omitempty"`
	Operands []scenario.Operand `json:"operands,omitempty"`
	// AlsoUpgrade names the other packages that an InstallPlan for this operator may move.
	AlsoUpgrade []string `json:"alsoUpgrade,omitempty"`
	// Stops are what the operator's hops ask for, in order. No plan for another operator may take it past the next.
	Stops []string `json:"stops,omitempty"`
}

// Installation is how an operator stands in OLM.
type Installation struct {
	// Object is its Subscription or ClusterExtension, and Exists is false until that is created.
	Object snapshot.Ref
	Exists bool
	// Version is what OLM has installed, and Running is true once that version's own pods are up.
	Version string
	Running bool
}

// Installation finds the operator by its package, so that one which was there already counts.
func (o OperatorTarget) Installation(cluster *snapshot.Snapshot) Installation {
	if o.Extension {
		for _, extension := range snapshot.All[*platform.ClusterExtension](cluster) {
			if extension.Spec.Source.Catalog.PackageName == o.Package {
				return Installation{
					snapshot.RefTo(extension), true, extension.Status.Install.Bundle.Version, extensionFact(extension) == "",
				}
			}
		}
		return Installation{Object: snapshot.Ref{Kind: "ClusterExtension", Name: o.Package}}
	}
	for _, subscription := range snapshot.In[*olmv1alpha1.Subscription](cluster, o.Namespace) {
		if subscription.Spec == nil || subscription.Spec.Package != o.Package {
			continue
		}
		found := Installation{Object: snapshot.RefTo(subscription), Exists: true}
		// installedCSV lags the CSV's creation by some seconds.
		for _, name := range []string{subscription.Status.InstalledCSV, subscription.Status.CurrentCSV} {
			if csv := snapshot.Get[*olmv1alpha1.ClusterServiceVersion](cluster, o.Namespace, name); csv != nil {
				found.Version = csv.Spec.Version.String()
				found.Running = csv.Status.Phase == olmv1alpha1.CSVPhaseSucceeded
			}
		}
		return found
	}
	return Installation{Object: snapshot.Ref{Kind: "Subscription", Namespace: o.Namespace, Name: o.Package}}
}

// Compare gives 0 for a version that the target is satisfied with, -1 for one below it, and 1 for one beyond.
func (o OperatorTarget) Compare(version string) int {
	wanted, versionErr := release.Parse(o.Version)
	after, afterErr := release.Parse(o.After)
	got, err := release.Parse(version)
	switch {
	case versionErr != nil && (afterErr != nil || (err == nil && got.Compare(after) > 0)):
		return 0
	case versionErr != nil || err != nil:
		return -1
	case !wanted.Exact():
		return got.Minor().Compare(wanted.Minor())
	}
	return got.Compare(wanted)
}

// Wanted says what version the target asks for, or gives "" if any will do.
func (o OperatorTarget) Wanted() string {
	if o.Version == "" && o.After != "" {
		return "a version after " + o.After
	}
	return o.Version
}

// Overshoots reports whether a version is beyond the target. An unknown version may be, so it counts too.
func (o OperatorTarget) Overshoots(version string) bool {
	return o.Compare(version) > 0 || (o.Version != "" && version == "")
}

// nextStop gives the first of the Stops that a version has not reached, or "".
func (o OperatorTarget) nextStop(version string) string {
	for _, stop := range o.Stops {
		if (OperatorTarget{Version: stop}).Compare(version) < 0 {
			return stop
		}
	}
	return ""
}
