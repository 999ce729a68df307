package clusters

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hopcheck/hopcheck/clusters/internal/ledger"
	"github.com/hopcheck/hopcheck/clusters/internal/simulator/supervisor"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/usage"
)

// Entry describes a cluster that hopcheck made and has not removed.
type Entry struct {
	Name     string `json:"name"`
	Provider string `json:"provider"`
	// State is "in use", "running", "kept", "stopped", "left behind", "destroy failed" or "damaged".
	State string `json:"state"`
	// Running is true while the cluster's simulator runs.
	Running bool `json:"running"`
	// Installed is the version that the cluster began with.
	Installed string            `json:"installed"`
	Topology  scenario.Topology `json:"topology"`
	Created   time.Time         `json:"created"`
	Expires   time.Time         `json:"expires,omitzero"`
	// ProviderName is what kind or the vendor calls the cluster.
	ProviderName string `json:"providerName,omitempty"`
	Kubeconfig   string `json:"kubeconfig"`
}

// List gives the clusters that hopcheck made and has not removed.
func List() ([]Entry, error) {
	folders, err := ledger.Folders()
	entries := []Entry{}
	for _, folder := range folders {
		entries = append(entries, describe(folder))
	}
	return entries, err
}

func describe(folder ledger.Folder) Entry {
	record, damage := folder.Record() // a damaged record must not hide a cluster
	entry := Entry{
		Name: folder.Name(), Provider: Local{}.Name(), Running: supervisor.Running(folder), Installed: record.Spec.Version,
		Topology: record.Spec.Topology(), Created: record.Created, Expires: record.Expires, Kubeconfig: folder.Kubeconfig(),
	}
	if record.Kind != nil {
		entry.Provider, entry.ProviderName = Kind{}.Name(), record.Kind.Name
	} else if record.Installer != nil {
		entry.Provider, entry.ProviderName = Installer{}.Name(), record.Installer.Facts.Name
	}
	switch {
	case damage != nil:
		entry.Provider, entry.State = "unknown", "damaged"
	case folder.Claimed():
		entry.State = "in use"
	case record.DestroyFailure != "":
		entry.State = "destroy failed"
	case entry.Running:
		entry.State = "running"
	case !record.Kept:
		entry.State = "left behind"
	case record.Installer == nil && !record.Spec.Kubernetes():
		entry.State = "stopped"
	default:
		entry.State = "kept"
	}
	return entry
}

// Remove destroys a cluster that hopcheck made. If that fails, the cluster stays listed.
func Remove(ctx context.Context, name string) error {
	return RemoveWithProgress(ctx, name, func(string) {})
}

// RemoveWithProgress is Remove, and tells progress of each wait. An installer can take an hour.
func RemoveWithProgress(ctx context.Context, name string, progress func(step string)) error {
	folder, err := ledger.FolderOf(name)
	if err != nil {
		return err
	}
	if !folder.Exists() {
		return unknownCluster(name)
	}
	m := &made{Folder: folder, logs: string(folder), progress: progress}
	m.record, err = folder.Record()
	if err != nil {
		return fmt.Errorf("%w; remove the cluster with its provider's own tool, and then delete %s", err, folder)
	}
	m.claim, err = folder.Claim()
	if err != nil {
		return err
	}
	return m.destroy(ctx)
}

func unknownCluster(name string) error {
	entries, err := List()
	if err != nil || len(entries) == 0 {
		return usage.Errorf("no cluster is named %q, and `hopcheck cluster list` shows none", name)
	}
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name)
	}
	return usage.Errorf("no cluster is named %q; %s", name, usage.Suggest(name, names))
}

// Prune removes the clusters that have expired and that no command is using, and gives those that
// it removed. One failure does not stop it. With dryRun it only lists them.
func Prune(ctx context.Context, dryRun bool, progress func(step string)) ([]Entry, error) {
	entries, err := List()
	removed := []Entry{}
	for _, entry := range entries {
		if entry.Expires.IsZero() || time.Now().Before(entry.Expires) || entry.State == "in use" || ctx.Err() != nil {
			continue
		}
		var failure error
		if !dryRun {
			progress(fmt.Sprintf("removing %s cluster %s", entry.Provider, entry.Name))
			failure = RemoveWithProgress(ctx, entry.Name, progress)
		}
		err = errors.Join(err, failure)
		if failure == nil {
			removed = append(removed, entry)
		}
	}
	return removed, errors.Join(err, ctx.Err())
}
