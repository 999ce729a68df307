package platform

import (
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/hopcheck/hopcheck/e2e/release"
)

// ConfigGenerator is a KubeletConfig or a ContainerRuntimeConfig, from which the machine-config controller makes MachineConfigs.
type ConfigGenerator struct {
	Object interface {
		metav1.Object
		runtime.Object
	}
	PoolSelector *metav1.LabelSelector
	// Result is the last of its conditions, which are a history. Observed is true if that is about the present spec.
	Result   Condition
	Observed bool
}

// KubeletGenerator reads a KubeletConfig.
func KubeletGenerator(config *mcfgv1.KubeletConfig) ConfigGenerator {
	g := ConfigGenerator{
		Object:       config,
		PoolSelector: config.Spec.MachineConfigPoolSelector,
		Observed:     config.Status.ObservedGeneration == config.Generation,
	}
	for _, c := range config.Status.Conditions {
		g.Result = Condition{Type: string(c.Type), Status: string(c.Status), Message: c.Message, Since: c.LastTransitionTime.Time}
	}
	return g
}

// RuntimeGenerator reads a ContainerRuntimeConfig.
func RuntimeGenerator(config *mcfgv1.ContainerRuntimeConfig) ConfigGenerator {
	g := ConfigGenerator{
		Object:       config,
		PoolSelector: config.Spec.MachineConfigPoolSelector,
		Observed:     config.Status.ObservedGeneration == config.Generation,
	}
	for _, c := range config.Status.Conditions {
		g.Result = Condition{Type: string(c.Type), Status: string(c.Status), Message: c.Message, Since: c.LastTransitionTime.Time}
	}
	return g
}

// Refused reports whether the controller's last word on the generator is an error.
func (g ConfigGenerator) Refused() bool {
	return g.Result.Type == "Failure" || (g.Result.Type == "Accepted" && g.Result.False())
}

// Holds reports whether a release's controller renders nothing for a pool, because of the generator.
// From 4.14 it waits for all that select the pool, and no condition of the pool says so.
func (g ConfigGenerator) Holds(pool *mcfgv1.MachineConfigPool, controller release.Minor) bool {
	selector, err := metav1.LabelSelectorAsSelector(g.PoolSelector)
	selects := err != nil || selector.Matches(labels.Set(pool.Labels))
	return controller.AtLeast(4, 14) && selects && (!g.Observed || g.Refused())
}
