package platform

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// VirtualMachineInstance holds the few fields of KubeVirt's type that decide whether a VM can
// leave its node. They have not changed since the API became v1.
type VirtualMachineInstance struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		EvictionStrategy string `json:"evictionStrategy,omitempty"`
	} `json:"spec"`
	Status struct {
		NodeName   string             `json:"nodeName,omitempty"`
		Conditions []metav1.Condition `json:"conditions,omitempty"`
	} `json:"status"`
}

// StandardCondition finds a condition in a list of the standard type.
func StandardCondition(conditions []metav1.Condition, name string) Condition {
	return find(conditions, name, func(c *metav1.Condition) Condition {
		return Condition{c.Type, string(c.Status), c.Reason, c.Message, c.LastTransitionTime.Time}
	})
}
