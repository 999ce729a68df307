// Package rosa drives the hops of a ROSA cluster with a hosted control plane, through the rosa program.
package rosa

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/redact"
	"github.com/hopcheck/hopcheck/internal/usage"
	"github.com/hopcheck/hopcheck/suites/internal/driver"
	"github.com/hopcheck/hopcheck/suites/internal/wait"
)

const (
	rosaPause = 30 * time.Second
	// rosaPatience is how long rosa may keep failing, or a pool's upgrade may stay unscheduled.
	rosaPatience = 15 * time.Minute
	// scheduleRetries spans five minutes. ROSA refuses an upgrade for a minute or two after its gates are acknowledged.
	scheduleRetries = 10
)

type rosa struct {
	Program
	Cluster  string
	Source   wait.Source
	Progress func(step string)

	steps           []converge.Step
	asked, answered time.Time
	// unscheduled holds since when each pool has been behind with no upgrade on its way.
	unscheduled map[string]time.Time
	// version is the program's own.
	version release.Version
	// earlierChannel is the one to put back if this hop never starts, or "" if the hop has not changed it.
	earlierChannel string
}

// New makes a driver that schedules the control plane's upgrade, and then the machine pools'.
// Cluster is its name in ROSA, and source follows the cluster itself.
func New(program Program, cluster string, source wait.Source, progress func(step string)) driver.Driver {
	return &rosa{Program: program, Cluster: cluster, Source: source, Progress: progress}
}

func (d *rosa) ref() snapshot.Ref { return snapshot.Ref{Kind: platform.ROSACluster, Name: d.Cluster} }

// clock shortens a span on a simulated cluster.
func (d *rosa) clock(span time.Duration) time.Duration {
	if d.Source.Snapshot().Simulated() {
		return span / 60
	}
	return span
}

// poll calls ask at ROSA's pace until it is done, and retries its errors for a while.
func (d *rosa) poll(ctx context.Context, ask func(*snapshot.Snapshot) (bool, error)) (failure error) {
	d.asked, d.answered = time.Time{}, time.Now()
	err := d.Source.Follow(ctx, func(cluster *snapshot.Snapshot) (done bool) {
		failure = d.paced(func() (err error) {
			done, err = ask(cluster)
			return err
		})
		return done || failure != nil
	})
	if err != nil {
		return err
	}
	return failure
}

// paced calls ask unless it was called a moment ago. It gives an error only once rosa has been failing for long.
func (d *rosa) paced(ask func() error) error {
	if time.Since(d.asked) < d.clock(rosaPause) {
		return nil
	}
	err := ask()
	d.asked = time.Now()
	if err == nil {
		d.answered = d.asked
	} else if time.Since(d.answered) > d.clock(rosaPatience) {
		return err
	}
	return nil
}

func (d *rosa) Request(ctx context.Context, hop scenario.Hop, from converge.Target, grace time.Duration) (converge.Target, error) {
	if err := hop.CheckROSA(); err != nil {
		return from, err
	}
	if err := d.checkProgram(ctx); err != nil {
		return from, err
	}
	existing, err := d.scheduled(ctx, "")
	if err != nil {
		return from, err
	}
	target := from
	target.Image, target.WithNodes = "", !hop.ControlPlaneOnly
	d.unscheduled, d.earlierChannel = map[string]time.Time{}, ""
	d.steps = []converge.Step{{Object: d.ref(), Fact: "ROSA has not said that it is done"}}
	target.Steps = d.steps
	cv := d.Source.Snapshot().Version()
	if cv != nil && cv.Status.Desired.Version != from.Version && isWanted(hop, cv.Status.Desired.Version) {
		target.Version = cv.Status.Desired.Version // an earlier run asked for it
		return target, nil
	}
	target.Version = existing.version
	if existing.state == "" || existing.failed() {
		target.Version, err = d.offered(ctx, hop, grace)
		if err != nil {
			return from, d.abandon(ctx, err)
		}
		if err := d.scheduleControlPlane(ctx, target.Version); err != nil {
			return target, err
		}
	} else if !isWanted(hop, existing.version) {
		return from, usage.Errorf("%s, and rosa would ignore another; wait for it, or run `rosa delete upgrade --cluster %s`",
			existing, d.Cluster)
	}
	return target, d.awaitStart(ctx, target, grace)
}

// isWanted reports whether a version is one that the hop asks for.
func isWanted(hop scenario.Hop, text string) bool {
	wanted, _ := hop.Release()
	version, err := release.Parse(text)
	return err == nil && (hop.To == scenario.Latest || wanted.Version.Covers(version))
}

