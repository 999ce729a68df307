// Package claim keeps two runs off one cluster, and out of one folder.
package claim

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	coordination "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/utils/ptr"

	"github.com/hopcheck/hopcheck/internal/apicall"
	"github.com/hopcheck/hopcheck/internal/usage"
)

const (
	leaseName = "hopcheck"
	// missedRenewals is how many a holder may miss before it counts as dead.
	missedRenewals = 5
	releaseLimit   = 2 * time.Second
)

// LeaseName names the Lease by which a run holds a cluster.
func LeaseName() types.NamespacedName {
	return types.NamespacedName{Namespace: metav1.NamespaceSystem, Name: leaseName}
}

// Lifetime is how long a Lease that is renewed each period outlasts its run.
func Lifetime(period time.Duration) time.Duration { return missedRenewals * period }

// NewIdentity names a run. It begins with the machine's name, so that a second run can say where the first is.
func NewIdentity() string {
	host, _ := os.Hostname() // it is only shown
	return host + "_" + rand.Text()
}

func hostOf(identity string) string {
	if host, _, found := strings.Cut(identity, "_"); found {
		return host
	}
	return "another machine"
}

// Lease is a run's hold on a cluster.
type Lease struct {
	lock    *leaseLock
	stop    context.CancelFunc
	stopped chan struct{}
	// taker is the run that took the Lease from us, or nil.
	taker atomic.Pointer[string]
}

// Cluster takes a Lease in kube-system, and renews it each period until Release is called. A dead
// run's is taken over, at once if that run had the same identity.
func Cluster(ctx context.Context, client coordination.LeasesGetter, identity string, period time.Duration) (*Lease, error) {
	lock := &leaseLock{duration: Lifetime(period), obstacles: make(chan error, 1)}
	lock.LeaseMeta = metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: leaseName}
	lock.Client = client
	lock.LockConfig.Identity = identity
	l := &Lease{lock: lock, stopped: make(chan struct{})}

	acquired := make(chan struct{}, 1)
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock:          lock,
		LeaseDuration: lock.duration,
		RenewDeadline: lock.duration - period,
		RetryPeriod:   period,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(context.Context) { offer(acquired, struct{}{}) },
			OnStoppedLeading: func() {},
			OnNewLeader:      l.noteLeader,
		},
	})
	if err != nil {
		return nil, err
	}
	electing := logr.NewContext(context.WithoutCancel(ctx), logr.Discard())
	electing, l.stop = context.WithCancel(electing)
	go func() {
		defer close(l.stopped)
		// An upgrade's API outages outlast the renew deadline. The Lease is lost only if another run takes it.
		for electing.Err() == nil {
			elector.Run(electing)
		}
	}()

	select {
	case <-acquired:
		return l, nil
	case err = <-lock.obstacles:
	case <-time.After(lock.duration + apicall.RetryLimit):
		err = fmt.Errorf("the Lease %s could not be taken; check that the API server takes writes", lock.Describe())
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	l.stop()
	<-l.stopped
	return nil, err
}

func (l *Lease) noteLeader(identity string) {
	if identity != "" && identity != l.lock.Identity() && l.lock.held.Load() {
		l.taker.Store(&identity)
		l.stop()
	}
}

// Lost gives an error once another run has taken the cluster. A nil Lease is never lost.
func (l *Lease) Lost() error {
	if l == nil || l.taker.Load() == nil {
		return nil
	}
	return fmt.Errorf("another hopcheck, on %s, took this cluster while this run could not renew its Lease; "+
		"run again once that one has ended", hostOf(*l.taker.Load()))
}

// Release gives the cluster up. It may fail in silence: a Lease that is left behind only costs the next run a wait.
func (l *Lease) Release() {
	l.stop()
	<-l.stopped
	ctx, cancel := context.WithTimeout(context.Background(), releaseLimit)
	defer cancel()
	leases := l.lock.Client.Leases(metav1.NamespaceSystem)
	found, err := leases.Get(ctx, leaseName, metav1.GetOptions{})
	if err == nil && ptr.Deref(found.Spec.HolderIdentity, "") == l.lock.Identity() {
		_ = leases.Delete(ctx, leaseName, *metav1.NewRVDeletionPrecondition(found.ResourceVersion))
	}
}

// offer sends a value unless the channel is full.
func offer[T any](channel chan T, value T) {
	select {
	case channel <- value:
	default:
	}
}

// leaseLock reports what the elector would wait out for ever: a holder that is alive, and a lack of rights.
type leaseLock struct {
	resourcelock.LeaseLock
	duration  time.Duration
	obstacles chan error
	// held is true once the Lease has been ours.
	held atomic.Bool
	// renewed is when another holder had last renewed it, by that holder's clock.
	renewed metav1.Time
}

func (l *leaseLock) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	ctx, cancel := context.WithTimeout(ctx, apicall.AttemptLimit)
	defer cancel()
	record, raw, err := l.LeaseLock.Get(ctx)
	if err != nil {
		return nil, nil, l.noteRefusal(err)
	}
	// The first release's Leases state no duration, which the elector would take for expired.
	if record.LeaseDurationSeconds == 0 {
		record.LeaseDurationSeconds = int(l.duration.Seconds())
	}
	if record.HolderIdentity != l.Identity() {
		if !l.renewed.IsZero() && !l.renewed.Equal(&record.RenewTime) {
			offer(l.obstacles, usage.Errorf("another hopcheck, on %s, is upgrading this cluster; "+
				"wait for it, stop it, or watch with --observe", hostOf(record.HolderIdentity)))
		}
		l.renewed = record.RenewTime
	}
	return record, raw, nil
}

func (l *leaseLock) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.write(ctx, record, l.LeaseLock.Create)
}

func (l *leaseLock) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.write(ctx, record, l.LeaseLock.Update)
}

type writeFunc func(context.Context, resourcelock.LeaderElectionRecord) error

func (l *leaseLock) write(ctx context.Context, record resourcelock.LeaderElectionRecord, send writeFunc) error {
	ctx, cancel := context.WithTimeout(ctx, apicall.AttemptLimit)
	defer cancel()
	err := send(ctx, record)
	if err == nil {
		l.held.Store(true)
	}
	return l.noteRefusal(err)
}

func (l *leaseLock) noteRefusal(err error) error {
	if apierrors.IsForbidden(err) {
		offer(l.obstacles, err)
	}
	return err
}
