package openshift

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/coreos/ignition/v2/config/v3_5/types"
	jsonpatch "github.com/evanphx/json-patch/v5"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/hopcheck/hopcheck/clusters/internal/simulator/machineconfig"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

const (
	suffixAnnotation = "machineconfiguration.openshift.io/mc-name-suffix"
	lastSuffix       = 9
	// keptConditions is how many of a generator's results its status holds.
	keptConditions = 3
)

// generator is a KubeletConfig or a ContainerRuntimeConfig: an object from which the controller makes a MachineConfig for each pool.
type generator struct {
	platform.ConfigGenerator
	// subject ends the names of its MachineConfigs.
	subject string
	// files is what it puts on a node, unless the controller has a refusal.
	files   []types.File
	refusal error
	// withResult gives a copy whose status ends with a condition.
	withResult func(name, message string) client.Object
}

func kubeletGenerator(config *mcfgv1.KubeletConfig, minor release.Minor) generator {
	g := generator{ConfigGenerator: platform.KubeletGenerator(config), subject: "kubelet"}
	g.files, g.refusal = machineconfig.KubeletFiles(config.Spec, minor)
	g.withResult = func(name, message string) client.Object {
		after := config.DeepCopy()
		after.Status.ObservedGeneration = config.Generation
		after.Status.Conditions = appendResult(after.Status.Conditions, mcfgv1.KubeletConfigCondition{
			Type: mcfgv1.KubeletConfigStatusConditionType(name), Status: corev1.ConditionTrue,
			Message: message, LastTransitionTime: metav1.Now(),
		})
		return after
	}
	return g
}

func runtimeGenerator(config *mcfgv1.ContainerRuntimeConfig) generator {
	g := generator{ConfigGenerator: platform.RuntimeGenerator(config), subject: "containerruntime"}
	g.files, g.refusal = machineconfig.RuntimeFiles(config.Spec)
	g.withResult = func(name, message string) client.Object {
		after := config.DeepCopy()
		after.Status.ObservedGeneration = config.Generation
		after.Status.Conditions = appendResult(after.Status.Conditions, mcfgv1.ContainerRuntimeConfigCondition{
			Type: mcfgv1.ContainerRuntimeConfigStatusConditionType(name), Status: corev1.ConditionTrue,
			Message: message, LastTransitionTime: metav1.Now(),
		})
		return after
	}
	return g
}

func appendResult[T any](conditions []T, result T) []T {
	return append(conditions[max(len(conditions)-keptConditions+1, 0):], result)
}

// generators gives them oldest first, which is the order in which they get their names.
func (s *Simulator) generators(minor release.Minor) []generator {
	var all []generator
	for _, config := range snapshot.All[*mcfgv1.KubeletConfig](s.Cluster) {
		all = append(all, kubeletGenerator(config, minor))
	}
	for _, config := range snapshot.All[*mcfgv1.ContainerRuntimeConfig](s.Cluster) {
		all = append(all, runtimeGenerator(config))
	}
	slices.SortStableFunc(all, func(a, b generator) int {
		return a.Object.GetCreationTimestamp().Compare(b.Object.GetCreationTimestamp().Time)
	})
	return all
}

// runGenerator brings a generator's MachineConfigs and status up to date, and reports whether the snapshot shows that they are.
func (s *Simulator) runGenerator(ctx context.Context, g generator, version release.Version) (bool, error) {
	if g.Object.GetDeletionTimestamp() != nil {
		return len(g.Object.GetFinalizers()) == 0, s.removeGenerated(ctx, g)
	}
	var pools []string
	selector, err := metav1.LabelSelectorAsSelector(g.PoolSelector)
	for _, pool := range snapshot.All[*mcfgv1.MachineConfigPool](s.Cluster) {
		if err == nil && !selector.Empty() && selector.Matches(labels.Set(pool.Labels)) {
			pools = append(pools, pool.Name)
		}
	}
	// What a refused config generated before stays as it was.
	switch {
	case g.refusal != nil:
		return s.reportResult(ctx, g, g.refusal)
	case err != nil:
		return s.reportResult(ctx, g, fmt.Errorf("invalid label selector: %w", err))
	case len(pools) == 0:
		return s.reportResult(ctx, g, errors.New("could not find any MachineConfigPool set for "+snapshot.RefTo(g.Object).Kind))
	}
	suffix, err := s.suffixOf(ctx, g, pools)
	if err != nil {
		return false, err
	}
	if suffix > lastSuffix {
		return s.reportResult(ctx, g, fmt.Errorf("max number of supported %s config (10) has been reached", g.subject))
	}
	shown, err := s.putGenerated(ctx, g, pools, suffix, version)
	if !shown {
		return false, err
	}
	return s.reportResult(ctx, g, nil)
}

