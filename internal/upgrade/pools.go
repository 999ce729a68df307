package upgrade

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/apicall"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/suggest"
	"github.com/hopcheck/hopcheck/internal/usage"
)

// Pools makes and pauses MachineConfigPools. As a Driver it carries out the hops that unpause them.
type Pools struct {
	passive
	client   apicall.Client
	live     *snapshot.Live
	progress func(step string)
}

// NewPools changes nothing yet.
func NewPools(config *rest.Config, live *snapshot.Live, progress func(step string)) (*Pools, error) {
	client, err := apicall.New(config)
	return &Pools{client: client, live: live, progress: progress}, err
}

func (p *Pools) resource() dynamic.ResourceInterface {
	return resourceOf(p.client, mcfgv1.GroupVersion.String(), "MachineConfigPool", "")
}

// ToPause gives the pools that are to be paused during a hop: those that the run has paused, and the hop's own.
func ToPause(cluster *snapshot.Snapshot, hop scenario.Hop, paused []string) ([]string, error) {
	var names []string
	for _, pool := range snapshot.All[*mcfgv1.MachineConfigPool](cluster) {
		if pool.Name != platform.Master {
			names = append(names, pool.Name)
		}
	}
	paused = slices.Clone(paused)
	for _, name := range hop.Pause {
		if name != scenario.AllPools && !slices.Contains(names, name) {
			return nil, usage.Errorf("the cluster has no pool %q to pause; %s", name, suggest.From(name, append(names, scenario.AllPools)))
		}
	}
	for _, name := range names {
		if hop.ControlPlaneOnly || slices.Contains(hop.Pause, name) || slices.Contains(hop.Pause, scenario.AllPools) {
			paused = append(paused, name)
		}
	}
	slices.Sort(paused)
	return slices.Compact(paused), nil
}

// SetPaused changes those of the pools that need it, and returns once snapshots show that.
func (p *Pools) SetPaused(ctx context.Context, names []string, paused bool, grace time.Duration) error {
	pending := func(cluster *snapshot.Snapshot) []string {
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			pool := snapshot.Get[*mcfgv1.MachineConfigPool](cluster, "", name)
			return pool == nil || pool.Spec.Paused == paused
		})
	}
	for _, name := range pending(p.live.Snapshot()) {
		if _, err := mergePatch(ctx, p.resource(), name, `{"spec":{"paused":%s}}`, paused); err != nil {
			return fmt.Errorf("set paused on pool %s: %w", name, err)
		}
		p.progress(fmt.Sprintf("set paused: %t on pool %s", paused, name))
	}
	return await(ctx, p.live, grace, func(cluster *snapshot.Snapshot) bool { return len(pending(cluster)) == 0 })
}

// Request implements Driver.
func (p *Pools) Request(ctx context.Context, hop scenario.Hop, from converge.Target, grace time.Duration) (converge.Target, error) {
	target := from
	target.Paused = slices.DeleteFunc(slices.Clone(from.Paused), func(name string) bool {
		return slices.Contains(hop.Unpause, name) || slices.Contains(hop.Unpause, scenario.AllPools)
	})
	freed := slices.DeleteFunc(slices.Clone(from.Paused), func(name string) bool { return slices.Contains(target.Paused, name) })
	if len(freed) == 0 {
		return from, usage.Errorf("the run has paused no pool named %s; correct the hop", strings.Join(hop.Unpause, " or "))
	}
	return target, p.SetPaused(ctx, freed, false, grace)
}

// Make creates pools that share the workers' configs, and moves workers into those that lack nodes.
func (p *Pools) Make(ctx context.Context, wanted []scenario.Pool, grace time.Duration) error {
	for _, custom := range wanted {
		pool := &mcfgv1.MachineConfigPool{ObjectMeta: metav1.ObjectMeta{Name: custom.Name}, Spec: mcfgv1.MachineConfigPoolSpec{
			NodeSelector: &metav1.LabelSelector{MatchLabels: map[string]string{platform.RolePrefix + custom.Name: ""}},
			MachineConfigSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{
				Key: "machineconfiguration.openshift.io/role", Operator: metav1.LabelSelectorOpIn, Values: []string{platform.Worker, custom.Name},
			}}},
		}}
		pool.SetGroupVersionKind(mcfgv1.GroupVersion.WithKind("MachineConfigPool"))
		workers, lacking := membersOf(p.live.Snapshot(), platform.Worker), custom.Nodes-len(membersOf(p.live.Snapshot(), custom.Name))
		if lacking > len(workers) {
			return usage.Errorf("pool %s needs %d more workers, and the worker pool has %d; ask for fewer", custom.Name, lacking, len(workers))
		}
		object, err := untyped(pool)
		if err == nil {
			err = p.client.Create(ctx, object, "")
		}
		for i := 0; i < lacking && err == nil; i++ {
			p.progress(fmt.Sprintf("moving %s into pool %s", workers[i], custom.Name))
			_, err = mergePatch(ctx, resourceOf(p.client, "v1", "Node", ""), workers[i], `{"metadata":{"labels":{%s:""}}}`, platform.RolePrefix+custom.Name)
		}
		if err == nil {
			err = await(ctx, p.live, grace, func(cluster *snapshot.Snapshot) bool { return len(membersOf(cluster, custom.Name)) >= custom.Nodes })
		}
		if err != nil {
			return fmt.Errorf("make pool %s: %w", custom.Name, err)
		}
	}
	return nil
}

func membersOf(cluster *snapshot.Snapshot, name string) (nodes []string) {
	pools := snapshot.All[*mcfgv1.MachineConfigPool](cluster)
	for _, node := range snapshot.All[*corev1.Node](cluster) {
		if pool := platform.PoolOf(node, pools); pool != nil && pool.Name == name {
			nodes = append(nodes, node.Name)
		}
	}
	return nodes
}
