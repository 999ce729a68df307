package snapshot

import (
	"fmt"

	apiserverv1 "github.com/openshift/api/apiserver/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/redact"
)

// decode is the one door into a snapshot, so secrets and bulk are dropped here for every source.
func (k *kind) decode(data []byte, version string) (Object, error) {
	object := k.newObject()
	var into any = object
	if untyped, ok := object.(*unstructured.Unstructured); ok {
		into = &untyped.Object // items of a built-in kind's list do not state their kind
	}
	if err := json.Unmarshal(redact.Credentials(data), into); err != nil {
		return nil, fmt.Errorf("not a valid %s: %w", k.name, err)
	}
	object.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{Group: k.group, Version: k.versions[0], Kind: k.name})
	if annotations := object.GetAnnotations(); annotations[corev1.LastAppliedConfigAnnotation] != "" {
		delete(annotations, corev1.LastAppliedConfigAnnotation)
		object.SetAnnotations(annotations)
	}
	if _, isPool := object.(*mcfgv1.MachineConfigPool); !isPool { // a pool's tell who paused it
		object.SetManagedFields(nil)
	}
	switch o := object.(type) {
	case *mcfgv1.MachineConfig:
		o.Spec.Config = runtime.RawExtension{} // holds the pull secret
	case *olmv1alpha1.InstallPlan:
		for _, step := range o.Status.Plan {
			if step != nil {
				step.Resource.Manifest = "" // can hold Secrets
			}
		}
	case *olmv1alpha1.ClusterServiceVersion:
		o.Spec.Icon, o.Spec.Description = nil, ""
		delete(o.Annotations, "alm-examples")
	case *certificatesv1.CertificateSigningRequest:
		o.Status.Certificate = nil
	case *policyv1.PodDisruptionBudget:
		// An empty selector matches no pod in v1beta1, and every pod in v1.
		if version == "v1beta1" && o.Spec.Selector != nil && o.Spec.Selector.Size() == 0 {
			o.Spec.Selector = nil
		}
	}
	return object, nil
}

// wanted leaves out what the selectors do, for captures and for releases that predate the labels.
func (k *kind) wanted(object Object) bool {
	if k.onDemand && !k.untyped() && ruled(RefTo(object), k.rules) {
		return true
	}
	switch o := object.(type) {
	case *unstructured.Unstructured:
		return k.keep == nil || k.keep(o)
	case *corev1.ConfigMap: // the others can hold anything
		return (o.Namespace == platform.GatesNamespace && o.Name == platform.GatesName) || (o.Namespace == platform.AcksNamespace && o.Name == platform.AcksName)
	case *apiserverv1.APIRequestCount:
		return o.Status.RemovedInRelease != ""
	case *corev1.Event:
		return o.Type == corev1.EventTypeWarning
	case *olmv1alpha1.ClusterServiceVersion:
		return !o.IsCopied() && o.Status.Reason != olmv1alpha1.CSVReasonCopied
	}
	return true
}
