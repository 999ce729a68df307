package openshift

import (
	"context"
	"fmt"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/usage"
	"github.com/hopcheck/hopcheck/suites/internal/driver"
)

// MakePool creates a pool that shares the workers' configs, and moves workers into it while it lacks nodes.
func MakePool(ctx context.Context, c driver.Cluster, wanted scenario.Pool, grace time.Duration) error {
	role := platform.RolePrefix + wanted.Name
	workers := membersOf(c.Source.Snapshot(), platform.Worker)
	lacking := max(wanted.Nodes-len(membersOf(c.Source.Snapshot(), wanted.Name)), 0)
	if lacking > len(workers) {
		return usage.Errorf("it needs %d more workers, and the worker pool has %d; ask for fewer", lacking, len(workers))
	}
	pool := &mcfgv1.MachineConfigPool{ObjectMeta: metav1.ObjectMeta{Name: wanted.Name}}
	// KubeletConfigs select the built-in pools by this label.
	pool.Labels = map[string]string{platform.PoolLabelPrefix + wanted.Name: ""}
	pool.Spec.NodeSelector = &metav1.LabelSelector{MatchLabels: map[string]string{role: ""}}
	pool.Spec.MachineConfigSelector = &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{
		Key:      platform.ConfigRoleLabel,
		Operator: metav1.LabelSelectorOpIn,
		Values:   []string{platform.Worker, wanted.Name},
	}}}
	if err := c.Client.Create(ctx, pool, ""); err != nil {
		return err
	}
	for _, name := range workers[:lacking] {
		c.Progress(fmt.Sprintf("moving %s into pool %s", name, wanted.Name))
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}
		if err := c.Client.Patch(ctx, node, "", "metadata", "labels", role); err != nil {
			return err
		}
	}
	return c.Await(ctx, "pool "+wanted.Name+" to have its nodes", grace, func(cluster *snapshot.Snapshot) bool {
		return len(membersOf(cluster, wanted.Name)) >= wanted.Nodes
	})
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
