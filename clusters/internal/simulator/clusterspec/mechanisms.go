package clusterspec

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/usage"
)

// Mechanisms are the parts of the world outside the API. The zero value is a healthy world.
type Mechanisms struct {
	// UnsignedUpdates leaves every release but the installed one without a signature.
	UnsignedUpdates bool `json:"unsignedUpdates,omitempty"`
	// BrokenBuild names the operator whose program, in every later release, exits at once.
	BrokenBuild string `json:"brokenBuild,omitempty"`
	// RacyBuild names the operator whose program, in every later release, exits the first few times.
	RacyBuild string `json:"racyBuild,omitempty"`
	// RacyInstaller names the static-pod operator whose installer, in every later release, fails the first few times on one master.
	RacyInstaller string `json:"racyInstaller,omitempty"`
	// LateRestart names the operator whose later releases restart their operands once every pool is updated.
	LateRestart string `json:"lateRestart,omitempty"`
	// SlowStart names the operand whose later releases replace all pods at once, and start slowly.
	SlowStart string `json:"slowStart,omitempty"`
	// HotLoop names the operator that retries without back-off during an update.
	HotLoop string `json:"hotLoop,omitempty"`
	// AutoUpdater is something else that manages the cluster's version.
	AutoUpdater bool `json:"autoUpdater,omitempty"`
	// UnlimitedPool names the pool whose maxUnavailable the controller does not read.
	UnlimitedPool string `json:"unlimitedPool,omitempty"`
	// PanicsOnce names the node whose kernel panics just after an update.
	PanicsOnce string `json:"panicsOnce,omitempty"`
	// HangsOnce names the node whose kubelet hangs for a while when the network operator first updates.
	HangsOnce string `json:"hangsOnce,omitempty"`
	// Unbootable names the node on which a new OS comes up without a kubelet.
	Unbootable string `json:"unbootable,omitempty"`
	// EditedFiles maps nodes to a managed file that someone has changed by hand.
	EditedFiles map[string]string `json:"editedFiles,omitempty"`
	// Reboot is how long a machine takes to come back.
	Reboot time.Duration `json:"reboot,omitempty"`
	// NoBackfill has the config operator leave old clusters' Infrastructure status as it is.
	NoBackfill bool `json:"noBackfill,omitempty"`
	// DaemonLacksProxy has later releases' machine-config operator give its daemon no proxy settings.
	DaemonLacksProxy bool `json:"daemonLacksProxy,omitempty"`
	// AttacherRoleLacks names a resource that the CSI attacher's ClusterRole leaves out.
	AttacherRoleLacks string `json:"attacherRoleLacks,omitempty"`
	// NoInfraPlacement has the HyperConverged operator set no placement where there are no control-plane nodes.
	NoInfraPlacement bool `json:"noInfraPlacement,omitempty"`
	// Rewrites are changes that operators make to objects as they upgrade.
	Rewrites []Rewrite `json:"rewrites,omitempty"`
}

// Rewrite is a change that an operator makes to one object, once each time that a new version of the operator starts.
type Rewrite struct {
	// Operator names a cluster operator, or a package of the catalog.
	Operator   string `json:"operator"`
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
	// Remove has JSON pointers to the fields that are dropped, and Merge is a JSON merge patch.
	Remove []string        `json:"remove,omitempty"`
	Merge  json.RawMessage `json:"merge,omitempty"`
}

// Add lays another fault's mechanisms over these.
func (m *Mechanisms) Add(other Mechanisms) {
	rewrites := slices.Concat(m.Rewrites, other.Rewrites)
	m.Rewrites = nil
	// Both hold only plain values, and those that are unset are left out.
	set, _ := json.Marshal(other)
	_ = json.Unmarshal(set, m)
	m.Rewrites = rewrites
}

// names are what mechanisms can name in a cluster.
type names struct{ operators, installers, operands, packages []string }

func namesIn(payload []Component) names {
	found := names{packages: []string{"demo", "kubevirt-hyperconverged"}}
	for _, component := range payload {
		if component.Name != "" {
			found.operators = append(found.operators, component.Name)
		}
		if component.StaticPods {
			found.installers = append(found.installers, component.Name)
		}
		for _, operand := range component.Operands {
			if operand.Kind == "Deployment" {
				found.operands = append(found.operands, operand.Name)
			}
		}
	}
	return found
}

// reference is a name in a fault, and what it may be.
type reference struct {
	at, name string
	choices  []string
}

