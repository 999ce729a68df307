package openshift

import (
	"fmt"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/suites/internal/change"
)

// Planner says what this package's drivers would change, and changes nothing. Give it the pools to
// make and then the hops, in order: it remembers what the earlier ones would have done.
type Planner struct {
	cluster *snapshot.Snapshot
	// hosted is nil for a standalone cluster.
	hosted *converge.HostedTarget
	// cv is a copy, with the version and the channel that the hops so far would leave.
	cv           *configv1.ClusterVersion
	made, paused []string
	workersTaken int
}

// NewPlanner begins at a snapshot.
func NewPlanner(cluster *snapshot.Snapshot, hosted *converge.HostedTarget) *Planner {
	return &Planner{cluster: cluster, hosted: hosted, cv: cluster.Version().DeepCopy()}
}

// PlanPool is MakePool's plan.
func (p *Planner) PlanPool(wanted scenario.Pool) (changes []change.Change) {
	if snapshot.Get[*mcfgv1.MachineConfigPool](p.cluster, "", wanted.Name) == nil {
		p.made = append(p.made, wanted.Name)
		changes = append(changes, change.Change{
			Description: "create MachineConfigPool " + wanted.Name,
			Needs:       []change.Permission{{Verb: "create", Resource: mcfgv1.Resource("machineconfigpools")}},
		})
	}
	workers := membersOf(p.cluster, platform.Worker)[p.workersTaken:]
	lacking := min(max(wanted.Nodes-len(membersOf(p.cluster, wanted.Name)), 0), len(workers))
	p.workersTaken += lacking
	for _, name := range workers[:lacking] {
		changes = append(changes, change.Change{
			Description: fmt.Sprintf("label Node %s with %s%s", name, platform.RolePrefix, wanted.Name),
			Needs:       []change.Permission{{Verb: "patch", Resource: corev1.Resource("nodes"), Name: name}},
		})
	}
	return changes
}

// Plan gives the changes of a hop of the cluster, or of one that unpauses pools.
func (p *Planner) Plan(hop scenario.Hop, _ *snapshot.Snapshot) []change.Change {
	if !hop.OfCluster() {
		return p.unpause(hop)
	}
	changes := slices.Concat(p.pause(hop), p.switchChannel(hop), p.acknowledge(hop), p.request(hop))
	// What the cluster would offer after this hop cannot be seen now.
	wanted, _ := hop.Release() // the scenario has been validated
	p.cv.Status = configv1.ClusterVersionStatus{Desired: configv1.Release{Version: wanted.Version.String()}}
	return changes
}

func (p *Planner) pause(hop scenario.Hop) (changes []change.Change) {
	if p.hosted != nil {
		return nil
	}
	names := slices.Clone(hop.Pause)
	if hop.ControlPlaneOnly || slices.Contains(hop.Pause, scenario.AllPools) {
		names = append(pausable(p.cluster), p.made...)
	}
	for _, name := range names {
		if !slices.Contains(p.paused, name) {
			p.paused = append(p.paused, name)
			changes = append(changes, patchPool("pause", name))
		}
	}
	return changes
}

func (p *Planner) unpause(hop scenario.Hop) (changes []change.Change) {
	var freed []string
	freed, p.paused = splitUnpaused(p.paused, hop)
	for _, name := range freed {
		unpausing := patchPool("unpause", name)
		unpausing.Description += ", which drains and reboots its nodes"
		changes = append(changes, unpausing)
	}
	return changes
}

func patchPool(action, name string) change.Change {
	return change.Change{
		Description: action + " MachineConfigPool " + name,
		Needs:       []change.Permission{{Verb: "patch", Resource: mcfgv1.Resource("machineconfigpools"), Name: name}},
	}
}

