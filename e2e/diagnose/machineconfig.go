package diagnose

import (
	"regexp"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	machinev1beta1 "github.com/openshift/api/machine/v1beta1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/hopcheck/hopcheck/e2e/internal/lookup"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

var (
	// These errors are about a config's contents. Any other, such as a conflict, may pass.
	invalidGenerator = regexp.MustCompile(`^Error: (KubeletConfig(uration: |'s| could not be unmarshalled)|invalid )`)
	invalidConfig    = regexp.MustCompile(`parsing Ignition|invalid (ignition|extensions)|kernelType\S+ is invalid|reconciliation failed`)
	refusedValues    = regexp.MustCompile(`kernelType=(\S+) is invalid|invalid extensions found: \[(.*?)\]`)
)

// rendering is a pool's rendered config, and the configs that went into it.
type rendering = mcfgv1.MachineConfigPoolStatusConfiguration

func (w *walk) generators() []platform.ConfigGenerator {
	var all []platform.ConfigGenerator
	for _, config := range snapshot.All[*mcfgv1.KubeletConfig](w.cluster) {
		all = append(all, platform.KubeletGenerator(config))
	}
	for _, config := range snapshot.All[*mcfgv1.ContainerRuntimeConfig](w.cluster) {
		all = append(all, platform.RuntimeGenerator(config))
	}
	return all
}

// refusedGenerators explains a pool that gets no new config, and says nothing of it, while a config that selects it is refused.
func (w *walk) refusedGenerators(pool *mcfgv1.MachineConfigPool) []Cause {
	target, err := release.Parse(w.target.Version)
	if err != nil || !w.renderIsDue(pool) {
		return nil
	}
	var causes []Cause
	for _, generator := range w.generators() {
		if !generator.Refused() || !generator.Observed || !generator.Holds(pool, target.Minor()) {
			continue
		}
		result := generator.Result
		certainty := w.provenOr(invalidGenerator.MatchString(result.Message), w.faultSince(result.Since), platform.ProgressDeadline)
		causes = append(causes, found(ruleBadConfig, certainty, snapshot.RefTo(generator.Object),
			"pool %s gets no new config while this is refused: %s", pool.Name, result.Message).fix("correct or delete it"))
	}
	return causes
}

// renderIsDue reports a pool that has no config, or only one from before the controller that now runs.
// Until then the new controller may yet accept what the old one refused.
func (w *walk) renderIsDue(pool *mcfgv1.MachineConfigPool) bool {
	own := snapshot.Get[*mcfgv1.MachineConfig](w.cluster, "", pool.Spec.Configuration.Name)
	if own == nil {
		return pool.Spec.Configuration.Name == ""
	}
	if template := snapshot.Get[*mcfgv1.MachineConfig](w.cluster, "", "00-"+platform.Worker); template != nil &&
		template.Annotations[platform.ControllerBuildAnnotation] != own.Annotations[platform.ControllerBuildAnnotation] {
		return true
	}
	// Two releases may have one build of the controller.
	isTarget := func(config *mcfgv1.MachineConfig) bool {
		return config != nil && config.Annotations[platform.ReleaseVersionAnnotation] == w.target.Version
	}
	pools := snapshot.All[*mcfgv1.MachineConfigPool](w.cluster)
	return !isTarget(own) && slices.ContainsFunc(pools, func(other *mcfgv1.MachineConfigPool) bool {
		return isTarget(snapshot.Get[*mcfgv1.MachineConfig](w.cluster, "", other.Spec.Configuration.Name))
	})
}

func (w *walk) renderFailure(pool *mcfgv1.MachineConfigPool, render platform.Condition) Cause {
	// A healthy update shows other messages too, while some configs are still from the old controller.
	invalid := invalidConfig.MatchString(render.Message)
	certainty := w.provenOr(invalid, w.faultSince(render.Since), platform.ProgressDeadline)
	var suspects []snapshot.Ref
	for _, word := range wordInMessage.FindAllString(render.Message, -1) {
		if config := snapshot.Get[*mcfgv1.MachineConfig](w.cluster, "", word); config != nil && !strings.HasPrefix(word, "rendered-") {
			suspects = []snapshot.Ref{w.authorOf(config)}
		}
	}
	if len(suspects) == 0 && invalid {
		suspects = w.suspectConfigs(pool, pool.Spec.Configuration, render.Message)
	}
	if len(suspects) == 1 {
		return found(ruleBadConfig, certainty, suspects[0], "%s", render).fix("correct or delete it")
	}
	return found(ruleBadConfig, certainty, snapshot.RefTo(pool), "%s", render).
		fix("correct or delete the MachineConfig that cannot be rendered%s", lookFirstAt(suspects))
}

// unreconcilable explains a node whose daemon refuses its new config.
func (w *walk) unreconcilable(node snapshot.Ref, reason string) Cause {
	var suspects []snapshot.Ref
	if object, isNode := w.cluster.Find(node).(*corev1.Node); isNode {
		if pool := platform.PoolOf(object, snapshot.All[*mcfgv1.MachineConfigPool](w.cluster)); pool != nil {
			suspects = w.suspectConfigs(pool, pool.Status.Configuration, reason)
		}
	}
	const remedy = "revert the MachineConfig change that cannot be applied to a running node"
	if len(suspects) == 1 {
		return found(ruleBadConfig, Proven, suspects[0], "node %s refuses it: %s", node.Name, reason).fix(remedy)
	}
	return found(ruleBadConfig, Proven, node, "%s", reason).fix("%s%s", remedy, lookFirstAt(suspects))
}

// suspectConfigs gives those of a pool's configs that a message, which names none, may be about. Snapshots hold no Ignition,
// so it goes by the value that is quoted, then by what is new since a sound rendering, and then by what has been edited.
func (w *walk) suspectConfigs(pool *mcfgv1.MachineConfigPool, sound rendering, message string) []snapshot.Ref {
	selector, err := metav1.LabelSelectorAsSelector(pool.Spec.MachineConfigSelector)
	if err != nil {
		return nil
	}
	values := refusedValues.FindStringSubmatch(message)
	var quoted, added, edited []snapshot.Ref
	for _, config := range snapshot.All[*mcfgv1.MachineConfig](w.cluster) {
		if !selector.Matches(labels.Set(config.Labels)) || config.Annotations[platform.ControllerBuildAnnotation] != "" {
			continue
		}
		switch {
		case values != nil && hasValue(config, values[1], strings.Fields(values[2])):
			quoted = append(quoted, snapshot.RefTo(config))
		case w.isNew(config.Name, sound):
			added = append(added, snapshot.RefTo(config))
		case config.Generation > 1:
			edited = append(edited, snapshot.RefTo(config))
		}
	}
	switch {
	case len(quoted) > 0:
		return quoted
	case len(added) > 0:
		return added
	}
	return edited
}

func hasValue(config *mcfgv1.MachineConfig, kernelType string, extensions []string) bool {
	return (kernelType != "" && config.Spec.KernelType == kernelType) ||
		slices.ContainsFunc(config.Spec.Extensions, func(name string) bool { return slices.Contains(extensions, name) })
}

// isNew reports a config that is neither in a sound rendering, nor on the nodes of any pool.
func (w *walk) isNew(name string, sound rendering) bool {
	sourcesUnknown := sound.Name != "" && len(sound.Source) == 0
	runs := slices.ContainsFunc(snapshot.All[*mcfgv1.MachineConfigPool](w.cluster), func(pool *mcfgv1.MachineConfigPool) bool {
		return pool.Status.MachineCount > 0 && isSource(pool.Status.Configuration, name)
	})
	return !sourcesUnknown && !runs && !isSource(sound, name)
}

func isSource(of rendering, name string) bool {
	return slices.ContainsFunc(of.Source, func(source corev1.ObjectReference) bool { return source.Name == name })
}

// authorOf gives the object to change for a MachineConfig: what it was generated from, or else itself.
func (w *walk) authorOf(config *mcfgv1.MachineConfig) snapshot.Ref {
	for _, generator := range w.generators() {
		if lookup.Owns(generator.Object, config) {
			return snapshot.RefTo(generator.Object)
		}
	}
	return snapshot.RefTo(config)
}

// newlyConfigured names what a node's pool has gained since all its nodes last updated, as the end of a remedy.
func (w *walk) newlyConfigured(node *corev1.Node) string {
	pool := platform.PoolOf(node, snapshot.All[*mcfgv1.MachineConfigPool](w.cluster))
	if pool == nil || len(pool.Status.Configuration.Source) == 0 {
		return ""
	}
	var names []string
	for _, source := range pool.Spec.Configuration.Source {
		config := snapshot.Get[*mcfgv1.MachineConfig](w.cluster, "", source.Name)
		if config != nil && !isSource(pool.Status.Configuration, source.Name) {
			names = append(names, w.authorOf(config).String())
		}
	}
	if len(names) == 0 {
		return ""
	}
	return "; its kubelet may refuse what is new in its config: " + listFirst(names, suspectsShown)
}

const suspectsShown = 5

func lookFirstAt(suspects []snapshot.Ref) string {
	if len(suspects) == 0 {
		return ""
	}
	var names []string
	for _, suspect := range suspects {
		names = append(names, suspect.Name)
	}
	return "; look first at " + listFirst(names, suspectsShown)
}

// leakedConfigs finds the leftovers that degrade the machine-config operator with no node at fault.
func (w *walk) leakedConfigs(operator *configv1.ClusterOperator) []Cause {
	degraded := platform.OperatorCondition(operator, "Degraded")
	if !degraded.True() {
		return nil
	}
	var configs []snapshot.Object
	for _, config := range snapshot.All[*mcfgv1.ContainerRuntimeConfig](w.cluster) {
		configs = append(configs, config)
	}
	for _, config := range snapshot.All[*mcfgv1.KubeletConfig](w.cluster) {
		configs = append(configs, config)
	}
	var causes []Cause
	certainty := w.byClock(degraded.Since, platform.ProgressDeadline)
	for _, config := range configs {
		for _, name := range config.GetFinalizers() {
			if w.cluster.Coverage("MachineConfig").Seen() && strings.HasPrefix(name, "99-") &&
				snapshot.Get[*mcfgv1.MachineConfig](w.cluster, "", name) == nil {
				causes = append(causes, found(ruleBadConfig, certainty, snapshot.RefTo(config),
					"its finalizer names MachineConfig %s, which does not exist", name).
					fix("remove the stale finalizer, or the config if nothing needs it"))
			}
		}
	}
	for _, set := range snapshot.All[*machinev1beta1.MachineSet](w.cluster) {
		if strings.Contains(degraded.Message, set.Name) && strings.Contains(strings.ToLower(degraded.Message), "machineset") {
			causes = append(causes, found(ruleBadConfig, certainty, snapshot.RefTo(set), "%s", degraded.Message).
				fix("correct what the message names on this MachineSet"))
		}
	}
	return causes
}
