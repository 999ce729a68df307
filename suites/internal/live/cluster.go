// Package live gives the runner a cluster that exists: it gets one from a provider, watches it,
// drives it and probes it.
package live

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/hopcheck/hopcheck/clusters"
	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/rules"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/apicall"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/suites/internal/attach"
	"github.com/hopcheck/hopcheck/suites/internal/claim"
	"github.com/hopcheck/hopcheck/suites/internal/runner"
	"github.com/hopcheck/hopcheck/suites/internal/timeline"
	"github.com/hopcheck/hopcheck/suites/internal/wait"
	"github.com/hopcheck/hopcheck/suites/internal/workload"
)

const (
	leaseRenewal          = 10 * time.Second
	simulatedLeaseRenewal = 3 * time.Second
	versionLimit          = 5 * time.Second
)

// Options say which cluster to get, and what may be done to it.
type Options struct {
	Scenario *scenario.Scenario
	Provider clusters.Provider
	// Rules are the scenario's, and may be nil.
	Rules *rules.Set
	// Logs is the folder for the output of the tools that are run.
	Logs string
	// Keep leaves a cluster that the run made running, and Observe changes nothing.
	Keep, Observe bool
}

// Cluster is one run's cluster. The embedded Watcher and the exported fields are set once the run has claimed it.
type Cluster struct {
	*attach.Watcher
	Client    apicall.Client
	Workloads *workload.Set
	Timeline  timeline.Writer

	options  Options
	session  runner.Session
	provided *clusters.Cluster
	core     kubernetes.Interface
	lease    *claim.Lease
	drivers  drivers
	// background counts the goroutines that end with the watches.
	background sync.WaitGroup
}

// New starts nothing.
func New(options Options) *Cluster {
	return &Cluster{options: options}
}

// Environment gives the cluster to a runner, with these tests.
func (c *Cluster) Environment(tests runner.Tests) runner.Environment {
	return runner.Environment{Clock: wallClock{}, Cluster: c, Source: source{c}, Drivers: c, Probes: newProbes(c), Tests: tests}
}

type wallClock struct{}

func (wallClock) Now() time.Time { return time.Now() }

// Outlives reports whether the cluster will still be there after the run.
func (c *Cluster) Outlives() bool { return c.provided.Name == "" || c.options.Keep }

// Connect implements runner.Cluster.
func (c *Cluster) Connect(ctx context.Context, session runner.Session) (facts runner.Facts, err error) {
	c.session = session
	c.provided, err = c.options.Provider.Provide(ctx, c.options.Scenario, c.options.Logs, session.Progress)
	if err != nil {
		return facts, err
	}
	facts = runner.Facts{Kubeadm: c.provided.Machines != nil, Notes: c.provided.Notes, Outlives: c.Outlives()}
	if c.provided.ROSA != nil {
		facts.ROSA = new(c.provided.ROSA.Ref())
	}
	if c.provided.InstallFailure != nil {
		return facts, c.readFailedInstall(ctx)
	}
	patience := attach.FirstContact
	if session.Resumed {
		patience = attach.Return
	}
	session.Progress(fmt.Sprintf(
		"reading the cluster (up to %s to connect, and up to %s to list its objects)", patience, platform.ProgressDeadline))
	c.Watcher, err = attach.Watch(ctx, c.provided.Config, c.provided.HostedCluster, patience)
	if err != nil {
		return facts, err
	}
	facts.Hosted = c.Hosted
	c.UseRules(ctx, c.options.Rules)
	if err := c.makeClients(c.Config); err != nil {
		return facts, err
	}
	facts.Unmet, err = c.Unmet(ctx, c.options.Scenario.Requires)
	return facts, err
}

func (c *Cluster) makeClients(config *rest.Config) error {
	core, coreErr := kubernetes.NewForConfig(config)
	client, err := apicall.New(config)
	c.core, c.Client = core, client
	return errors.Join(coreErr, err)
}

func (c *Cluster) readFailedInstall(ctx context.Context) error {
	failure := fmt.Errorf("the install failed: %w", c.provided.InstallFailure)
	reading, err := attach.ReadHalfMade(ctx, c.provided.Config, c.provided.HostedCluster)
	if err != nil || c.makeClients(reading.Config) != nil {
		return failure
	}
	return &runner.InstallError{Reason: failure.Error(), Cluster: reading.Cluster, Question: reading.Question}
}

