package live

import (
	"context"
	"errors"
	"fmt"
	"slices"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/diagnose"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/suites/internal/change"
	"github.com/hopcheck/hopcheck/suites/internal/claim"
	"github.com/hopcheck/hopcheck/suites/internal/driver"
	"github.com/hopcheck/hopcheck/suites/internal/driver/openshift"
	"github.com/hopcheck/hopcheck/suites/internal/probe"
	"github.com/hopcheck/hopcheck/suites/internal/workload"
)

// The steps of a dry run that are not hops.
const (
	StartStep = "start"
	EndStep   = "end"
)

// HopStep names a hop in a dry run.
func HopStep(number int) string { return fmt.Sprintf("hop %d", number) }

// planned collects a dry run's changes, and the permissions that they need.
type planned struct {
	*report.DryRun
	needs []need
}

func (p *planned) add(step string, changes ...change.Change) {
	for _, c := range changes {
		if !c.ReadOnly {
			p.Changes = append(p.Changes, report.PlannedChange{Step: step, Description: c.Description})
		}
		p.needs = append(p.needs, needsOf(c.Description, false, c.Needs...)...)
	}
}

// Plan fills in what a run would change, the permissions that it lacks, and the probes that cannot work.
// The cluster must be connected, and not claimed. TestChanges gives what tests would do in a step.
func (c *Cluster) Plan(ctx context.Context, into *report.DryRun, testChanges func(step string) []change.Change) (err error) {
	settings := c.options.Scenario.Workloads
	settings.Skip = settings.Skip || c.options.Observe
	c.Workloads = workload.New(c.Client, settings, c.session.Workloads)
	if err := errors.Join(c.watchOperands(), c.makeDrivers()); err != nil {
		return err
	}
	cluster, plan := c.Snapshot(), &planned{DryRun: into}
	if !c.options.Observe {
		if err := c.planChanges(ctx, plan, cluster, testChanges); err != nil {
			return err
		}
	}
	layout := c.Workloads.Planned(cluster)
	for _, outlook := range probe.Survey(ctx, c.Config, cluster, c.options.Scenario, layout, c.session.Progress) {
		plan.needs = append(plan.needs, needsOf("probe "+outlook.Name, true, outlook.Needs...)...)
		if outlook.Obstacle != "" {
			into.SkippedProbes = append(into.SkippedProbes, report.SkippedProbe{Name: outlook.Name, Reason: outlook.Obstacle})
		}
	}
	// A permission is asked about once, and so must first be met where it is required.
	slices.SortStableFunc(plan.needs, requiredFirst)
	into.MissingPermissions, err = c.missingPermissions(ctx, plan.needs)
	into.MissingPermissions = append(into.MissingPermissions, c.forbiddenReads(cluster)...)
	return err
}

func requiredFirst(a, b need) int {
	switch {
	case a.optional == b.optional:
		return 0
	case b.optional:
		return -1
	}
	return 1
}

func (c *Cluster) planChanges(
	ctx context.Context, plan *planned, cluster *snapshot.Snapshot, testChanges func(string) []change.Change,
) error {
	s := c.options.Scenario
	install, remove, err := c.Workloads.Changes(ctx, cluster, len(s.Path))
	if err != nil {
		return fmt.Errorf("list the workloads: %w", err)
	}
	planLease(plan)
	hops := openshift.NewPlanner(cluster, c.Hosted)
	plan.add(StartStep, plannerOf(c.drivers.operators, hops).Plan(scenario.Hop{}, cluster)...)
	for _, pool := range s.Pools {
		plan.add(StartStep, hops.PlanPool(pool)...)
	}
	plan.add(StartStep, slices.Concat(install, testChanges(StartStep))...)
	for i, hop := range s.Path {
		step := HopStep(i + 1)
		planner := plannerOf(c.drivers.cluster, hops)
		if hop.Operator != "" {
			planner = plannerOf(c.drivers.operators, hops)
		}
		plan.add(step, slices.Concat(planner.Plan(hop, cluster), testChanges(step))...)
	}
	plan.add(EndStep, slices.Concat(remove, testChanges(EndStep))...)
	return nil
}

// plannerOf gives the driver itself, unless it is one of package openshift's, for all of which hops plans.
func plannerOf(chosen driver.Driver, hops *openshift.Planner) driver.Planner {
	if own, plans := chosen.(driver.Planner); plans {
		return own
	}
	return hops
}

func planLease(plan *planned) {
	lease, leases := claim.LeaseName(), coordinationv1.Resource("leases")
	plan.add(StartStep, change.Change{Description: fmt.Sprintf("hold Lease %s until the run ends", lease)})
	permissions := []change.Permission{{Verb: "create", Resource: leases, Namespace: lease.Namespace}}
	for _, verb := range []string{"get", "update", "delete"} {
		permissions = append(permissions, change.Permission{Verb: verb, Resource: leases, Namespace: lease.Namespace, Name: lease.Name})
	}
	plan.needs = append(plan.needs, needsOf("lock the cluster against a second run", true, permissions...)...)
}

// forbiddenReads gives the kinds that the watches were refused. The run goes on without those that no goal needs.
func (c *Cluster) forbiddenReads(cluster *snapshot.Snapshot) (missing []report.MissingPermission) {
	blind := len(converge.Judge(cluster, converge.Target{Hosted: c.Hosted}).In(converge.Unknown)) > 0
	sides := []*snapshot.Snapshot{cluster}
	if c.Hosted != nil {
		sides = append(sides, cluster.Management())
	}
	for _, side := range sides {
		for _, kind := range side.Forbidden() {
			read := change.Permission{
				Verb:         "watch",
				Resource:     schema.ParseGroupResource(snapshot.Resource(kind)),
				OnManagement: side != cluster,
			}
			missing = append(missing, need{Permission: read, purpose: "judge the cluster", optional: !blind}.missing())
		}
	}
	return missing
}

// Forecast is the preflight of the first hop of the cluster, as the cluster is now. It is nil if there is nothing to forecast.
func (c *Cluster) Forecast(ctx context.Context) (*diagnose.Forecast, error) {
	path := c.options.Scenario.Path
	first := slices.IndexFunc(path, scenario.Hop.OfCluster)
	if _, underway := converge.Underway(c.Snapshot()); first < 0 || underway || c.options.Observe {
		return nil, nil
	}
	intent := diagnose.Intent{Hop: path[first], Offers: diagnose.OffersCurrent, Rules: c.options.Rules}
	if c.provided.ROSA != nil {
		// ROSA has a list of updates of its own, and rosa acknowledges the gates.
		intent.Offers, intent.Hop.AckAdminGates = diagnose.OffersIgnored, true
	}
	cluster, err := c.Snapshot().WithGates(ctx, c.Config)
	if err != nil {
		return nil, fmt.Errorf("preflight: %w", err)
	}
	return new(diagnose.Preflight(cluster, intent)), nil
}
