package machineconfig

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/coreos/ignition/v2/config/v3_5/types"
	jsonpatch "github.com/evanphx/json-patch/v5"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	kubeletv1beta1 "k8s.io/kubelet/config/v1beta1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"

	"github.com/hopcheck/hopcheck/e2e/release"
)

const (
	kubeletUnit        = "kubelet.service"
	kubeletConfigPath  = "/etc/kubernetes/kubelet.conf"
	usualKubeletConfig = `{"apiVersion":"kubelet.config.k8s.io/v1beta1","kind":"KubeletConfiguration","maxPods":250}`
)

// Generate gives the MachineConfig in which a controller hands files to a pool.
func Generate(name, pool string, files []types.File, version release.Version) *mcfgv1.MachineConfig {
	var contents types.Config
	contents.Storage.Files = files
	return generated(name, pool, version, contents)
}

// KubeletFiles gives what a KubeletConfig puts on a node, or why the controller refuses it.
func KubeletFiles(spec mcfgv1.KubeletConfigSpec, minor release.Minor) ([]types.File, error) {
	var files []types.File
	if level := spec.LogLevel; level != nil {
		lowest := int32(1)
		if minor.AtLeast(4, 22) {
			lowest = 0
		}
		if *level < lowest || *level > 10 {
			return nil, fmt.Errorf("KubeletConfig's LogLevel is not valid [%d,10]: %d", lowest, *level)
		}
		dropIn := fmt.Appendf(nil, "[Service]\nEnvironment=\"KUBELET_LOG_LEVEL=%d\"\n", *level)
		files = append(files, newFile("/etc/systemd/system/kubelet.service.d/20-logging.conf", dropIn))
	}
	if spec.AutoSizingReserved != nil {
		sizing := fmt.Appendf(nil, "NODE_SIZING_ENABLED=%t\n", *spec.AutoSizingReserved)
		files = append(files, newFile("/etc/node-sizing-enabled.env", sizing))
	}
	if spec.TLSSecurityProfile != nil {
		profile, _ := json.Marshal(spec.TLSSecurityProfile) // it holds only plain values
		files = append(files, newFile("/etc/kubernetes/kubelet-tls-profile.json", profile))
	}
	if spec.KubeletConfig == nil || len(spec.KubeletConfig.Raw) == 0 {
		return files, nil
	}
	var settings kubeletv1beta1.KubeletConfiguration
	if err := json.Unmarshal(spec.KubeletConfig.Raw, &settings); err != nil {
		return nil, fmt.Errorf("KubeletConfig could not be unmarshalled, err: %w", err)
	}
	if err := checkReserved(settings, minor); err != nil {
		return nil, err
	}
	if ptr.Deref(spec.AutoSizingReserved, false) && len(settings.SystemReserved) > 0 {
		return nil, errors.New("KubeletConfiguration: autoSizingReserved and systemdReserved cannot be set together")
	}
	// Each KubeletConfig is laid over the release's settings, so of two for one pool only the later counts.
	merged, err := jsonpatch.MergePatch([]byte(usualKubeletConfig), spec.KubeletConfig.Raw)
	return append(files, newFile(kubeletConfigPath, merged)), err
}

// checkReserved refuses the settings that OpenShift keeps to itself.
func checkReserved(settings kubeletv1beta1.KubeletConfiguration, minor release.Minor) error {
	timeout := settings.RuntimeRequestTimeout.Duration
	for _, setting := range []struct {
		name    string
		refused bool
		value   string
	}{
		{"cgroupDriver", settings.CgroupDriver != "", settings.CgroupDriver},
		{"clusterDNS", len(settings.ClusterDNS) > 0, fmt.Sprint(settings.ClusterDNS)},
		{"clusterDomain", settings.ClusterDomain != "", settings.ClusterDomain},
		{"featureGates", len(settings.FeatureGates) > 0, fmt.Sprint(settings.FeatureGates)},
		{"runtimeRequestTimeout", timeout != 0 && !minor.AtLeast(4, 11), timeout.String()},
		{"staticPodPath", settings.StaticPodPath != "", settings.StaticPodPath},
		{"failSwapOn", settings.FailSwapOn != nil && minor.AtLeast(4, 21), fmt.Sprint(ptr.Deref(settings.FailSwapOn, false))},
		{"swapBehavior", settings.MemorySwap.SwapBehavior != "" && minor.AtLeast(4, 21), settings.MemorySwap.SwapBehavior},
	} {
		if setting.refused {
			return fmt.Errorf("KubeletConfiguration: %s is not allowed to be set, but contains: %s", setting.name, setting.value)
		}
	}
	return nil
}

// StartKubelet gives how many pods the kubelet takes under a rendered config, or why it does not start.
// The controller does not check these settings, so a node finds out after its reboot.
func StartKubelet(rendered mcfgv1.MachineConfigSpec) (maxPods int32, err error) {
	contents, err := parse(rendered)
	if err != nil {
		return 0, err
	}
	unit := slices.IndexFunc(contents.Systemd.Units, func(unit types.Unit) bool { return unit.Name == kubeletUnit })
	file := slices.IndexFunc(contents.Storage.Files, func(file types.File) bool { return file.Path == kubeletConfigPath })
	if unit < 0 || file < 0 || ptr.Deref(contents.Systemd.Units[unit].Mask, false) {
		return 0, errors.New("the config has no kubelet")
	}
	text, err := contentsOf(contents.Storage.Files[file])
	if err != nil {
		return 0, err
	}
	var settings kubeletv1beta1.KubeletConfiguration
	if err := yaml.Unmarshal(text, &settings); err != nil {
		return 0, err
	}
	if err := checkAtStart(settings); err != nil {
		return 0, err
	}
	return cmp.Or(settings.MaxPods, 110), nil
}

func checkAtStart(settings kubeletv1beta1.KubeletConfiguration) error {
	switch {
	case settings.MaxPods < 0:
		return errors.New("maxPods is negative")
	case !slices.Contains([]string{"", "none", "static"}, settings.CPUManagerPolicy):
		return fmt.Errorf("unknown cpuManagerPolicy %q", settings.CPUManagerPolicy)
	case !slices.Contains([]string{"", "None", "Static"}, settings.MemoryManagerPolicy):
		return fmt.Errorf("unknown memoryManagerPolicy %q", settings.MemoryManagerPolicy)
	case !slices.Contains([]string{"", "none", "best-effort", "restricted", "single-numa-node"}, settings.TopologyManagerPolicy):
		return fmt.Errorf("unknown topologyManagerPolicy %q", settings.TopologyManagerPolicy)
	case ptr.Deref(settings.ImageGCLowThresholdPercent, 80) >= ptr.Deref(settings.ImageGCHighThresholdPercent, 85):
		return errors.New("imageGCLowThresholdPercent is not below imageGCHighThresholdPercent")
	}
	for signal := range settings.EvictionSoft {
		if settings.EvictionSoftGracePeriod[signal] == "" {
			return fmt.Errorf("the soft eviction threshold %s has no grace period", signal)
		}
	}
	return nil
}
