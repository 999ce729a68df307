package upgrade

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/redact"
	"github.com/hopcheck/hopcheck/internal/usage"
	"github.com/hopcheck/hopcheck/internal/wait"
)

const (
	rosaPause = 30 * time.Second
	// rosaPatience is how long rosa may keep failing, or a pool's upgrade may stay unscheduled.
	rosaPatience = 15 * time.Minute
)

type rosa struct {
	ROSA
	live     *snapshot.Live
	progress func(step string)

	steps           []converge.Step
	asked, answered time.Time
	// unscheduled holds since when each pool has been behind with no upgrade on its way.
	unscheduled map[string]time.Time
}

// CheckROSAHop refuses a hop that ROSA has no way to make.
func CheckROSAHop(hop scenario.Hop) error {
	wanted, _ := hop.Release() // "latest" is no release
	hop.ControlPlaneOnly, hop.AckAdminGates = false, false
	if hop.Operator == "" && (wanted.Image != "" || hop.To == scenario.Multi || !hop.Plain()) {
		return usage.Errorf("ROSA upgrades only to the versions that `rosa list upgrades` shows; give the hop to %s a version, and at most controlPlaneOnly", hop.To)
	}
	return nil
}

// NewROSA makes a driver that schedules the control plane's upgrade and then the machine pools'.
// Live follows the cluster itself.
func NewROSA(cluster ROSA, live *snapshot.Live, progress func(step string)) Driver {
	return &rosa{ROSA: cluster, live: live, progress: progress}
}

func (d *rosa) clock(span time.Duration) time.Duration {
	if d.live.Snapshot().Simulated() {
		return span / 60
	}
	return span
}

