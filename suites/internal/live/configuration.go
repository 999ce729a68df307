package live

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hopcheck/hopcheck/e2e/diff"
	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/internal/redact"
	"github.com/hopcheck/hopcheck/internal/runfolder"
)

const (
	configurationLimit = time.Minute
	// A result is stored at every checkpoint, so it holds few changes, with short values. The saved files have the rest.
	changesKept = 100
	valueKept   = 300
)

// ReadChanges implements runner.Cluster.
func (c *Cluster) ReadChanges(ctx context.Context, dir string, step int) *report.Changes {
	after, err := c.saveConfiguration(ctx, runfolder.ConfigurationAfter(dir, step))
	if step == 0 {
		return nil
	}
	if after == nil {
		return &report.Changes{Notes: []string{"after the hop: " + redact.Line(err.Error(), valueKept)}}
	}
	// It comes from the disk, so that a run which was resumed has it too.
	before, err := diff.ReadCapture(ctx, nil, runfolder.ConfigurationAfter(dir, step-1))
	if err != nil {
		return &report.Changes{Notes: []string{"before the hop: the configuration was not saved"}}
	}
	return changesOf(diff.Compare(before, after))
}

// saveConfiguration gives what it has read, even if that could not be saved.
func (c *Cluster) saveConfiguration(ctx context.Context, file string) (*diff.Cluster, error) {
	ctx, cancel := context.WithTimeout(ctx, configurationLimit)
	defer cancel()
	configuration, err := diff.ReadLive(ctx, c.Config)
	if err != nil {
		// What was saved before the run was resumed is of another moment.
		_ = os.Remove(file)
		return nil, fmt.Errorf("could not read the configuration: %w", err)
	}
	return configuration, configuration.Save(file)
}

// addConfiguration lets `hopcheck diff` compare all of a must-gather's cluster. Without it, diff goes by the snapshot's objects.
func (c *Cluster) addConfiguration(ctx context.Context, mustGather string) {
	if c.Watcher != nil && c.Snapshot().Stale() == nil {
		_, _ = c.saveConfiguration(ctx, filepath.Join(mustGather, runfolder.Configuration))
	}
}

func changesOf(result diff.Result) *report.Changes {
	differences := slices.DeleteFunc(result.Differences, comesWithEveryHop)
	changes := &report.Changes{Compared: result.Compared, Total: len(differences)}
	for _, d := range differences[:min(len(differences), changesKept)] {
		d.A = shortened(d.A)
		d.B = shortened(d.B)
		changes.Differences = append(changes.Differences, d)
	}
	for _, note := range result.Notes {
		side, rest, _ := strings.Cut(note, ": ")
		changes.Notes = append(changes.Notes, map[string]string{"A": "before", "B": "after"}[side]+" the hop: "+rest)
	}
	return changes
}

// comesWithEveryHop reports the images and versions of the release, the cluster and its nodes. They would bury the rest.
func comesWithEveryHop(d diff.Difference) bool {
	isVersion := strings.HasPrefix(d.Field, "status.desired.") || strings.HasPrefix(d.Field, "nodeInfo.")
	return d.Area == diff.Release || (d.Area == diff.Versions && isVersion)
}

// shortened gives a long value as a string that is cut in the middle.
func shortened(value json.RawMessage) json.RawMessage {
	if len(value) <= valueKept {
		return value
	}
	cut, _ := json.Marshal(redact.Line(string(value), valueKept)) // a string always encodes
	return cut
}
