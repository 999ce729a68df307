package platform

import (
	"regexp"

	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/internal/usage"
)

// These kinds name what only the rosa program can show. A machine pool's namespace is its cluster.
const (
	ROSACluster     = "ROSACluster"
	ROSAMachinePool = "ROSAMachinePool"
)

const (
	// An older rosa refuses to upgrade a hosted control plane without --control-plane, which is now deprecated.
	oldestROSA = "1.2.50"
	// An older rosa has no `edit cluster --channel`.
	oldestROSAForChannels = "1.2.62"
)

var rosaVersionLine = regexp.MustCompile(`(?m)^(?:INFO: |I: )?v?(\d+\.\d+\.\d+)`)

// ROSAVersion reads the output of `rosa version`. It gives the zero Version if that names none.
func ROSAVersion(output string) (version release.Version) {
	if match := rosaVersionLine.FindStringSubmatch(output); match != nil {
		version, _ = release.Parse(match[1])
	}
	return version
}

// CheckROSAVersion refuses a rosa that is too old for a run. One whose version is not known gets its chance.
func CheckROSAVersion(version release.Version, editsChannel bool) error {
	needed, purpose := oldestROSA, "hopcheck"
	if editsChannel {
		needed, purpose = oldestROSAForChannels, "a change of channel, as for a minor hop,"
	}
	oldest, _ := release.Parse(needed)
	if version.IsZero() || version.Compare(oldest) >= 0 {
		return nil
	}
	return usage.Errorf("rosa is %s, and %s needs %s or later; update it with `rosa download rosa`", version, purpose, needed)
}
