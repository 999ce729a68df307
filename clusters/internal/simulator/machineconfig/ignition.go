// Package machineconfig has the machine-config operator's rules, release by release: which configs are valid, how they
// merge, and what a running node can take. The errors are worded as the real operator's, since diagnoses read them.
package machineconfig

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/coreos/ignition/v2/config/util"
	ignition "github.com/coreos/ignition/v2/config/v3_5"
	"github.com/coreos/ignition/v2/config/v3_5/types"
	jsonpatch "github.com/evanphx/json-patch/v5"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"github.com/vincent-petithory/dataurl"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/hopcheck/hopcheck/e2e/release"
)

// specVersions gives the versions of Ignition that a release reads.
func specVersions(minor release.Minor) []string {
	versions := []string{"2.2", "3.0", "3.1", "3.2", "3.3", "3.4", "3.5"}
	switch {
	case minor.AtLeast(4, 19):
		return versions
	case minor.AtLeast(4, 13):
		return versions[:6]
	case minor.AtLeast(4, 7):
		return versions[:4]
	case minor.AtLeast(4, 6):
		return versions[:3]
	}
	return versions[:1]
}

// parse reads a config's Ignition, of any version.
func parse(spec mcfgv1.MachineConfigSpec) (types.Config, error) {
	raw := spec.Config.Raw
	if len(raw) == 0 {
		return types.Config{}, nil
	}
	version, _, err := util.GetConfigVersion(raw)
	if err == nil && version.Major == 2 {
		// Files, units and users, which are all that a running node takes, are written alike in both.
		raw, err = jsonpatch.MergePatch(raw, []byte(`{"ignition":{"version":"3.0.0"}}`))
		if err != nil {
			return types.Config{}, err
		}
	}
	config, report, err := ignition.ParseCompatibleVersion(raw)
	if err != nil {
		return config, fmt.Errorf("parsing Ignition config spec v3 failed with error: %w\nReport: %v", err, report)
	}
	return config, nil
}

func checkIgnition(spec mcfgv1.MachineConfigSpec, minor release.Minor) error {
	if len(spec.Config.Raw) == 0 {
		return nil
	}
	supported := specVersions(minor)
	advice := "Supported spec versions: " + strings.Join(supported, ", ")
	version, _, err := util.GetConfigVersion(spec.Config.Raw)
	switch {
	case err != nil:
		return errors.New("parsing Ignition config failed: invalid version. " + advice)
	case version.Patch != 0 || !slices.Contains(supported, fmt.Sprintf("%d.%d", version.Major, version.Minor)):
		return errors.New("parsing Ignition config failed: unknown version. " + advice)
	}
	_, err = parse(spec)
	return err
}

// encode writes Ignition in the newest version that a release reads.
func encode(config types.Config, minor release.Minor) runtime.RawExtension {
	supported := specVersions(minor)
	config.Ignition.Version = supported[len(supported)-1] + ".0"
	raw, _ := json.Marshal(config) // it holds only plain values
	return runtime.RawExtension{Raw: raw}
}

func newFile(path string, contents []byte) types.File {
	file := types.File{Node: types.Node{Path: path, Overwrite: new(true)}}
	file.Mode = new(0o644)
	file.Contents.Source = new(dataurl.EncodeBytes(contents))
	return file
}

func contentsOf(file types.File) ([]byte, error) {
	if file.Contents.Source == nil {
		return nil, nil
	}
	decoded, err := dataurl.DecodeString(*file.Contents.Source)
	if err != nil {
		return nil, err
	}
	if file.Contents.Compression == nil || *file.Contents.Compression == "" {
		return decoded.Data, nil
	}
	reader, err := gzip.NewReader(bytes.NewReader(decoded.Data))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(reader, 1<<20))
}