func (p *Planner) switchChannel(hop scenario.Hop) []change.Change {
	channel := channelToSet(p.cv, hop, p.hosted != nil)
	if channel == "" || hop.To == scenario.Multi {
		return nil
	}
	description := fmt.Sprintf("switch the channel from %q to %q", p.cv.Spec.Channel, channel)
	p.cv.Spec.Channel = channel
	return []change.Change{{Description: description, Needs: p.mayRequest()}}
}

func (p *Planner) acknowledge(hop scenario.Hop) []change.Change {
	gates := strings.Join(hop.Acks, ", ")
	switch left, err := release.Parse(p.cv.Status.Desired.Version); {
	case hop.AckAdminGates && err == nil:
		gates = "every admin gate of " + left.Minor().String()
	case hop.AckAdminGates:
		gates = "every admin gate"
	case len(hop.Acks) == 0:
		return nil
	}
	configMaps := corev1.Resource("configmaps")
	return []change.Change{{
		Description: fmt.Sprintf("acknowledge %s in ConfigMap %s/%s", gates, platform.AcksNamespace, platform.AcksName),
		Needs: []change.Permission{
			{Verb: "get", Resource: configMaps, Namespace: platform.GatesNamespace, Name: platform.GatesName},
			{Verb: "patch", Resource: configMaps, Namespace: platform.AcksNamespace, Name: platform.AcksName},
		},
	}}
}

func (p *Planner) request(hop scenario.Hop) []change.Change {
	target := hop.To
	if update, err := resolve(p.cv, hop); err == nil && update.Version != "" && hop.To != scenario.Multi {
		target = fmt.Sprintf("%s (%s)", update.Version, update.Image)
	}
	if hop.Force {
		target += ", forced"
	}
	if p.hosted != nil {
		return p.requestHosted(hop, target)
	}
	descriptions := []string{
		"update the ClusterVersion to " + target + ", which drains and reboots the nodes of every pool that is not paused",
	}
	switch midway := hop.Midway; {
	case midway == nil:
	case midway.Rollback:
		descriptions = append(descriptions, fmt.Sprintf("at %d%% of the operators, roll the ClusterVersion back", midway.At))
	case midway.Retarget != "":
		descriptions = append(descriptions,
			fmt.Sprintf("at %d%% of the operators, update the ClusterVersion to %s", midway.At, midway.Retarget))
	}
	var changes []change.Change
	for _, description := range descriptions {
		changes = append(changes, change.Change{Description: description, Needs: p.mayRequest()})
	}
	return changes
}

func (p *Planner) requestHosted(hop scenario.Hop, target string) []change.Change {
	changes := []change.Change{{
		Description: fmt.Sprintf("update HostedCluster %s/%s to %s", p.hosted.Namespace, p.hosted.Name, target),
		Needs:       p.mayRequest(),
	}}
	if hop.ControlPlaneOnly {
		return changes
	}
	for _, pool := range (converge.Target{Hosted: p.hosted}).NodePools(p.cluster) {
		changes = append(changes, change.Change{
			Description: fmt.Sprintf("update NodePool %s/%s (%s), which drains its nodes",
				pool.Namespace, pool.Name, pool.Spec.Management.UpgradeType),
			Needs: []change.Permission{p.onManagement("patch", "nodepools", pool.Name)},
		})
	}
	return changes
}

// mayRequest includes the reading that comes before a withdrawal.
func (p *Planner) mayRequest() (needs []change.Permission) {
	for _, verb := range []string{"get", "patch"} {
		permission := change.Permission{Verb: verb, Resource: configv1.Resource("clusterversions"), Name: platform.VersionName}
		if p.hosted != nil {
			permission = p.onManagement(verb, "hostedclusters", p.hosted.Name)
		}
		needs = append(needs, permission)
	}
	return needs
}

func (p *Planner) onManagement(verb, resource, name string) change.Permission {
	return change.Permission{
		Verb:         verb,
		Resource:     schema.GroupResource{Group: hyperv1.GroupVersion.Group, Resource: resource},
		Namespace:    p.hosted.Namespace,
		Name:         name,
		OnManagement: true,
	}
}
