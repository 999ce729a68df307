package minimize

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// publicSetting matches amounts, durations and the usual choices, none of which names a customer.
var publicSetting = regexp.MustCompile(`^(-?\d+(\.\d+)?[a-zA-Z%]{0,2}|(\d+[hms])+|` +
	`[Nn]one|[Ss]tatic|systemd|cgroupfs|best-effort|restricted|single-numa-node|default|realtime|crun|runc)$`)

// invalidConfig offers each of a config's settings as a part, so that only those at fault stay.
func (d *draft) invalidConfig() {
	config := &unstructured.Unstructured{}
	config.SetGroupVersionKind(mcfgv1.GroupVersion.WithKind(d.cause.Object.Kind))
	config.SetName(d.names.of(d.cause.Object.Kind, d.cause.Object.Name))
	switch captured := d.Capture.Find(d.cause.Object).(type) {
	case *mcfgv1.KubeletConfig:
		config.Object["spec"] = d.generatorSpec(captured.Spec.MachineConfigPoolSelector, "kubeletConfig", captured.Spec.KubeletConfig)
	case *mcfgv1.ContainerRuntimeConfig:
		settings := &runtime.RawExtension{Raw: d.encode(captured.Spec.ContainerRuntimeConfig)}
		config.Object["spec"] = d.generatorSpec(captured.Spec.MachineConfigPoolSelector, "containerRuntimeConfig", settings)
	case *mcfgv1.MachineConfig:
		spec := captured.Spec
		settings := d.settings(d.encode(mcfgv1.MachineConfigSpec{
			KernelType: spec.KernelType, Extensions: spec.Extensions, FIPS: spec.FIPS,
		}))
		if len(d.parts)+len(d.dropped) == 0 {
			d.obstacle = "the fault is in its Ignition, which is never read, since that can hold secrets"
			return
		}
		config.Object["spec"] = settings
		config.SetLabels(map[string]string{
			platform.ConfigRoleLabel: d.pool(cmp.Or(captured.Labels[platform.ConfigRoleLabel], platform.Worker)).Name,
		})
	default:
		d.obstacle = "the diagnosis names no single config that the capture holds"
		return
	}
	d.root = snapshot.RefTo(config)
	d.assertAbsent(config)
	d.apply(restricting, "The cause: a config that the machine-config operator refuses.", config)
}

// generatorSpec aims the settings at one of the pools that the original selects, a custom one if there is any.
func (d *draft) generatorSpec(selector *metav1.LabelSelector, key string, settings *runtime.RawExtension) map[string]any {
	pool := platform.Worker
	for _, captured := range snapshot.All[*mcfgv1.MachineConfigPool](d.Capture) {
		if platform.Selects(selector, captured.Labels) && (pool == platform.Worker || pool == platform.Master) {
			pool = captured.Name
		}
	}
	spec := map[string]any{
		"machineConfigPoolSelector": metav1.LabelSelector{MatchLabels: map[string]string{platform.PoolLabelPrefix + d.pool(pool).Name: ""}},
	}
	if settings != nil {
		spec[key] = d.settings(settings.Raw)
	}
	return spec
}

// settings gives those of a config's settings that the draft keeps. It takes JSON, which is all that a KubeletConfig holds.
func (d *draft) settings(data []byte) map[string]any {
	var given map[string]any
	if len(data) > 0 {
		d.err = cmp.Or(d.err, json.Unmarshal(data, &given))
	}
	kept := map[string]any{}
	for _, key := range slices.Sorted(maps.Keys(given)) {
		value := given[key]
		unset := value == nil || value == "" || (value == false && key == "fips")
		// They are dropped in halves, as extras are, since most of them are sound.
		if !unset && d.offer(part{name: "the setting " + key, extra: true}) {
			kept[key] = d.anonymousSetting(value)
		}
	}
	return kept
}

func (d *draft) anonymousSetting(value any) any {
	switch v := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			v[key] = d.anonymousSetting(v[key])
		}
	case []any:
		for i := range v {
			v[i] = d.anonymousSetting(v[i])
		}
	case string:
		if !publicSetting.MatchString(v) {
			return d.names.of("value", v)
		}
	}
	return value
}