// poll calls ask at ROSA's pace until it is done, and bears its errors for a while.
func (d *rosa) poll(ctx context.Context, ask func(*snapshot.Snapshot) (bool, error)) (failure error) {
	d.asked, d.answered = time.Time{}, time.Now()
	err := wait.Until(ctx, d.live, func(cluster *snapshot.Snapshot) (done bool) {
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

func (d *rosa) paced(ask func() error) error {
	if time.Since(d.asked) < d.clock(rosaPause) {
		return nil
	}
	err := ask()
	if d.asked = time.Now(); err == nil {
		d.answered = d.asked
	} else if time.Since(d.answered) > d.clock(rosaPatience) {
		return err
	}
	return nil
}

func (d *rosa) Request(ctx context.Context, hop scenario.Hop, from converge.Target, grace time.Duration) (converge.Target, error) {
	if err := CheckROSAHop(hop); err != nil {
		return from, err
	}
	existing, err := d.scheduled(ctx, "")
	if err != nil {
		return from, err
	}
	target := from
	target.Image, target.WithNodes = "", !hop.ControlPlaneOnly
	d.unscheduled, d.steps = map[string]time.Time{}, []converge.Step{{Object: d.Ref(), Fact: "ROSA has not said that it is done"}}
	if cv := d.live.Snapshot().Version(); cv != nil && cv.Status.Desired.Version != from.Version && names(hop, cv.Status.Desired.Version) {
		target.Version = cv.Status.Desired.Version // an earlier run asked for it
		return target, nil
	}
	if target.Version = existing.version; existing.state == "" || existing.failed() {
		if target.Version, err = d.offered(ctx, hop, grace); err != nil {
			return from, err
		}
		if err := d.schedule(ctx, "", target.Version); err != nil {
			return target, err
		}
	} else if !names(hop, existing.version) {
		return from, usage.Errorf("%s, and rosa would ignore another; wait for it, or run `rosa delete upgrade --cluster %s`", existing, d.Cluster)
	}
	return target, d.awaitStart(ctx, target, grace)
}

// names reports whether a version is one that the hop asks for.
func names(hop scenario.Hop, text string) bool {
	wanted, _ := hop.Release()
	version, err := release.Parse(text)
	return err == nil && (hop.To == scenario.Latest || wanted.Version.Covers(version))
}

func (d *rosa) offered(ctx context.Context, hop scenario.Hop, grace time.Duration) (string, error) {
	var listed, matching []string
	deadline := time.Now().Add(grace)
	err := d.poll(ctx, func(*snapshot.Snapshot) (bool, error) {
		err := d.listJSON(ctx, "upgrades", &listed)
		matching = slices.DeleteFunc(slices.Clone(listed), func(version string) bool { return !names(hop, version) })
		return err == nil && (len(matching) > 0 || time.Now().After(deadline)), err
	})
	if err != nil {
		return "", err
	}
	if len(matching) == 0 {
		return "", NotOffered{fmt.Sprintf("ROSA does not offer %s, only %v. Choose one that `rosa list upgrades` shows", hop.To, listed)}
	}
	return slices.MaxFunc(matching, compareVersions), nil
}

// schedule confirms the request, since rosa can exit 0 having done nothing.
func (d *rosa) schedule(ctx context.Context, pool, version string) error {
	args, subject := []string{"upgrade", "cluster", "--mode", "auto"}, "the control plane"
	if pool != "" {
		args, subject = []string{"upgrade", "machinepool", pool}, "machine pool "+pool
	}
	said, err := d.call(ctx, append(args, "--version", version, "--yes")...)
	if err != nil {
		return err
	}
	now, err := d.scheduled(ctx, pool)
	if err != nil {
		return err
	}
	if now.version != version {
		return fmt.Errorf("rosa exited 0, but scheduled no upgrade of %s to %s; see its log. It said: %s", subject, version, redact.Line(said, 300))
	}
	d.progress(fmt.Sprintf("ROSA will upgrade %s to %s at %s", subject, version, now.nextRun.Format("15:04 MST")))
	return nil
}

// awaitStart keeps ROSA's own delay off the stall clock.
func (d *rosa) awaitStart(ctx context.Context, target converge.Target, grace time.Duration) error {
	var refused error
	due := time.Now()
	err := d.poll(ctx, func(cluster *snapshot.Snapshot) (bool, error) {
		now, err := d.scheduled(ctx, "")
		if now.nextRun.After(due) {
			due = now.nextRun
		}
		switch {
		case d.Accepted(cluster, target), now.state == "started":
			return true, nil
		case err == nil && now.failed():
			refused = NotOffered{now.String()}
		case err == nil && time.Since(due) > 2*grace:
			refused = NotOffered{fmt.Sprintf("the upgrade has not begun %s after it was due; %s", 2*grace, now)}
		}
		return refused != nil, err
	})
	if err != nil {
		return err
	}
	return refused
}

func (*rosa) Accepted(cluster *snapshot.Snapshot, target converge.Target) bool {
	return accepted(cluster, target)
}

func (d *rosa) poolRef(pool machinePool) snapshot.Ref {
	return snapshot.Ref{Kind: platform.ROSAMachinePool, Namespace: d.Cluster, Name: pool.ID}
}

func (d *rosa) Steps() []converge.Step { return d.steps }

// Steer asks ROSA, since the cluster looks finished while its machine pools have yet to begin.
func (d *rosa) Steer(ctx context.Context, cluster *snapshot.Snapshot, target converge.Target) error {
	if len(d.steps) == 0 || cluster.Version() == nil {
		return nil
	}
	return d.paced(func() error {
		now, err := d.scheduled(ctx, "")
		newest, completed := platform.Newest(cluster.Version())
		switch {
		case err != nil:
			return err
		case now.state != "" && now.state != "completed":
			d.steps = []converge.Step{{Object: d.Ref(), Fact: now.String(), Failed: now.failed()}}
		case !completed || newest.Version != target.Version:
		case !target.WithNodes:
			d.steps = nil
		default:
			return d.steerPools(ctx, target.Version)
		}
		return nil
	})
}

func (d *rosa) steerPools(ctx context.Context, version string) error {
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
				step.Fact, step.Failed = err.Error(), time.Since(d.unscheduled[pool.ID]) > d.clock(rosaPatience)
			}
			steps = append(steps, step)
		}
	}
	d.steps = steps
	return nil
}

// Withdraw cancels an upgrade that has not started.
func (d *rosa) Withdraw(ctx context.Context, target converge.Target) (bool, error) {
	now, err := d.scheduled(ctx, "")
	if err == nil {
		if now.version != target.Version || (now.state != "pending" && now.state != "scheduled") {
			return false, nil
		}
		_, err = d.call(ctx, "delete", "upgrade", "--yes")
	}
	if err != nil {
		return false, fmt.Errorf("withdraw the request: %w; it may start by itself, so run `rosa delete upgrade --cluster %s`", err, d.Cluster)
	}
	return true, nil
}
