package world

import (
	"bytes"
	"fmt"
	"text/template"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/fixtures"
)

// Mechanisms are the parts of the world outside the API. The zero value is a healthy world.
type Mechanisms struct {
	// UnsignedUpdates leaves every release but the installed one without a signature.
	UnsignedUpdates bool `json:"unsignedUpdates"`
	// BrokenBuild names the operator whose program, in every later release, exits at once.
	BrokenBuild string `json:"brokenBuild"`
	// Unbootable names the node on which a new OS comes up without a kubelet.
	Unbootable string `json:"unbootable"`
	// EditedFiles maps nodes to a managed file that someone has changed by hand.
	EditedFiles map[string]string `json:"editedFiles"`
	// Reboot is how long a machine takes to come back.
	Reboot metav1.Duration `json:"reboot"`
}

// Fault is a set of objects to create, and of mechanisms to change, once the cluster is installed.
type Fault struct {
	Description string `json:"description"`
	// NeedsDrain is true for a fault that cannot take hold on a single node.
	NeedsDrain bool                         `json:"needsDrain"`
	Mechanisms *Mechanisms                  `json:"mechanisms"`
	Manifests  []*unstructured.Unstructured `json:"manifests"`
}

// LoadFault reads a fault for this cluster, and adds its changes to mechanisms.
func (s Spec) LoadFault(name string, mechanisms *Mechanisms) (Fault, error) {
	text, err := fixtures.Read("faults", name)
	if err != nil {
		return Fault{}, err
	}
	layout, err := template.New(name).Parse(string(text))
	if err != nil {
		return Fault{}, err
	}
	version, _ := release.Parse(s.Version) // listing the faults needs none
	facts := struct {
		Minor, NextMinor               release.Minor
		Registry, LastMaster, LastNode string
	}{version.Minor(), version.Minor().Next(), Registry, fmt.Sprintf("master-%d", s.Masters()-1), fmt.Sprintf("worker-%d", s.Workers()-1)}
	if s.Workers() == 0 {
		facts.LastNode = facts.LastMaster
	}
	var filled bytes.Buffer
	if err := layout.Execute(&filled, facts); err != nil {
		return Fault{}, err
	}
	fault := Fault{Mechanisms: mechanisms}
	if err := yaml.UnmarshalStrict(filled.Bytes(), &fault); err != nil {
		return Fault{}, fmt.Errorf("fault %s: %w", name, err)
	}
	return fault, nil
}
