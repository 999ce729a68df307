package clusters

import (
	"context"
	"time"

	"github.com/hopcheck/hopcheck/clusters/internal/supervisor"
	"github.com/hopcheck/hopcheck/clusters/internal/world"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/fixtures"
	"github.com/hopcheck/hopcheck/internal/suggest"
	"github.com/hopcheck/hopcheck/internal/usage"
)

// Entry describes a cluster that hopcheck made and has not removed.
type Entry struct {
	Name     string `json:"name"`
	Provider string `json:"provider"`
	Running  bool   `json:"running"`
	// Installed is the version that the cluster began with.
	Installed  string            `json:"installed"`
	Topology   scenario.Topology `json:"topology"`
	Created    time.Time         `json:"created"`
	Kubeconfig string            `json:"kubeconfig"`
}

// List gives the clusters that hopcheck made and has not removed.
func List() ([]Entry, error) {
	folders, err := supervisor.Folders()
	entries := []Entry{}
	for _, folder := range folders {
		record, _ := folder.Record() // a damaged record must not hide a cluster
		entries = append(entries, Entry{
			Name: folder.Name(), Provider: Local{}.Name(), Running: folder.Running(), Installed: record.Spec.Version,
			Topology: record.Spec.Topology(), Created: record.Created, Kubeconfig: folder.Kubeconfig(),
		})
	}
	return entries, err
}

// Remove stops and deletes a cluster that hopcheck made.
func Remove(ctx context.Context, name string) error {
	folder, err := supervisor.FolderOf(name)
	if err != nil {
		return err
	}
	if folder.Exists() {
		return folder.Remove(ctx)
	}
	entries, err := List()
	if err != nil || len(entries) == 0 {
		return usage.Errorf("no cluster is named %q, and `hopcheck cluster list` shows none", name)
	}
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name)
	}
	return usage.Errorf("no cluster is named %q; %s", name, suggest.From(name, names))
}

// Fault is a mechanism that a local cluster can be made with.
type Fault struct {
	Name        string `json:"name"`
	Description string `json:"description"`
}

// Faults lists the faults.
func Faults() ([]Fault, error) {
	var faults []Fault
	for _, name := range fixtures.Names("faults") {
		fault, err := world.Spec{}.LoadFault(name, &world.Mechanisms{})
		if err != nil {
			return nil, err
		}
		faults = append(faults, Fault{Name: name, Description: fault.Description})
	}
	return faults, nil
}
