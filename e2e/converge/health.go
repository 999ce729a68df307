package converge

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hopcheck/hopcheck/e2e/internal/health"
	"github.com/hopcheck/hopcheck/e2e/internal/lookup"
	"github.com/hopcheck/hopcheck/e2e/rules"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// notedOperands keeps a cluster with many unwell applications from burying its diagnosis in notes.
const notedOperands = 5

// ownOperands gives the operators' own objects that a scenario leaves to be judged by their health.
func (j *judgement) ownOperands(namedKinds []string) []*unstructured.Unstructured {
	return slices.DeleteFunc(j.cluster.Custom(), func(object *unstructured.Unstructured) bool {
		described := j.target.Rules != nil && slices.ContainsFunc(j.target.Rules.Operands, func(operand rules.Operand) bool {
			return operand.GroupKind() == object.GroupVersionKind().GroupKind()
		})
		return slices.Contains(namedKinds, object.GetKind()) || (!described && !platform.OfAnOperator(object.GroupVersionKind().Group))
	})
}

// judgeHealth blocks only on an object whose meaning is known, and that is part of an operator's own install.
func (j *judgement) judgeHealth(objects []*unstructured.Unstructured) {
	reader := health.NewReader(j.target.Rules)
	unwell := 0
	for _, object := range objects {
		state := reader.Of(object)
		switch {
		case matchesAny(j.target.Exclude, object.GetNamespace()):
		case state.Unconverged() && (state.Described || j.belongsToInstall(object)):
			j.block(object, "%s", state.Message)
		case state.Unconverged() || state.State == health.Doubtful:
			unwell++
			if unwell <= notedOperands {
				j.note("%s may be unhealthy, but hopcheck does not wait for it: %s", snapshot.RefTo(object), state.Message)
			}
		}
	}
	if unwell > notedOperands {
		j.note("%d more custom resources of operators may be unhealthy", unwell-notedOperands)
	}
}

// belongsToInstall reports whether an object is part of the operator's own install, and not something that a user asked for,
// such as a certificate or a VM.
func (j *judgement) belongsToInstall(object *unstructured.Unstructured) bool {
	namespace := object.GetNamespace()
	if namespace != "" && !j.judged(namespace) {
		return false
	}
	if csv := lookup.OperatorOf(j.cluster, object); csv != nil && (namespace == "" || namespace == csv.Namespace) {
		return true
	}
	// Installs have these two conditions, where requests have only Ready. Of a cluster-wide install there is one.
	if health.Condition(object, "Degraded").True() || health.Condition(object, "Available").False() {
		if namespace != "" || len(j.cluster.OfKind(object.GetKind())) == 1 {
			return true
		}
	}
	return slices.ContainsFunc(j.cluster.Workloads(), func(workload snapshot.Object) bool {
		name := workload.GetName()
		besideOperator := workload.GetNamespace() == namespace &&
			(strings.Contains(name, "operator") || strings.HasSuffix(name, "-controller-manager"))
		return besideOperator || (lookup.Owns(object, workload) && j.judged(workload.GetNamespace()))
	})
}

// forbiddenOperands gives the kinds of a user's own operands that may not be read. It notes those of the shipped ones.
func (j *judgement) forbiddenOperands() (kinds []string) {
	for _, kind := range health.ShippedKinds() {
		if j.cluster.Coverage(kind.Kind) == snapshot.Forbidden {
			j.note("forbidden to list %s, so its health was not checked", kind)
		}
	}
	for _, kind := range j.target.Rules.Kinds() {
		if j.cluster.Coverage(kind.Kind) == snapshot.Forbidden {
			kinds = append(kinds, kind.String())
		}
	}
	return kinds
}