// scheduleControlPlane tries again after any refusal, since ROSA's words for an unregistered gate are not part of its API.
func (d *rosa) scheduleControlPlane(ctx context.Context, version string) error {
	refusal := d.schedule(ctx, "", version)
	if refusal == nil || ctx.Err() != nil {
		return refusal
	}
	d.Progress(fmt.Sprintf("waiting up to %s for ROSA to take the request, since acknowledged admin gates take a while to take effect: %s",
		scheduleRetries*d.clock(rosaPause), redact.Line(refusal.Error(), 400)))
	for range scheduleRetries {
		if err := wait.Sleep(ctx, d.clock(rosaPause)); err != nil {
			return err
		}
		refusal = d.schedule(ctx, "", version)
		if refusal == nil {
			break
		}
	}
	return refusal
}

// schedule confirms the request, since rosa can exit 0 having done nothing.
func (d *rosa) schedule(ctx context.Context, pool, version string) error {
	subject := subjectOf(pool)
	said, err := d.call(ctx, upgradeArgs(pool, version)...)
	if err != nil {
		return err
	}
	now, err := d.scheduled(ctx, pool)
	if err != nil {
		return err
	}
	if now.version != version {
		return fmt.Errorf("rosa exited 0, but scheduled no upgrade of %s to %s; see its log. It said: %s",
			subject, version, redact.Line(said, 300))
	}
	d.Progress(fmt.Sprintf("ROSA will upgrade %s to %s at %s", subject, version, now.nextRun.Format("15:04 MST")))
	return nil
}

// awaitStart keeps ROSA's own delay off the stall clock.
func (d *rosa) awaitStart(ctx context.Context, target converge.Target, grace time.Duration) error {
	var refused error
	due, announced := time.Now(), false
	err := d.poll(ctx, func(cluster *snapshot.Snapshot) (bool, error) {
		now, err := d.scheduled(ctx, "")
		if now.nextRun.After(due) {
			due = now.nextRun
		}
		switch {
		case driver.Accepted(cluster, target), now.state == "started":
			return true, nil
		case err == nil && now.failed():
			refused = driver.NotOffered{Reason: now.String()}
		case err == nil && time.Since(due) > 2*grace:
			refused = driver.NotOffered{Reason: fmt.Sprintf("the upgrade has not begun %s after it was due; %s", 2*grace, now)}
		case err == nil && !announced:
			announced = true
			d.Progress(fmt.Sprintf("waiting up to %s for ROSA to start the upgrade", (time.Until(due) + 2*grace).Round(time.Second)))
		}
		return refused != nil, err
	})
	if err != nil {
		return err
	}
	return refused
}

func (d *rosa) poolRef(pool machinePool) snapshot.Ref {
	return snapshot.Ref{Kind: platform.ROSAMachinePool, Namespace: d.Cluster, Name: pool.ID}
}

// Reconcile asks ROSA, since the cluster looks finished while its machine pools have yet to begin.
func (d *rosa) Reconcile(ctx context.Context, cluster *snapshot.Snapshot, target converge.Target) ([]converge.Step, error) {
	if len(d.steps) == 0 || cluster.Version() == nil {
		return d.steps, nil
	}
	err := d.paced(func() error {
		now, err := d.scheduled(ctx, "")
		newest, completed := platform.Newest(cluster.Version())
		switch {
		case err != nil:
			return err
		case now.state != "" && now.state != "completed":
			d.steps = []converge.Step{{Object: d.ref(), Fact: now.String(), Failed: now.failed()}}
		case !completed || newest.Version != target.Version:
		case !target.WithNodes:
			d.steps = nil
		default:
			return d.reconcilePools(ctx, target.Version)
		}
		return nil
	})
	return d.steps, err
}

func (d *rosa) reconcilePools(ctx context.Context, version string) error {
	var pools []machinePool
	if err := d.listJSON(ctx, "machinepools", &pools); err != nil || len(pools) == 0 {
		return cmp.Or(err, errors.New("`rosa list machinepools` lists none"))
	}
	var steps []converge.Step
	for _, pool := range pools {
		now, err := d.scheduled(ctx, pool.ID)
		switch {
		case err != nil:
			return err
		case now.state != "" && now.state != "completed":
			delete(d.unscheduled, pool.ID)
			steps = append(steps, converge.Step{Object: d.poolRef(pool), Fact: now.String(), Failed: now.failed()})
		case !pool.at(version):
			// ROSA offers a pool the version only a while after the control plane has reached it.
			d.unscheduled[pool.ID] = cmp.Or(d.unscheduled[pool.ID], time.Now())
			step := converge.Step{Object: d.poolRef(pool), Fact: "its upgrade has just been scheduled"}
			if err := d.schedule(ctx, pool.ID, version); err != nil {
				step.Fact = err.Error()
				step.Failed = time.Since(d.unscheduled[pool.ID]) > d.clock(rosaPatience)
			}
			steps = append(steps, step)
		}
	}
	d.steps = steps
	return nil
}
