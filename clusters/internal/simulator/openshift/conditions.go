package openshift

import (
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hopcheck/hopcheck/clusters/internal/simulator/manager"
)

// conditions are those of a ClusterVersion or ClusterOperator.
type conditions struct {
	list *[]configv1.ClusterOperatorStatusCondition
}

func (c conditions) set(name string, holds bool, reason, message string) {
	c.setStatus(name, manager.Status[configv1.ConditionStatus](holds), reason, message)
}

func (c conditions) setStatus(name string, status configv1.ConditionStatus, reason, message string) {
	next := configv1.ClusterOperatorStatusCondition{
		Type: configv1.ClusterStatusConditionType(name), Status: status, Reason: reason, Message: message, LastTransitionTime: metav1.Now(),
	}
	for i, before := range *c.list {
		if before.Type == next.Type {
			if before.Status == status {
				next.LastTransitionTime = before.LastTransitionTime
			}
			(*c.list)[i] = next
			return
		}
	}
	*c.list = append(*c.list, next)
}

func (c conditions) remove(name string) {
	*c.list = slices.DeleteFunc(*c.list, func(condition configv1.ClusterOperatorStatusCondition) bool {
		return string(condition.Type) == name
	})
}
