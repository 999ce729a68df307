package openshift

import (
	"context"
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	apiequality "k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// put creates an object, or merges it into the one that exists, in whichever version the cluster
// serves: budgets are only v1beta1 before Kubernetes 1.21.
func (s *StandIn) put(ctx context.Context, object client.Object) error {
	kind, err := apiutil.GVKForObject(object, s.client.Scheme())
	if err != nil {
		return err
	}
	mapping, err := s.client.RESTMapper().RESTMapping(kind.GroupKind())
	if err != nil {
		return err
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return err
	}
	served := &unstructured.Unstructured{Object: fields}
	served.SetGroupVersionKind(mapping.GroupVersionKind)
	if err = s.client.Create(ctx, served); apierrors.IsAlreadyExists(err) {
		err = s.client.Patch(ctx, served, client.Merge)
	}
	if err != nil {
		return fmt.Errorf("put %s %s: %w", kind.Kind, object.GetName(), err)
	}
	return nil
}

// patch sends the difference between two states of an object, if it is still in the first.
func (s *StandIn) patch(ctx context.Context, before, after client.Object) error {
	if apiequality.Semantic.DeepEqual(before, after) {
		return nil
	}
	return s.client.Patch(ctx, after, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}

// publish writes an object's status if it has changed.
func (s *StandIn) publish(ctx context.Context, before, after client.Object) error {
	if apiequality.Semantic.DeepEqual(before, after) {
		return nil
	}
	return s.client.Status().Update(ctx, after)
}

// conditions are those of a ClusterVersion or ClusterOperator.
type conditions struct {
	list *[]configv1.ClusterOperatorStatusCondition
}

func (c conditions) set(name string, holds bool, reason, message string) {
	status := configv1.ConditionFalse
	if holds {
		status = configv1.ConditionTrue
	}
	c.setStatus(name, status, reason, message)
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
	*c.list = slices.DeleteFunc(*c.list, func(condition configv1.ClusterOperatorStatusCondition) bool { return string(condition.Type) == name })
}