func (g generator) configName(pool string, suffix int) string {
	return strings.TrimSuffix(fmt.Sprintf("99-%s-generated-%s-%d", pool, g.subject, suffix), "-0")
}

// suffixOf gives a generator's number. A new one's is above those of all others for its pools.
func (s *Simulator) suffixOf(ctx context.Context, g generator, pools []string) (int, error) {
	if text, given := g.Object.GetAnnotations()[suffixAnnotation]; given {
		suffix, _ := strconv.Atoi(text) // the first has ""
		return suffix, nil
	}
	// The snapshot may lack what the generator before this one has just been given.
	var existing mcfgv1.MachineConfigList
	if err := s.Client.List(ctx, &existing); err != nil {
		return 0, err
	}
	next := 0
	for _, config := range existing.Items {
		for suffix := range lastSuffix + 1 {
			if !slices.ContainsFunc(pools, func(pool string) bool { return config.Name == g.configName(pool, suffix) }) {
				continue
			}
			if metav1.IsControlledBy(&config, g.Object) {
				return suffix, nil
			}
			next = max(next, suffix+1)
		}
	}
	return next, nil
}

// putGenerated writes a generator's MachineConfigs, and notes them on it. It reports whether there was nothing to write.
func (s *Simulator) putGenerated(ctx context.Context, g generator, pools []string, suffix int, version release.Version) (bool, error) {
	shown := true
	after := g.copy()
	for _, pool := range pools {
		wanted := machineconfig.Generate(g.configName(pool, suffix), pool, g.files, version)
		wanted.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(g.Object, g.Object.GetObjectKind().GroupVersionKind())}
		controllerutil.AddFinalizer(after, wanted.Name)
		existing, err := s.wholeConfig(ctx, wanted.Name)
		if err != nil {
			return false, err
		}
		switch {
		case existing == nil:
			err = s.Client.Create(ctx, wanted)
		case !metav1.IsControlledBy(existing, g.Object) && metav1.GetControllerOf(existing) != nil:
			continue // two generators with one number would take turns for ever
		case existing.Annotations[platform.ControllerBuildAnnotation] == machineconfig.Build(version) &&
			jsonpatch.Equal(existing.Spec.Config.Raw, wanted.Spec.Config.Raw):
			continue
		default:
			wanted.ResourceVersion = existing.ResourceVersion
			err = s.Client.Update(ctx, wanted)
		}
		if err != nil {
			return false, err
		}
		shown = false
	}
	noted := map[string]string{suffixAnnotation: strings.TrimPrefix(strconv.Itoa(suffix), "0")}
	after.SetAnnotations(labels.Merge(after.GetAnnotations(), noted))
	before := g.copy()
	err := s.Patch(ctx, before, after)
	return shown && err == nil && after.GetResourceVersion() == before.GetResourceVersion(), err
}

func (g generator) copy() client.Object {
	object, _ := g.Object.DeepCopyObject().(client.Object)
	return object
}

// removeGenerated deletes the MachineConfigs that a deleted generator's finalizers name, and lets it go.
func (s *Simulator) removeGenerated(ctx context.Context, g generator) error {
	for _, name := range g.Object.GetFinalizers() {
		if config := snapshot.Get[*mcfgv1.MachineConfig](s.Cluster, "", name); config != nil {
			if err := s.Remove(ctx, config); err != nil {
				return err
			}
		}
	}
	after := g.copy()
	after.SetFinalizers(nil)
	return s.Patch(ctx, g.copy(), after)
}

// reportResult writes a generator's status, and reports whether it said so already.
func (s *Simulator) reportResult(ctx context.Context, g generator, refusal error) (bool, error) {
	name, message := "Success", "Success"
	if refusal != nil {
		name, message = "Failure", "Error: "+refusal.Error()
	}
	if g.Observed && g.Result.Message == message {
		return true, nil
	}
	return false, s.Client.Status().Update(ctx, g.withResult(name, message))
}
