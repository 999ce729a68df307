package openshift

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/hopcheck/hopcheck/clusters/internal/simulator/machineconfig"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

const usualRenderDelay = 200 * time.Millisecond

// renderer is the memory of the simulated render controller.
type renderer struct {
	// whole holds MachineConfigs with their Ignition, which snapshots leave out.
	whole map[string]*mcfgv1.MachineConfig
	// last holds each pool's last rendering.
	last map[string]rendering
}

// rendering is what came of merging a pool's configs. Inputs tells when it is out of date.
type rendering struct {
	inputs  string
	config  *mcfgv1.MachineConfig
	sources []corev1.ObjectReference
	failure error
}

// wholeConfig gives a MachineConfig with its Ignition, or nil if the snapshot has none of that name.
func (s *Simulator) wholeConfig(ctx context.Context, name string) (*mcfgv1.MachineConfig, error) {
	listed := snapshot.Get[*mcfgv1.MachineConfig](s.Cluster, "", name)
	if listed == nil {
		return nil, nil
	}
	if known := s.renderer.whole[name]; known != nil && known.ResourceVersion == listed.ResourceVersion {
		return known, nil
	}
	config := &mcfgv1.MachineConfig{}
	if err := s.Client.Get(ctx, client.ObjectKey{Name: name}, config); err != nil {
		return nil, err
	}
	s.renderer.whole[name] = config
	return config, nil
}

// renderedBy reports whether the config of this name is one that a release has rendered.
func (s *Simulator) renderedBy(version release.Version, name string) bool {
	return machineconfig.ReleaseOf(snapshot.Get[*mcfgv1.MachineConfig](s.Cluster, "", name)).String() == version.String()
}

// putTemplates writes the release's own configs, and reports whether the snapshot shows them.
func (s *Simulator) putTemplates(ctx context.Context, version release.Version) (bool, error) {
	shown := true
	var failures []error
	for _, role := range []string{platform.Master, platform.Worker, platform.Arbiter} {
		existing := snapshot.Get[*mcfgv1.MachineConfig](s.Cluster, "", machineconfig.TemplateName(role))
		current := existing != nil && existing.Annotations[platform.ControllerBuildAnnotation] == machineconfig.Build(version)
		if current || (role == platform.Arbiter && snapshot.Get[*mcfgv1.MachineConfigPool](s.Cluster, "", role) == nil) {
			continue
		}
		shown = false
		failures = append(failures, s.Put(ctx, machineconfig.Template(role, version, s.spec.Cluster.FIPS)))
	}
	return shown, errors.Join(failures...)
}

// selectedBy gives the names of the configs that a pool selects.
func (s *Simulator) selectedBy(pool *mcfgv1.MachineConfigPool, selector labels.Selector) []string {
	var names []string
	for _, config := range snapshot.All[*mcfgv1.MachineConfig](s.Cluster) {
		if !selector.Empty() && selector.Matches(labels.Set(config.Labels)) {
			names = append(names, config.Name)
		}
	}
	// A twin lacks the captured MachineConfigs, by which its pools had a kubelet.
	captured := s.twin != nil && slices.ContainsFunc(s.twin.Pools, func(other *mcfgv1.MachineConfigPool) bool {
		return other.Name == pool.Name
	})
	own := machineconfig.TemplateName(pool.Name)
	workers := machineconfig.TemplateName(platform.Worker)
	if captured && !slices.Contains(names, own) && !slices.Contains(names, workers) {
		names = append(names, workers)
	}
	return names
}

// mergeConfigs gives what a pool's configs render to. Its error is the API's.
func (s *Simulator) mergeConfigs(ctx context.Context, pool *mcfgv1.MachineConfigPool, version release.Version) (rendering, error) {
	selector, err := metav1.LabelSelectorAsSelector(pool.Spec.MachineConfigSelector)
	if err != nil {
		return rendering{}, err
	}
	current, err := s.wholeConfig(ctx, pool.Spec.Configuration.Name)
	if err != nil {
		return rendering{}, err
	}
	result := rendering{inputs: fmt.Sprintln(version, pool.Generation, pool.UID, current != nil)}
	var configs []*mcfgv1.MachineConfig
	for _, name := range s.selectedBy(pool, selector) {
		config, err := s.wholeConfig(ctx, name)
		if err != nil {
			return rendering{}, err
		}
		configs = append(configs, config)
		result.inputs += fmt.Sprintln(name, config.ResourceVersion)
		source := corev1.ObjectReference{APIVersion: mcfgv1.GroupVersion.String(), Kind: "MachineConfig", Name: name}
		result.sources = append(result.sources, source)
	}
	if last := s.renderer.last[pool.Name]; last.inputs == result.inputs {
		return last, nil
	}
	result.config, err = machineconfig.Render(pool.Name, configs, current, version)
	switch {
	case len(configs) == 0:
		result.failure = fmt.Errorf("no MachineConfigs found matching selector %v", selector)
	case err != nil:
		result.failure = fmt.Errorf("could not generate rendered MachineConfig: %w", err)
	case version.Minor().AtLeast(4, 10):
		result.config.Annotations[platform.ReleaseVersionAnnotation] = versionOf(version)
	}
	s.renderer.last[pool.Name] = result
	return result, nil
}

// render points a pool at its merged configs, or says in the given status why it cannot. It reports whether it is
// changing the pool's spec. For a moment that leaves the pool Updated on its old config, as the real controller does.
func (s *Simulator) render(
	ctx context.Context, pool *mcfgv1.MachineConfigPool, status *mcfgv1.MachineConfigPoolStatus, version release.Version,
) (changing bool, err error) {
	result, err := s.mergeConfigs(ctx, pool, version)
	if err != nil {
		return false, err
	}
	if result.failure != nil {
		setPoolCondition(status, mcfgv1.MachineConfigPoolRenderDegraded, true, "",
			fmt.Sprintf("Failed to render configuration for pool %s: %v", pool.Name, result.failure))
		return false, nil //nolint:nilerr // the status reports it
	}
	setPoolCondition(status, mcfgv1.MachineConfigPoolRenderDegraded, false, "", "")
	name, present := result.config.Name, pool.Spec.Configuration
	changing = present.Name != name || !slices.Equal(present.Source, result.sources)
	waited := s.Timers.Held("render "+pool.Name, changing)
	if changing && present.Name != "" && waited < s.jitter(name, usualRenderDelay) {
		return true, nil
	}
	if snapshot.Get[*mcfgv1.MachineConfig](s.Cluster, "", name) == nil {
		if err := s.Put(ctx, result.config); err != nil {
			return changing, err
		}
	}
	after := pool.DeepCopy()
	after.Spec.Configuration.Name = name
	after.Spec.Configuration.Source = result.sources
	return changing, s.Patch(ctx, pool, after)
}
