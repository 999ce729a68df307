package live

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/expression"
	"github.com/hopcheck/hopcheck/internal/usage"
)

// operand is an object that a scenario judges, and the fields that it reads of it.
type operand struct {
	scenario.Operand
	fields []expression.Path
}

func (c *Cluster) watchOperands() error {
	var all []operand
	for _, operator := range c.options.Scenario.Operators {
		operator = operator.WithDefaults()
		for _, given := range operator.Converged {
			fields, err := expression.Fields(given.Expression)
			if err != nil {
				return usage.Mark(err)
			}
			if given.Namespace == "" {
				given.Namespace = operator.Namespace
			}
			all = append(all, operand{given, fields})
		}
	}
	for _, o := range all {
		if err := c.WatchKindWhere(c.Context, o.APIVersion, o.Kind, keepOperands(all)); err != nil {
			return usage.Mark(err)
		}
	}
	return nil
}

// keepOperands holds only what is judged, since a kind such as ConfigMap can have anything in its other objects and fields.
func keepOperands(all []operand) func(*unstructured.Unstructured) bool {
	return func(object *unstructured.Unstructured) bool {
		fields := []expression.Path{{"apiVersion"}, {"kind"}, {"metadata"}, {"status"}}
		named := false
		for _, o := range all {
			inPlace := object.GetNamespace() == "" || object.GetNamespace() == o.Namespace
			if o.Kind == object.GetKind() && o.Name == object.GetName() && inPlace {
				fields, named = append(fields, o.fields...), true
			}
		}
		expression.Prune(object.Object, fields)
		return named
	}
}
