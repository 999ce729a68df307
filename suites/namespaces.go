package suites

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/hopcheck/hopcheck/internal/apicall"
	"github.com/hopcheck/hopcheck/suites/internal/live"
	"github.com/hopcheck/hopcheck/suites/internal/workload"
)

// namespaces makes and removes the tests' own namespaces.
type namespaces struct {
	cluster *live.Cluster
	// owner begins each name, and is the value of each one's owner label.
	owner string
	// made holds the names that are ready.
	made sync.Map
}

// newOwner gives a prefix for the tests' namespaces. It does not match the workloads' pattern, so what a test breaks
// on purpose is not judged.
func newOwner() string { return "e2e-" + workload.NewNamespaceName() }

// of gives a test's namespace, whose name is the same in a resumed run.
func (n *namespaces) of(ctx context.Context, test string) (string, error) {
	name := fmt.Sprintf("%s-%.4x", n.owner, sha256.Sum256([]byte(test)))
	if _, made := n.made.Load(name); made {
		return name, nil
	}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name:        name,
		Labels:      map[string]string{workload.OwnerLabel: n.owner},
		Annotations: map[string]string{"hopcheck.io/test": test},
	}}
	if err := n.cluster.Client.Create(ctx, namespace, ""); err != nil {
		return "", err
	}
	if err := n.awaitServiceAccount(ctx, name); err != nil {
		return "", err
	}
	n.made.Store(name, true)
	return name, nil
}

// awaitServiceAccount is needed because a pod is refused until its new namespace has the account.
func (n *namespaces) awaitServiceAccount(ctx context.Context, namespace string) error {
	return apicall.Retry(ctx, func(ctx context.Context) error {
		account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "default"}}
		exists, err := n.cluster.Client.Get(ctx, account, namespace)
		if err == nil && !exists {
			return fmt.Errorf("namespace %s has no default ServiceAccount", namespace)
		}
		return err
	})
}

// removeAll goes by the label, since an earlier process of the same run may have made some. It does not wait for them to go.
func (n *namespaces) removeAll(ctx context.Context) error {
	var owned corev1.NamespaceList
	if err := n.cluster.Client.Once.List(ctx, &owned, client.MatchingLabels{workload.OwnerLabel: n.owner}); err != nil {
		return err
	}
	var failures []error
	for i := range owned.Items {
		failures = append(failures, client.IgnoreNotFound(n.cluster.Client.Once.Delete(ctx, &owned.Items[i])))
	}
	return errors.Join(failures...)
}
