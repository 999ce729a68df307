package minimize

import (
	"fmt"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// pool gives the one that plays a captured pool's part. A custom one gets a single node.
func (d *draft) pool(captured string) scenario.Objects {
	name := captured
	switch captured {
	case platform.Master, platform.Worker:
	case platform.Arbiter:
		d.takeTopology()
	default:
		if captured != "infra" {
			name = d.names.of("pool", captured)
		}
		d.scenario.Pools = append(d.scenario.Pools, scenario.Pool{Name: name, Nodes: 1})
	}
	return scenario.Objects{APIVersion: mcfgv1.GroupVersion.String(), Kind: "MachineConfigPool", Name: name}
}

func (d *draft) pausedPool() {
	captured, known := d.Capture.Find(d.cause.Object).(*mcfgv1.MachineConfigPool)
	if !known {
		d.obstacle = "a NodePool is on the management cluster, and a scenario's tests act on the hosted one"
		return
	}
	pool := scenario.Patch{Objects: d.pool(captured.Name)}
	d.root = snapshot.Ref{Kind: pool.Kind, Name: pool.Name}
	if len(d.scenario.Pools) > 0 && platform.RequiredForUpgrade(captured) && d.needs("the label that makes the update wait for it") {
		d.patch(restricting, "", pool, `{"metadata":{"labels":{%s:""}}}`, platform.RequiredForUpgradeLabel)
	}
	d.patch(restricting, "The cause: a pool that someone has paused.", pool, `{"spec":{"paused":true}}`)
}

func (d *draft) adminGate() {
	d.root = d.cause.Object
	for i := range d.scenario.Path {
		d.scenario.Path[i].AckAdminGates = false
	}
	if !d.needs("an admin gate") {
		return
	}
	gates := &corev1.ConfigMap{
		TypeMeta:   typeOf(corev1.SchemeGroupVersion, "ConfigMap"),
		ObjectMeta: metav1.ObjectMeta{Namespace: platform.GatesNamespace, Name: platform.GatesName},
		Data:       map[string]string{fmt.Sprintf("ack-%s-%sgate", d.from(), placeholderPrefix): "An administrator must acknowledge this."},
	}
	d.apply(restricting, "This imitates the release's own admin gate, which the hop does not acknowledge.", gates)
}

func (d *draft) overrides() {
	cv, isRoot := d.Capture.Find(d.cause.Object).(*configv1.ClusterVersion)
	i := -1
	if isRoot {
		i = slices.IndexFunc(cv.Spec.Overrides, func(override configv1.ComponentOverride) bool { return override.Unmanaged })
	}
	if i < 0 {
		d.obstacle = "an operator blocks the update; " + inAProgram
		return
	}
	override := cv.Spec.Overrides[i]
	override.Namespace = d.names.of("namespace", override.Namespace)
	override.Name = d.names.of(override.Kind, override.Name)
	d.root = d.cause.Object
	version := scenario.Objects{APIVersion: configv1.GroupVersion.String(), Kind: d.root.Kind, Name: d.root.Name}
	d.patch(restricting, "The cause: an override that leaves a component unmanaged.", scenario.Patch{Objects: version},
		`{"spec":{"overrides":[%s]}}`, override)
	d.wait(restricting, version, "self.status.conditions.exists(c, c.type == 'Upgradeable' && c.status == 'False')")
}

// refusedPath needs no object, if the path itself is at fault.
func (d *draft) refusedPath() {
	d.root = d.cause.Object
	if !strings.HasSuffix(d.cause.Summary, "skips a minor") {
		d.obstacle = inARelease
	}
}
