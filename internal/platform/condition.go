// Package platform reads what OpenShift and Kubernetes objects say about themselves.
// It holds upstream's names and conventions, and makes no judgement.
package platform

import (
	"fmt"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"

	"github.com/hopcheck/hopcheck/internal/redact"
)

// MessageLimit bounds a quoted message. Operators write some of several kilobytes.
const MessageLimit = 600

// Condition is a status condition of any kind. An absent one has an empty Status.
type Condition struct {
	Type, Status, Reason, Message string
	Since                         time.Time
}

// True reports Status=True. Unknown and absent are neither True nor False.
func (c Condition) True() bool { return c.Status == "True" }

// False reports Status=False.
func (c Condition) False() bool { return c.Status == "False" }

// Present reports whether the object has the condition at all.
func (c Condition) Present() bool { return c.Status != "" }

func (c Condition) String() string {
	if !c.Present() {
		return "no " + c.Type + " condition"
	}
	text := c.Type + "=" + c.Status
	if c.Reason != "" {
		text += fmt.Sprintf(" (%s)", c.Reason)
	}
	if c.Message != "" {
		text += ": " + c.Message
	}
	return redact.Line(text, MessageLimit)
}

func find[T any](conditions []T, name string, read func(*T) Condition) Condition {
	for i := range conditions {
		if condition := read(&conditions[i]); condition.Type == name {
			return condition
		}
	}
	return Condition{Type: name}
}

func configCondition(c *configv1.ClusterOperatorStatusCondition) Condition {
	return Condition{string(c.Type), string(c.Status), c.Reason, c.Message, c.LastTransitionTime.Time}
}

// VersionCondition finds a condition of the ClusterVersion.
func VersionCondition(cv *configv1.ClusterVersion, name string) Condition {
	return find(cv.Status.Conditions, name, configCondition)
}

// OperatorCondition finds a condition of a ClusterOperator.
func OperatorCondition(operator *configv1.ClusterOperator, name string) Condition {
	return find(operator.Status.Conditions, name, configCondition)
}

// PoolCondition finds a condition of a MachineConfigPool.
func PoolCondition(pool *mcfgv1.MachineConfigPool, name string) Condition {
	return find(pool.Status.Conditions, name, func(c *mcfgv1.MachineConfigPoolCondition) Condition {
		return Condition{string(c.Type), string(c.Status), c.Reason, c.Message, c.LastTransitionTime.Time}
	})
}

// NodeCondition finds a condition of a Node.
func NodeCondition(node *corev1.Node, name string) Condition {
	return find(node.Status.Conditions, name, func(c *corev1.NodeCondition) Condition {
		return Condition{string(c.Type), string(c.Status), c.Reason, c.Message, c.LastTransitionTime.Time}
	})
}

// PodCondition finds a condition of a Pod.
func PodCondition(pod *corev1.Pod, name string) Condition {
	return find(pod.Status.Conditions, name, func(c *corev1.PodCondition) Condition {
		return Condition{string(c.Type), string(c.Status), c.Reason, c.Message, c.LastTransitionTime.Time}
	})
}

// DeploymentCondition finds a condition of a Deployment.
func DeploymentCondition(deployment *appsv1.Deployment, name string) Condition {
	return find(deployment.Status.Conditions, name, func(c *appsv1.DeploymentCondition) Condition {
		return Condition{string(c.Type), string(c.Status), c.Reason, c.Message, c.LastTransitionTime.Time}
	})
}

// ReplicaSetCondition finds a condition of a ReplicaSet.
func ReplicaSetCondition(set *appsv1.ReplicaSet, name string) Condition {
	return find(set.Status.Conditions, name, func(c *appsv1.ReplicaSetCondition) Condition {
		return Condition{string(c.Type), string(c.Status), c.Reason, c.Message, c.LastTransitionTime.Time}
	})
}

// APIServiceCondition finds a condition of an APIService.
func APIServiceCondition(api *apiregistrationv1.APIService, name string) Condition {
	return find(api.Status.Conditions, name, func(c *apiregistrationv1.APIServiceCondition) Condition {
		return Condition{string(c.Type), string(c.Status), c.Reason, c.Message, c.LastTransitionTime.Time}
	})
}

// JobCondition finds a condition of a Job.
func JobCondition(job *batchv1.Job, name string) Condition {
	return find(job.Status.Conditions, name, func(c *batchv1.JobCondition) Condition {
		return Condition{string(c.Type), string(c.Status), c.Reason, c.Message, c.LastTransitionTime.Time}
	})
}

// SubscriptionCondition finds a condition of a Subscription. OLM leaves some without a time.
func SubscriptionCondition(subscription *olmv1alpha1.Subscription, name string) Condition {
	return find(subscription.Status.Conditions, name, func(c *olmv1alpha1.SubscriptionCondition) Condition {
		since := subscription.Status.LastUpdated.Time
		if c.LastTransitionTime != nil {
			since = c.LastTransitionTime.Time
		}
		return Condition{string(c.Type), string(c.Status), c.Reason, c.Message, since}
	})
}

// PlanCondition finds a condition of an InstallPlan.
func PlanCondition(plan *olmv1alpha1.InstallPlan, name string) Condition {
	return find(plan.Status.Conditions, name, func(c *olmv1alpha1.InstallPlanCondition) Condition {
		condition := Condition{Type: string(c.Type), Status: string(c.Status), Reason: string(c.Reason), Message: c.Message}
		if c.LastTransitionTime != nil {
			condition.Since = c.LastTransitionTime.Time
		}
		return condition
	})
}
