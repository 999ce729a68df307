package clusterspec

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/fixtures"
	"github.com/hopcheck/hopcheck/internal/strictyaml"
)

// StoredKind is a kind of configuration that a release serves, and that no simulated controller reads.
type StoredKind struct {
	Kind string `json:"kind"`
	// Resource is "<plural>.<group>", and Version defaults to v1.
	Resource  string `json:"resource"`
	Version   string `json:"version"`
	ShortName string `json:"shortName"`
	NoStatus  bool   `json:"noStatus"`
	// Since is the first minor that has the kind. Standalone is true if hosted clusters lack it.
	Since      string `json:"since"`
	Standalone bool   `json:"standalone"`
	// Object names the one that an install makes, if any. Namespace is set for a namespaced kind.
	Object    string          `json:"object"`
	Namespace string          `json:"namespace"`
	Spec      json.RawMessage `json:"spec"`
}

// StoredKinds gives those that the cluster has at a release.
func (s Spec) StoredKinds(version release.Version) ([]StoredKind, error) {
	data, err := fixtures.Read("releases", "configuration")
	if err != nil {
		return nil, fmt.Errorf("read the configuration kinds: %w", err)
	}
	var kinds []StoredKind
	err = strictyaml.Decode("configuration.yaml", data, &kinds).Err()
	return slices.DeleteFunc(kinds, func(kind StoredKind) bool {
		return !reached(version, kind.Since) || (kind.Standalone && s.Topology() == scenario.Hosted)
	}), err
}

// reached reports whether a release is of a minor or a later one. All have reached "".
func reached(version release.Version, minor string) bool {
	since, err := release.Parse(minor)
	return err != nil || version.Minor().Compare(since.Minor()) >= 0
}
