package diagnose

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	"k8s.io/utils/ptr"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

func (w *walk) apiService(api *apiregistrationv1.APIService) []Cause {
	available := platform.APIServiceCondition(api, "Available")
	if !available.Present() || available.True() {
		return nil
	}
	if api.Spec.Service != nil {
		if causes := w.namespace(api.Spec.Service.Namespace); len(causes) > 0 {
			return causes
		}
	}
	return found(ruleAPIService, w.byClock(w.faultSince(available.Since), platform.UnavailableOperator),
		snapshot.RefTo(api), "%s", available).
		fix("restore the Service and the pods behind it; if what served it was uninstalled, delete the APIService").list()
}

func lostClaim(claim *corev1.PersistentVolumeClaim) []Cause {
	if claim.Status.Phase != corev1.ClaimLost {
		return nil
	}
	return found(ruleVolume, Proven, snapshot.RefTo(claim), "its volume %s is gone, or is bound to another claim", claim.Spec.VolumeName).
		fix("restore the PersistentVolume; a new claim would start without the data").list()
}

func (w *walk) terminatingNamespace(namespace *corev1.Namespace) []Cause {
	if !platform.Terminating(namespace) {
		return nil
	}
	since, held := ptr.Deref(namespace.DeletionTimestamp, metav1.Time{}).Time, ""
	for _, condition := range namespace.Status.Conditions {
		if condition.Status == corev1.ConditionTrue {
			held = cmp.Or(held, ": "+condition.Message)
		}
	}
	return found(ruleNamespace, w.byClock(w.faultSince(since), platform.SlowOperator), snapshot.RefTo(namespace),
		"it has been terminating%s%s", w.forDuration(since), held).
		fix("find out who deleted it, and what in it is still waiting for a finalizer").list()
}
