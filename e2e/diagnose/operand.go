package diagnose

import (
	"slices"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

// operand explains an object that the scenario's expression finds unconverged, by its operator's namespace.
func (w *walk) operand(ref snapshot.Ref) []Cause {
	i := slices.IndexFunc(w.asked.Operators, func(operator converge.OperatorTarget) bool {
		return slices.ContainsFunc(operator.Operands, func(operand scenario.Operand) bool { return operand.Kind == ref.Kind && operand.Name == ref.Name })
	})
	if i < 0 {
		return w.kubeVirt(ref)
	}
	if w.unconverged[ref] == "" {
		return nil
	}
	operator := w.asked.Operators[i]
	installed := operator.Installation(w.cluster)
	if !installed.Running {
		return w.explain(installed.Object)
	}
	return firstOf(
		func() []Cause { return slices.Concat(w.namespace(operator.Namespace), w.namespace(ref.Namespace)) },
		func() []Cause {
			return w.orDenied(operator.Namespace, "", found(ruleOperandUnfinished, Suspect, ref, "%s", w.unconverged[ref]).
				fix("read its status and its operator's log, and check the scenario's expression")).list()
		},
	)
}
