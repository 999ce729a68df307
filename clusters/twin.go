package clusters

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/hopcheck/hopcheck/clusters/internal/fromcapture"
	"github.com/hopcheck/hopcheck/clusters/internal/simulator/twin"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/strictyaml"
	"github.com/hopcheck/hopcheck/internal/textfile"
	"github.com/hopcheck/hopcheck/internal/usage"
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
	if s.Reaim(path); s.Cluster.Topology == scenario.Hosted {
		s.Cluster.Topology = scenario.Standard
	}
	// Our own workloads would take the customer's room, and a twin's times say nothing about the original's.
	s.Workloads.Skip, s.Disruption.API.Skip = true, true
	s.Disruption.Console.Skip, s.Disruption.OAuthRoute.Skip, s.Disruption.ImageRegistry.Skip = true, true, true
	limits := &s.Invariants
	limits.OperatorUnavailable.Skip, limits.OperatorDegraded.Skip, limits.OperatorSlow.Skip, limits.Duration.Skip, limits.CriticalAlerts.Skip = true, true, true, true, true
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
	_, err := readManifests(t.Apply)
	return errors.Join(err, t.Local.Check(s))
}

// Provide implements Provider.
func (t Twin) Provide(ctx context.Context, s *scenario.Scenario, logs string, progress func(string)) (*Cluster, error) {
	from, _, routeErr := fromcapture.Route(t.Capture, nil)
	overlay, err := readManifests(t.Apply)
	if err = errors.Join(routeErr, err); err != nil {
		return nil, err
	}
	blueprint, account, buildErr := twin.Build(t.Capture, from)
	blueprint.Overlay = append(blueprint.Overlay, overlay...)
	data, err := json.Marshal(blueprint)
	if err = errors.Join(buildErr, err); err != nil {
		return nil, fmt.Errorf("plan the twin: %w", err)
	}
	cluster, err := t.start(ctx, s, logs, progress, data)
	if err == nil {
		cluster.Notes = account
		for _, object := range overlay {
			cluster.Notes = append(cluster.Notes, "laid over the twin: "+snapshot.RefTo(object).String())
		}
	}
	return cluster, err
}

func readManifests(files []string) (objects []*unstructured.Unstructured, err error) {
	for _, file := range files {
		data, err := strictyaml.ReadFile(file, "a file of manifests")
		if err != nil {
			return nil, err
		}
		read, err := decodeManifests(data)
		if err != nil {
			return nil, usage.Errorf("%s: %w; give each object apiVersion, kind and metadata.name, with \"---\" between them", file, err)
		}
		objects = append(objects, read...)
	}
	return objects, nil
}

func decodeManifests(data []byte) (objects []*unstructured.Unstructured, err error) {
	if data, err = textfile.Normalize(data); err != nil {
		return nil, err
	}
	keep := func(item runtime.Object) error {
		object, _ := item.(*unstructured.Unstructured)
		if objects = append(objects, object); object.GetAPIVersion() == "" || object.GetKind() == "" || object.GetName() == "" {
			return errors.New("it is not a Kubernetes object")
		}
		return nil
	}
	for number, documents := 1, yaml.NewYAMLOrJSONDecoder(bytes.NewReader(data), 4096); ; number++ {
		object := &unstructured.Unstructured{}
		switch err = documents.Decode(&object.Object); {
		case errors.Is(err, io.EOF) && len(objects) == 0:
			return nil, errors.New("it holds no object")
		case errors.Is(err, io.EOF):
			return objects, nil
		case err != nil, len(object.Object) == 0:
		case object.IsList():
			err = object.EachListItem(keep)
		default:
			err = keep(object)
		}
		if err != nil {
			return nil, fmt.Errorf("document %d: %w", number, err)
		}
	}
}
