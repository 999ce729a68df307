package converge

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/expression"
	"github.com/hopcheck/hopcheck/internal/usage"
)

// NotYetThere is the fact about an object that the run, or an operator, has still to create.
const NotYetThere = "does not exist yet"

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
			blockers = append(blockers,
				Blocker{snapshot.RefTo(object), fmt.Sprintf("has not converged at %s, by the scenario's expression: %v", version, err)})
		}
	}
	return blockers, refused
}

// judgeOperands checks the operators' own objects. OLM calls an operator installed long before those have been upgraded.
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
		return Result{
			Goal:   Operands,
			State:  Unknown,
			Reason: "forbidden to list " + strings.Join(forbidden, ", ") + ", which your rules need",
		}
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
		installed := operator.Installation(j.cluster)
		if len(blockers) == 0 && len(operator.Operands) > 0 && operator.Compare(installed.Version) != 0 {
			blockers = []Blocker{{installed.Object, "its operands cannot be at " + operator.Wanted() + " before it is"}}
		}
		all = append(all, blockers...)
	}
	return j.judge(j.cluster, definition{goal: Operands, check: func(*judgement) {
		j.blockers, j.notes = all, unseen
		j.judgeHealth(own)
	}})
}
