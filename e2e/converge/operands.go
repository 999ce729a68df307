package converge

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/expression"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/usage"
)

// NotYetThere is the fact about an object that the run, or an operator, has still to create.
const NotYetThere = "does not exist yet"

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
				return Installation{snapshot.RefTo(extension), true, extension.Status.Install.Bundle.Version, extensionFact(extension) == ""}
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
				found.Version, found.Running = csv.Spec.Version.String(), csv.Status.Phase == olmv1alpha1.CSVPhaseSucceeded
			}
		}
		return found
	}
	return Installation{Object: snapshot.Ref{Kind: "Subscription", Namespace: o.Namespace, Name: o.Package}}
}

// Compare gives 0 for a version that the target is satisfied with, -1 for one below it, and 1 for one beyond.
func (o OperatorTarget) Compare(version string) int {
	wanted, unset := release.Parse(o.Version)
	left, anyVersion := release.Parse(o.After)
	got, err := release.Parse(version)
	switch {
	case unset != nil && (anyVersion != nil || (err == nil && got.Compare(left) > 0)):
		return 0
	case unset != nil:
		return -1
	case err != nil:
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

// Unconverged gives the operands that have not caught up with the installed version.
func (o OperatorTarget) Unconverged(cluster *snapshot.Snapshot) []Blocker {
	blockers, _ := o.evaluate(cluster) // an expression that is refused blocks too
	return blockers
}

// CheckExpressions gives an error if one of the operands' expressions is too costly to work out on this cluster.
func (o OperatorTarget) CheckExpressions(cluster *snapshot.Snapshot) error {
	_, refused := o.evaluate(cluster)
	return refused
}

func (o OperatorTarget) evaluate(cluster *snapshot.Snapshot) (blockers []Blocker, refused error) {
	version := o.Installation(cluster).Version
	for _, operand := range o.Operands {
		ref := snapshot.Ref{Kind: operand.Kind, Namespace: cmp.Or(operand.Namespace, o.Namespace), Name: operand.Name}
		object := cluster.Find(ref)
		if object == nil {
			object = cluster.Find(snapshot.Ref{Kind: operand.Kind, Name: operand.Name})
		}
		if object == nil {
			blockers = append(blockers, Blocker{Object: ref, Fact: NotYetThere})
			continue
		}
		self, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
		if err == nil {
			err = expression.Holds(operand.Expression, self, version)
		}
		if errors.Is(err, expression.ErrTooCostly) {
			refused = usage.Errorf("the scenario's expression for %s: %w", snapshot.RefTo(object), err)
		}
		if err != nil {
			blockers = append(blockers, Blocker{snapshot.RefTo(object), fmt.Sprintf("has not converged at %s, by the scenario's expression: %v", version, err)})
		}
	}
	return blockers, refused
}

// judgeOperands is the last word on an operator: OLM calls it installed long before its operand has moved.
func (j *judgement) judgeOperands() Result {
	var kinds []string
	for _, operator := range j.target.Operators {
		for _, operand := range operator.Operands {
			if j.cluster.Coverage(operand.Kind) == snapshot.Forbidden {
				return Result{Goal: Operands, State: Unknown, Reason: "forbidden to list and watch " + operand.Kind}
			}
			kinds = append(kinds, operand.Kind)
		}
	}
	j.notes = nil
	if forbidden := j.forbiddenOperands(); len(forbidden) > 0 {
		return Result{Goal: Operands, State: Unknown, Reason: "forbidden to list " + strings.Join(forbidden, ", ") + ", which your rules need"}
	}
	unseen, own := j.notes, j.ownOperands(kinds)
	if len(kinds)+len(own) == 0 {
		return Result{Goal: Operands, State: NotApplicable, Reason: "the scenario names no operand, and none was found", Notes: unseen}
	}
	var all []Blocker
	for _, operator := range j.target.Operators {
		blockers, refused := operator.evaluate(j.cluster)
		if refused != nil {
			return Result{Goal: Operands, State: Unknown, Reason: refused.Error()}
		}
		if installed := operator.Installation(j.cluster); len(blockers) == 0 && len(operator.Operands) > 0 && operator.Compare(installed.Version) != 0 {
			blockers = []Blocker{{installed.Object, "its operands cannot be at " + operator.Wanted() + " before it is"}}
		}
		all = append(all, blockers...)
	}
	return j.judge(j.cluster, definition{goal: Operands, check: func(*judgement) {
		j.blockers, j.notes = all, unseen
		j.judgeHealth(own)
	}})
}

func (j *judgement) targetOperators() {
	for _, operator := range j.target.Operators {
		switch installed := operator.Installation(j.cluster); {
		case !installed.Exists:
			j.blockRef(installed.Object, NotYetThere)
		case operator.Compare(installed.Version) != 0:
			j.blockRef(installed.Object, "at %s, not %s", cmp.Or(installed.Version, "no version"), operator.Wanted())
		case !installed.Running:
			j.blockRef(installed.Object, "%s is not running yet", cmp.Or(installed.Version, "its first version"))
		}
	}
}
