// Package claim keeps two runs off one cluster, and out of one folder.
package claim

import (
	"context"
	"fmt"
	"os"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	coordination "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/utils/ptr"

	"github.com/hopcheck/hopcheck/internal/apicall"
	"github.com/hopcheck/hopcheck/internal/usage"
)

const (
	leaseName = "hopcheck"
	// missedBeats is how many renewals a holder may miss before it counts as dead.
	missedBeats  = 5
	releaseLimit = 2 * time.Second
)

type lease struct {
	leases   coordination.LeaseInterface
	identity string
	beat     time.Duration
}

// Cluster takes a Lease in kube-system, and renews it every beat until release is called. A dead
// run's is taken over, at once if that run had the same identity.
func Cluster(ctx context.Context, client kubernetes.Interface, identity string, beat time.Duration) (release func(), err error) {
	l := lease{client.CoordinationV1().Leases(metav1.NamespaceSystem), identity, beat}
	if err := l.acquire(ctx); err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	released := make(chan struct{})
	go func() {
		defer close(released)
		for pause(ctx, beat) == nil {
			_, _ = l.take(ctx, "") // an upgrade has outages, and the next beat tries again
		}
		l.remove()
	}()
	return func() { stop(); <-released }, nil
}

func pause(ctx context.Context, span time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(span):
		return nil
	}
}

// acquire watches for a renewal and reads no time, since the holder's clock is not ours.
func (l lease) acquire(ctx context.Context) error {
	var other *coordinationv1.Lease
	try := func(abandoned string) error {
		return apicall.Retry(ctx, func(ctx context.Context) (err error) {
			other, err = l.take(ctx, abandoned)
			return err
		})
	}
	if err := try(""); err != nil || other == nil {
		return err
	}
	first := other.ResourceVersion
	for beats := 1; other != nil && other.ResourceVersion == first; beats++ {
		abandoned := map[bool]string{true: first}[beats >= missedBeats]
		if err := pause(ctx, l.beat); err != nil {
			return err
		} else if err := try(abandoned); err != nil {
			return err
		}
	}
	if other != nil {
		return usage.Errorf("another hopcheck, on %s, is upgrading this cluster; wait for it, stop it, or watch with --observe", other.Annotations[hostAnnotation])
	}
	return nil
}

const hostAnnotation = "hopcheck.io/host"

// take gives the lease if someone else has it, unless it is still at the abandoned resourceVersion.
func (l lease) take(ctx context.Context, abandoned string) (*coordinationv1.Lease, error) {
	ctx, cancel := context.WithTimeout(ctx, apicall.AttemptLimit)
	defer cancel()
	host, _ := os.Hostname() // it is only shown
	ours := &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Name: leaseName, Annotations: map[string]string{hostAnnotation: host}},
		Spec:       coordinationv1.LeaseSpec{HolderIdentity: &l.identity, RenewTime: new(metav1.NowMicro())},
	}
	found, err := l.leases.Get(ctx, leaseName, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		if _, err = l.leases.Create(ctx, ours, metav1.CreateOptions{}); apierrors.IsAlreadyExists(err) {
			err = fmt.Errorf("two runs asked for Lease %s at once", leaseName) // it has no status, and so is retried
		}
	case err != nil:
	case ptr.Deref(found.Spec.HolderIdentity, "") != l.identity && found.ResourceVersion != abandoned:
		return found, nil
	default:
		ours.ResourceVersion = found.ResourceVersion
		_, err = l.leases.Update(ctx, ours, metav1.UpdateOptions{})
	}
	return nil, err
}

// remove may fail: a lease that is left behind only costs the next run a wait.
func (l lease) remove() {
	ctx, cancel := context.WithTimeout(context.Background(), releaseLimit)
	defer cancel()
	if found, err := l.leases.Get(ctx, leaseName, metav1.GetOptions{}); err == nil && ptr.Deref(found.Spec.HolderIdentity, "") == l.identity {
		_ = l.leases.Delete(ctx, leaseName, metav1.DeleteOptions{})
	}
}
