package live

import (
	"context"
	"fmt"
	"time"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/apicall"
	"github.com/hopcheck/hopcheck/suites/internal/claim"
	"github.com/hopcheck/hopcheck/suites/internal/driver"
	"github.com/hopcheck/hopcheck/suites/internal/driver/kubeadm"
	"github.com/hopcheck/hopcheck/suites/internal/driver/olm"
	"github.com/hopcheck/hopcheck/suites/internal/driver/openshift"
	"github.com/hopcheck/hopcheck/suites/internal/driver/rosa"
)

// drivers holds one for each sort of hop.
type drivers struct {
	cluster, operators, unpause driver.Driver
}

func (c *Cluster) driven() driver.Cluster {
	return driver.Cluster{Client: c.Client, Source: source{c}, Progress: c.session.Progress}
}

func (c *Cluster) makeDrivers() (err error) {
	c.drivers.operators = olm.New(c.driven(), c.options.Scenario)
	c.drivers.unpause = openshift.NewUnpauser(c.driven())
	c.drivers.cluster, err = c.clusterDriver()
	return err
}

func (c *Cluster) clusterDriver() (driver.Driver, error) {
	driven, provided := c.driven(), c.provided
	switch {
	case c.options.Observe:
		return openshift.NewObserver(driven.Source, driven.Progress), nil
	case provided.Machines != nil:
		return kubeadm.New(c.core, provided.Machines, driven.Source, driven.Progress), nil
	case provided.ROSA != nil:
		program := rosa.Installed(provided.ROSA.Program, provided.ROSA.Log)
		return rosa.New(program, provided.ROSA.Cluster, driven.Source, driven.Progress), nil
	case provided.HostedCluster != nil:
		management, err := apicall.New(provided.Config)
		return openshift.NewHosted(driven, management, *provided.HostedCluster), err
	}
	return openshift.NewClusterVersion(driven), nil
}

// For implements runner.Drivers.
func (c *Cluster) For(step int) driver.Driver {
	path, chosen := c.options.Scenario.Path, c.drivers.cluster
	switch {
	case step == 0 || path[step-1].Operator != "":
		chosen = c.drivers.operators
	case len(path[step-1].Unpause) > 0:
		chosen = c.drivers.unpause
	}
	return leased{Driver: chosen, lease: c.lease}
}

// MakePools implements runner.Drivers.
func (c *Cluster) MakePools(ctx context.Context) error {
	for _, pool := range c.options.Scenario.Pools {
		if err := openshift.MakePool(ctx, c.driven(), pool, c.Timings().Accept); err != nil {
			return fmt.Errorf("make pool %s: %w", pool.Name, err)
		}
	}
	return nil
}

// leased keeps a driver off a cluster that another run has taken.
type leased struct {
	driver.Driver
	lease *claim.Lease
}

func (l leased) Request(ctx context.Context, hop scenario.Hop, from converge.Target, grace time.Duration) (converge.Target, error) {
	if err := l.lease.Lost(); err != nil {
		return from, err
	}
	return l.Driver.Request(ctx, hop, from, grace)
}

// Withdraw leaves the request, since the other run may have made the same one.
func (l leased) Withdraw(ctx context.Context, target converge.Target) (bool, error) {
	if err := l.lease.Lost(); err != nil {
		return false, fmt.Errorf("the request was not withdrawn: %w", err)
	}
	return l.Driver.Withdraw(ctx, target)
}
