package kubelet

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	policyv1beta1 "k8s.io/api/policy/v1beta1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

const (
	// shutdownTime is how long a container takes to stop.
	shutdownTime = 20 * time.Millisecond
	// terminationRetry is the longest pause before a removal that failed is tried again.
	terminationRetry = 200 * time.Millisecond
)

// terminatePods removes the pods that are being deleted, until ctx ends.
func (k *Kubelets) terminatePods(ctx context.Context, client kubernetes.Interface) {
	removed := sets.New[types.UID]()
	for ctx.Err() == nil {
		changed := k.Changed()
		cluster := k.Cluster()
		time.Sleep(shutdownTime)
		// The snapshot lags our own deletions, so those of the last pass are not sent again.
		earlier := removed
		removed = sets.New[types.UID]()
		for _, pod := range snapshot.All[*corev1.Pod](cluster) {
			if earlier.Has(pod.UID) || isTerminating(cluster, pod) && remove(ctx, client, cluster, pod) {
				removed.Insert(pod.UID)
			}
		}
		select {
		case <-changed:
		case <-time.After(terminationRetry):
		}
	}
}

// isTerminating reports a deleted pod that waits for a simulated kubelet which is running.
func isTerminating(cluster *snapshot.Snapshot, pod *corev1.Pod) bool {
	// A removal first sets the grace period to 0, and then deletes. If the API server stops between the two, it must be sent again.
	onlyFinalizersRemain := ptr.Deref(pod.DeletionGracePeriodSeconds, 0) == 0 && len(pod.Finalizers) > 0
	if pod.DeletionTimestamp == nil || onlyFinalizersRemain {
		return false
	}
	node := snapshot.Get[*corev1.Node](cluster, "", pod.Spec.NodeName)
	return node != nil && node.Labels[PowerLabel] != PoweredOff && !metav1.HasLabel(node.ObjectMeta, RealLabel)
}

// remove ends a pod's termination, and reports whether it did.
//
// A real pod takes seconds to stop, so the disruption controller always sees it terminating and
// takes it off its PDB's status.disruptedPods. If the pod went first, its StatefulSet would reuse
// the name, and a lagging controller would count the new pod as disrupted for two minutes. So an
// evicted pod stays until that controller has seen it.
func remove(ctx context.Context, client kubernetes.Interface, cluster *snapshot.Snapshot, pod *corev1.Pod) bool {
	if len(snapshot.In[*policyv1.PodDisruptionBudget](cluster, pod.Namespace)) > 0 {
		listed, err := listedAsDisrupted(ctx, client, pod)
		if listed || err != nil {
			return false
		}
	}
	options := metav1.NewPreconditionDeleteOptions(string(pod.UID))
	options.GracePeriodSeconds = new(int64(0))
	err := client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, *options)
	return err == nil || apierrors.IsNotFound(err) || apierrors.IsConflict(err)
}

// listedAsDisrupted asks the API server, since the watch of PDBs may be behind that of pods.
func listedAsDisrupted(ctx context.Context, client kubernetes.Interface, pod *corev1.Pod) (bool, error) {
	current, err := client.PolicyV1().PodDisruptionBudgets(pod.Namespace).List(ctx, metav1.ListOptions{})
	if err == nil {
		return slices.ContainsFunc(current.Items, func(pdb policyv1.PodDisruptionBudget) bool {
			_, listed := pdb.Status.DisruptedPods[pod.Name]
			return listed
		}), nil
	}
	// Kubernetes before 1.21 serves only v1beta1.
	old, err := client.PolicyV1beta1().PodDisruptionBudgets(pod.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(old.Items, func(pdb policyv1beta1.PodDisruptionBudget) bool {
		_, listed := pdb.Status.DisruptedPods[pod.Name]
		return listed
	}), nil
}
