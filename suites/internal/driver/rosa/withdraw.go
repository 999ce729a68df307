package rosa

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/suites/internal/driver"
	"github.com/hopcheck/hopcheck/suites/internal/wait"
)

const (
	// Each call of rosa takes seconds, and these limits allow for several.
	withdrawLimit = 2 * time.Minute
	restoreLimit  = 30 * time.Second
	undoAttempts  = 3
	undoPause     = 5 * time.Second
)

// Withdraw cancels the upgrades that have not started: the control plane's, or once that has begun, the pools'.
func (d *rosa) Withdraw(ctx context.Context, target converge.Target) (bool, error) {
	d.Progress(fmt.Sprintf("waiting up to %s for ROSA to cancel any upgrade that has not started", withdrawLimit))
	ctx, cancel := context.WithTimeout(ctx, withdrawLimit)
	defer cancel()
	if driver.Accepted(d.Source.Snapshot(), target) {
		return false, d.withdrawPools(ctx, target)
	}
	left, withdrawn, err := d.cancel(ctx, "", target.Version)
	if err != nil || (left.state != "" && !left.failed()) {
		return false, err
	}
	err = d.restoreChannel(ctx)
	return withdrawn && err == nil, err
}

func (d *rosa) withdrawPools(ctx context.Context, target converge.Target) error {
	if !target.WithNodes {
		return nil
	}
	var pools []machinePool
	if err := d.listJSON(ctx, "machinepools", &pools); err != nil {
		return fmt.Errorf("withdraw the machine pools' upgrades: %w; they may start by themselves, so for each pool run `%s`",
			err, d.commandLine(forPool("POOL", "delete", "upgrade")))
	}
	var failures []error
	for _, pool := range pools {
		_, withdrawn, err := d.cancel(ctx, pool.ID, target.Version)
		failures = append(failures, err)
		if withdrawn {
			d.Progress(fmt.Sprintf("cancelled the upgrade of %s, so that it cannot start later", subjectOf(pool.ID)))
		}
	}
	return errors.Join(failures...)
}

// cancel deletes an upgrade to a version unless it has started, and gives the policy that is left.
// It reads the result back, since rosa can exit 0 having cancelled nothing.
func (d *rosa) cancel(ctx context.Context, pool, version string) (left policy, withdrawn bool, err error) {
	deleted := false
	err = d.undo(ctx, forPool(pool, "delete", "upgrade", "--yes"), func() (bool, error) {
		var err error
		left, err = d.scheduled(ctx, pool)
		waiting := err == nil && left.version == version && left.unstarted()
		deleted = deleted || waiting
		return waiting, err
	})
	if err != nil {
		return left, false, fmt.Errorf("withdraw the upgrade of %s: %w; it may start by itself, so run `%s`",
			subjectOf(pool), err, d.commandLine(forPool(pool, "delete", "upgrade")))
	}
	return left, deleted && (left.state == "" || left.failed()), nil
}

func (d *rosa) restoreChannel(ctx context.Context) error {
	earlier := d.earlierChannel
	if earlier == "" {
		return nil
	}
	err := d.undo(ctx, channelArgs(earlier), func() (bool, error) {
		described, err := d.describe(ctx)
		return described.channel() != earlier, err
	})
	if err != nil {
		return fmt.Errorf("nothing is scheduled, but the channel was not put back: %w; run `%s`", err, d.commandLine(channelArgs(earlier)))
	}
	d.earlierChannel = ""
	d.Progress(fmt.Sprintf("ROSA's channel is %q again", earlier))
	return nil
}

// undo runs a command for as long as it is seen to be needed, a few times at most.
func (d *rosa) undo(ctx context.Context, args []string, needed func() (bool, error)) error {
	var failure error
	for attempt := 0; ; attempt++ {
		stillNeeded, err := needed()
		switch {
		case err == nil && !stillNeeded:
			return nil
		case attempt == undoAttempts || ctx.Err() != nil:
			return cmp.Or(err, failure, errors.New("rosa exited 0, but nothing changed"))
		case err == nil:
			_, failure = d.call(ctx, args...)
		}
		// The first try is read back at once, since it usually works and the process may have little time left.
		if attempt > 0 {
			_ = wait.Sleep(ctx, d.clock(undoPause)) // the next read reports an ended context
		}
	}
}

// commandLine gives a call of rosa for a person to type.
func (d *rosa) commandLine(args []string) string {
	return shellescape.QuoteCommand(slices.Concat([]string{"rosa"}, args, []string{"--cluster", d.Cluster}))
}
