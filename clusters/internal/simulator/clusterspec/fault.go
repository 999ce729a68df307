package clusterspec

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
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
	// RacyBuild names the operator whose program, in every later release, exits the first few times.
	RacyBuild string `json:"racyBuild"`
	// RacyInstaller names the static-pod operator whose installer, in every later release, fails the first few times on one master.
	RacyInstaller string `json:"racyInstaller"`
	// LateRestart names the operator whose later releases restart their operands once every pool is updated.
	LateRestart string `json:"lateRestart"`
	// SlowStart names the operand whose later releases replace all pods at once, and start slowly.
	SlowStart string `json:"slowStart"`
	// HotLoop names the operator that retries without back-off during an update.
	HotLoop string `json:"hotLoop"`
	// AutoUpdater is something else that manages the cluster's version.
	AutoUpdater bool `json:"autoUpdater"`
	// UnlimitedPool names the pool whose maxUnavailable the controller does not read.
	UnlimitedPool string `json:"unlimitedPool"`
	// PanicsOnce names the node whose kernel panics just after an update.
	PanicsOnce string `json:"panicsOnce"`
	// HangsOnce names the node whose kubelet hangs for a while when the network operator first updates.
	HangsOnce string `json:"hangsOnce"`
	// Unbootable names the node on which a new OS comes up without a kubelet.
	Unbootable string `json:"unbootable"`
	// EditedFiles maps nodes to a managed file that someone has changed by hand.
	EditedFiles map[string]string `json:"editedFiles"`
	// Reboot is how long a machine takes to come back.
	Reboot metav1.Duration `json:"reboot"`
	// NoBackfill has the config operator leave old clusters' Infrastructure status as it is.
	NoBackfill bool `json:"noBackfill"`
	// DaemonLacksProxy has later releases' machine-config operator give its daemon no proxy settings.
	DaemonLacksProxy bool `json:"daemonLacksProxy"`
	// AttacherRoleLacks names a resource that the CSI attacher's ClusterRole leaves out.
	AttacherRoleLacks string `json:"attacherRoleLacks"`
	// NoInfraPlacement has the HyperConverged operator set no placement where there are no control-plane nodes.
	NoInfraPlacement bool `json:"noInfraPlacement"`
}

// Needs is what a cluster must have for a fault to take hold. Without it the run would pass, and mislead.
type Needs struct {
	Topologies []string `json:"topologies"`
	Platform   string   `json:"platform"`
	Proxy      bool     `json:"proxy"`
	// BornBefore is a minor that the installed version must be older than.
	BornBefore string `json:"bornBefore"`
	// OnlyKubernetes is true for a fault that needs nothing of OpenShift's.
	OnlyKubernetes bool `json:"onlyKubernetes"`
}

// UnmetBy says what a cluster lacks, or gives "".
func (n Needs) UnmetBy(spec Spec) string {
	born, _ := release.Parse(spec.Version) // the provider has checked it
	limit, unlimited := release.Parse(n.BornBefore)
	switch {
	case spec.Kubernetes() && !n.OnlyKubernetes:
		return "an OpenShift version"
	case unlimited == nil && born.Minor().Compare(limit.Minor()) >= 0:
		return "a starting version before " + n.BornBefore
	case len(n.Topologies) > 0 && !slices.Contains(n.Topologies, string(spec.Topology())):
		return "topology " + strings.Join(n.Topologies, " or ")
	case n.Platform != "" && n.Platform != spec.Cluster.Platform:
		return "platform " + n.Platform
	case n.Proxy && spec.Cluster.Proxy == nil:
		return "a scenario with a proxy"
	}
	return ""
}

// Fault is a set of objects to create, and of mechanisms to change, once the cluster is installed.
type Fault struct {
	Description string                       `json:"description"`
	Needs       Needs                        `json:"needs"`
	Mechanisms  *Mechanisms                  `json:"mechanisms"`
	Manifests   []*unstructured.Unstructured `json:"manifests"`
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
		Minor, NextMinor                          release.Minor
		Registry, IdleImage, LastMaster, LastNode string
	}{
		version.Minor(), version.Minor().Next(), Registry, cmp.Or(s.IdleImage, "registry.hopcheck.test/idle:1"),
		fmt.Sprintf("master-%d", s.Masters()-1), fmt.Sprintf("worker-%d", s.Workers()-1),
	}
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
