package clusters

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/hopcheck/hopcheck/clusters/internal/fromcapture"
	"github.com/hopcheck/hopcheck/clusters/internal/simulator/twin"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/manifest"
)

// Twin provides a local cluster with a captured one's nodes, workloads, PDBs and volumes.
type Twin struct {
	Local
	Capture *snapshot.Snapshot
	// Apply names files of manifests to lay over the twin.
	Apply []string
}

// Name implements Provider.
func (Twin) Name() string { return "twin" }

// Scenario gives the rehearsal of the targets. Without any it is of the update that was under way, or of the next minor.
func (t Twin) Scenario(targets []string) (*scenario.Scenario, error) {
	from, path, err := fromcapture.Route(t.Capture, targets)
	s := &scenario.Scenario{APIVersion: scenario.APIVersion, Name: "repro", From: from.Version, Cluster: fromcapture.Shape(t.Capture)}
	s.Reaim(path)
	if s.Cluster.Topology == scenario.Hosted {
		s.Cluster.Topology = scenario.Standard
	}
	// Our own workloads would take the customer's room, and a twin's times say nothing about the original's.
	s.Workloads.Skip, s.Disruption.API.Skip = true, true
	s.Disruption.Console.Skip = true
	s.Disruption.OAuthRoute.Skip = true
	s.Disruption.ImageRegistry.Skip = true
	limits := &s.Invariants
	limits.OperatorUnavailable.Skip = true
	limits.OperatorDegraded.Skip = true
	limits.OperatorSlow.Skip = true
	limits.Duration.Skip = true
	limits.CriticalAlerts.Skip = true
	limits.RepeatedEvents.Skip = true
	return s, err
}

// ScenarioFile gives a scenario with the captured cluster's shape, operators and path, as commented YAML.
// Targets are as for Scenario. Anonymize replaces the customer's names.
func (t Twin) ScenarioFile(targets []string, anonymize bool) (string, error) {
	return fromcapture.Scenario(t.Capture, targets, anonymize)
}

// Check implements Provider.
func (t Twin) Check(s *scenario.Scenario) error {
	_, err := manifest.Read(t.Apply...)
	return errors.Join(err, t.Local.Check(s))
}

// Provide implements Provider.
func (t Twin) Provide(ctx context.Context, s *scenario.Scenario, logs string, progress func(string)) (*Cluster, error) {
	from, _, routeErr := fromcapture.Route(t.Capture, nil)
	overlay, err := manifest.Read(t.Apply...)
	err = errors.Join(routeErr, err)
	if err != nil {
		return nil, err
	}
	blueprint, account, buildErr := twin.Build(t.Capture, from)
	blueprint.Overlay = append(blueprint.Overlay, overlay...)
	data, err := json.Marshal(blueprint)
	err = errors.Join(buildErr, err)
	if err != nil {
		return nil, fmt.Errorf("plan the twin: %w", err)
	}
	cluster, err := t.start(ctx, s, logs, progress, data)
	if err == nil {
		cluster.Notes = account
		for _, object := range overlay {
			cluster.Notes = append(cluster.Notes, "applied to the twin: "+snapshot.RefTo(object).String())
		}
	}
	return cluster, err
}