// Claim implements runner.Cluster.
func (c *Cluster) Claim(ctx context.Context, identity string) ([]string, error) {
	settings := c.options.Scenario.Workloads
	settings.Skip = settings.Skip || c.options.Observe
	c.Workloads = workload.New(c.Client, settings, c.session.Workloads)
	if err := errors.Join(c.watchOperands(), c.makeDrivers()); err != nil {
		return nil, err
	}
	// Nobody else knows of a cluster that the run has just made.
	if c.options.Observe || c.provided.Name != "" {
		return nil, nil
	}
	lease, err := c.takeLease(ctx, identity)
	if apierrors.IsForbidden(err) {
		return []string{fmt.Sprintf("the cluster could not be locked against a second hopcheck run: %v", err)}, nil
	}
	c.lease = lease
	return nil, err
}

// takeLease believes a 403 only from an API server that is ready, since one that is starting refuses everyone.
func (c *Cluster) takeLease(ctx context.Context, identity string) (*claim.Lease, error) {
	renewal := leaseRenewal
	if c.Snapshot().Simulated() {
		renewal = simulatedLeaseRenewal
	}
	c.session.Progress(fmt.Sprintf(
		"locking the cluster with the Lease %s; if a killed run holds it, it expires after %s", claim.LeaseName(), claim.Lifetime(renewal)))
	lease, err := claim.Cluster(ctx, c.core.CoordinationV1(), identity, renewal)
	if !apierrors.IsForbidden(err) {
		return lease, err
	}
	if err := attach.AwaitReady(ctx, c.Config, platform.APIServerStart); err != nil {
		return nil, err
	}
	return claim.Cluster(ctx, c.core.CoordinationV1(), identity, renewal)
}

// Observe implements runner.Cluster.
func (c *Cluster) Observe(into timeline.Writer) {
	c.Timeline = into
	// The first snapshot must be in the timeline before anything is changed.
	into.Observe(c.Snapshot(), time.Now())
	c.background.Go(func() {
		// It ends only with its context.
		_ = c.Follow(c.Context, func(cluster *snapshot.Snapshot) bool {
			into.Observe(cluster, time.Now())
			return false
		})
	})
}

// Timings gives the scenario's, with the defaults that suit the cluster now.
func (c *Cluster) Timings() scenario.Timings {
	return wait.Timings(c.options.Scenario.Timings, c.Snapshot())
}

// EndWait implements runner.Cluster.
func (c *Cluster) EndWait(ctx context.Context, _ int) string {
	var info version.Info
	data, err := c.core.Discovery().RESTClient().Get().AbsPath("/version").Timeout(versionLimit).DoRaw(ctx)
	if err != nil || json.Unmarshal(data, &info) != nil {
		return ""
	}
	return info.GitVersion
}

// SaveMustGather implements runner.Cluster.
func (c *Cluster) SaveMustGather(
	ctx context.Context, dir string, state *snapshot.Snapshot, question diagnose.Question, causes []diagnose.Cause,
) error {
	err := diagnose.SaveEvidence(ctx, dir, c.core, state, question, causes)
	c.addConfiguration(ctx, dir)
	return err
}

// Release implements runner.Cluster.
func (c *Cluster) Release() ([]string, error) {
	if c.Watcher != nil {
		c.Stop()
		c.background.Wait()
	}
	if c.lease != nil {
		c.lease.Release()
	}
	if c.provided == nil {
		return nil, nil
	}
	name := c.provided.Name
	if err := c.provided.Release(context.Background(), c.options.Keep); err != nil {
		return []string{err.Error()}, fmt.Errorf("cluster %s could not be removed", name)
	}
	switch {
	case name == "":
	case c.options.Keep:
		const kept = "cluster %[1]s is kept, with KUBECONFIG=%[2]s; remove it with `hopcheck cluster down %[1]s`"
		return []string{fmt.Sprintf(kept, name, c.provided.Kubeconfig)}, nil
	default:
		c.session.Progress("removed cluster " + name)
	}
	return nil, nil
}
