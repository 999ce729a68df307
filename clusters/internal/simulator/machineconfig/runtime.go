package machineconfig

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/coreos/ignition/v2/config/v3_5/types"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
)

const (
	fewestPids    = 20
	leastLogBytes = 8192
)

// RuntimeFiles gives what a ContainerRuntimeConfig puts on a node, or why the controller refuses it.
func RuntimeFiles(spec mcfgv1.ContainerRuntimeConfigSpec) ([]types.File, error) {
	settings := spec.ContainerRuntimeConfig
	if settings == nil {
		return nil, nil
	}
	if err := checkRuntime(settings); err != nil {
		return nil, err
	}
	encoded, _ := json.Marshal(settings) // it holds only plain values
	var values map[string]json.RawMessage
	if err := json.Unmarshal(encoded, &values); err != nil {
		return nil, err
	}
	// Each setting has its own file, so two configs for one pool add up.
	var files []types.File
	for _, name := range slices.Sorted(maps.Keys(values)) {
		files = append(files, newFile("/etc/crio/crio.conf.d/01-ctrcfg-"+name, values[name]))
	}
	return files, nil
}

func checkRuntime(settings *mcfgv1.ContainerRuntimeConfiguration) error {
	pids, logSize := settings.PidsLimit, settings.LogSizeMax
	switch {
	case pids != nil && *pids != 0 && *pids < fewestPids:
		return fmt.Errorf("invalid PidsLimit %d", *pids)
	case logSize != nil && logSize.Value() > 0 && logSize.Value() <= leastLogBytes:
		return fmt.Errorf("invalid LogSizeMax %q, cannot be less than 8kB", logSize.String())
	case settings.OverlaySize != nil && settings.OverlaySize.Sign() < 0:
		return fmt.Errorf("invalid overlaySize %q, cannot be less than 0", settings.OverlaySize.String())
	case !slices.Contains([]string{"", "error", "fatal", "panic", "warn", "info", "debug", "trace"}, settings.LogLevel):
		return fmt.Errorf("invalid LogLevel %q, must be one of error, fatal, panic, warn, info, debug, or trace", settings.LogLevel)
	case !slices.Contains([]string{"", "crun", "runc"}, string(settings.DefaultRuntime)):
		return fmt.Errorf("invalid DefaultRuntime %q, must be one of crun, runc", settings.DefaultRuntime)
	}
	return nil
}
