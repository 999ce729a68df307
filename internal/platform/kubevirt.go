package platform

import (
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

const (
	// KubeVirtKind is virt-operator's own resource. It stays untyped, since a scenario's expressions may read any of its fields.
	KubeVirtKind = "KubeVirt"
	// KubeVirtLabel is on every pod of KubeVirt's.
	KubeVirtLabel = "kubevirt.io"
	// InstallStrategyLabel marks the Job that virt-operator waits for before it rolls a version out.
	InstallStrategyLabel = "kubevirt.io/install-strategy"
)

// WritesInstallStrategy reports a Job with the InstallStrategyLabel, whose value is empty.
func WritesInstallStrategy(job *batchv1.Job) bool {
	_, labelled := job.Labels[InstallStrategyLabel]
	return labelled
}

// KubeVirtStatus holds the fields that tell how far virt-operator has come. Its phase stays Deployed throughout an update.
type KubeVirtStatus struct {
	Phase           string             `json:"phase"`
	TargetVersion   string             `json:"targetKubeVirtVersion"`
	TargetID        string             `json:"targetDeploymentID"`
	ObservedVersion string             `json:"observedKubeVirtVersion,omitempty"`
	ObservedID      string             `json:"observedDeploymentID,omitempty"`
	Conditions      []metav1.Condition `json:"conditions,omitempty"`
}

// KubeVirtStatusOf gives the zero status for an object whose own cannot be read.
func KubeVirtStatusOf(kubeVirt *unstructured.Unstructured) (status KubeVirtStatus) {
	fields, _ := kubeVirt.Object["status"].(map[string]any)
	if runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &status) != nil {
		return KubeVirtStatus{}
	}
	return status
}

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
		// Migration is the last attempt to move the VM.
		Migration *Migration `json:"migrationState,omitempty"`
	} `json:"status"`
}

// Migration is one attempt at a live migration.
type Migration struct {
	Failed        bool         `json:"failed,omitempty"`
	FailureReason string       `json:"failureReason,omitempty"`
	Completed     bool         `json:"completed,omitempty"`
	SourceNode    string       `json:"sourceNode,omitempty"`
	TargetNode    string       `json:"targetNode,omitempty"`
	Start         *metav1.Time `json:"startTimestamp,omitempty"`
}

// StandardCondition finds a condition in a list of the standard type.
func StandardCondition(conditions []metav1.Condition, name string) Condition {
	return find(conditions, name, func(c *metav1.Condition) Condition {
		return Condition{c.Type, string(c.Status), c.Reason, c.Message, c.LastTransitionTime.Time}
	})
}