func (r reference) unknown() bool { return r.name != "" && !slices.Contains(r.choices, r.name) }

func (m Mechanisms) references(known names) []reference {
	references := []reference{
		{"brokenBuild", m.BrokenBuild, known.operators},
		{"racyBuild", m.RacyBuild, known.operators},
		{"racyInstaller", m.RacyInstaller, known.installers},
		{"lateRestart", m.LateRestart, known.operators},
		{"slowStart", m.SlowStart, known.operands},
		{"hotLoop", m.HotLoop, known.operators},
		{"attacherRoleLacks", m.AttacherRoleLacks, []string{"persistentvolumes", "volumeattachments"}},
	}
	for i, rewrite := range m.Rewrites {
		at := fmt.Sprintf("rewrites[%d].operator", i)
		references = append(references, reference{at, rewrite.Operator, slices.Concat(known.operators, known.packages)})
	}
	return references
}

// check refuses what could act on no cluster.
func (m Mechanisms) check(payload []Component, reject func(path, message string)) {
	for _, r := range m.references(namesIn(payload)) {
		if r.unknown() {
			reject("mechanisms."+r.at, fmt.Sprintf("unknown value %q; %s", r.name, usage.Suggest(r.name, r.choices)))
		}
	}
	if m.Reboot < 0 {
		reject("mechanisms.reboot", "negative; write it like 7s")
	}
	for i, rewrite := range m.Rewrites {
		rewrite.check(fmt.Sprintf("mechanisms.rewrites[%d]", i), reject)
	}
}

func (r Rewrite) check(at string, reject func(path, message string)) {
	var fields map[string]json.RawMessage
	switch {
	case r.Operator == "":
		reject(at, "no operator makes this change; name one, as in \"operator: ingress\"")
	case r.APIVersion == "" || r.Kind == "" || r.Name == "":
		reject(at, "no object is named; give apiVersion, kind and name")
	case r.Merge != nil && (json.Unmarshal(r.Merge, &fields) != nil || len(fields) == 0):
		reject(at+".merge", "expected the fields to set; write it like {spec: {replicas: 2}}")
	case r.Merge == nil && len(r.Remove) == 0:
		reject(at, "nothing is changed; give remove or merge")
	}
	for i, field := range r.Remove {
		if !strings.HasPrefix(field, "/") || field == "/" {
			reject(fmt.Sprintf("%s.remove[%d]", at, i), fmt.Sprintf("%q is no JSON pointer; write it like /spec/replicas", field))
		}
	}
}

// unmetBy says what a cluster lacks for the mechanisms to act, or gives "".
func (m Mechanisms) unmetBy(spec Spec, payload []Component) string {
	onMachines := m.UnsignedUpdates || m.AutoUpdater || m.DaemonLacksProxy || m.RacyInstaller+m.LateRestart+m.UnlimitedPool != ""
	switch {
	case spec.Kubernetes() && !reflect.ValueOf(m).IsZero():
		return "an OpenShift version"
	case onMachines && spec.Topology() == scenario.Hosted:
		return "a cluster that is not hosted"
	case m.DaemonLacksProxy && spec.Cluster.Proxy == nil:
		return "a scenario with a proxy"
	case m.AttacherRoleLacks != "" && spec.Cluster.Platform != "oVirt":
		return "platform oVirt"
	}
	for _, r := range m.references(namesIn(payload)) {
		if r.unknown() {
			return "a cluster that runs " + r.name
		}
	}
	nodes := spec.machineNames()
	for _, name := range append(slices.Sorted(maps.Keys(m.EditedFiles)), m.PanicsOnce, m.HangsOnce, m.Unbootable) {
		if name != "" && !slices.Contains(nodes, name) {
			return fmt.Sprintf("a node %s that a MachineConfigPool updates; write {{.LastNode}} or {{.LastMaster}} for one", name)
		}
	}
	return ""
}

// machineNames gives the nodes that the machine-config operator runs.
func (s Spec) machineNames() []string {
	if s.Topology() == scenario.Hosted {
		return nil
	}
	var nodes []string
	for role, count := range map[string]int{platform.Master: s.Masters(), platform.Arbiter: s.Arbiters(), platform.Worker: s.Workers()} {
		for i := range count {
			nodes = append(nodes, NodeName(role, i))
		}
	}
	return nodes
}

// NodeName names a node of a cluster that is not hosted.
func NodeName(role string, index int) string { return fmt.Sprintf("%s-%d", role, index) }
