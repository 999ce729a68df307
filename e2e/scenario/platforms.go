package scenario

import (
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/internal/usage"
)

// KubernetesVersions gives the starting version and then each hop's, for a path that kubeadm takes.
// It refuses one that breaks Kubernetes' skew policy.
func KubernetesVersions(from string, path []Hop) ([]release.Version, error) {
	var versions []release.Version
	for _, hop := range append([]Hop{{To: from}}, path...) {
		version, err := release.Parse(hop.To)
		if err != nil || !version.Exact() || !release.IsKubernetes(hop.To) {
			return nil, usage.Errorf("%q is not an exact Kubernetes version; give one such as 1.30.3", hop.To)
		}
		if !hop.Plain() {
			return nil, usage.Errorf("the hop to %s has settings that only OpenShift knows; give only its version", version)
		}
		if len(versions) > 0 {
			if err := checkSkew(versions[len(versions)-1], version); err != nil {
				return nil, err
			}
		}
		versions = append(versions, version)
	}
	return versions, nil
}

func checkSkew(from, to release.Version) error {
	next := from.Minor().Next()
	switch {
	case to.Compare(from) <= 0:
		return usage.Errorf("%s is not newer than %s, and kubeadm does not go back; reorder the path", to, from)
	case to.Minor().Compare(next) > 0:
		return usage.Errorf("%s to %s skips a minor, which Kubernetes' skew policy forbids; add a hop to a %s release", from, to, next)
	}
	return nil
}

// CheckROSA refuses a hop that ROSA has no way to make.
func (h Hop) CheckROSA() error {
	wanted, _ := h.Release() // "latest" names no release
	h.ControlPlaneOnly, h.AckAdminGates, h.Channel = false, false, ""
	if h.Operator == "" && (wanted.Image != "" || h.To == Multi || !h.Plain()) {
		return usage.Errorf("ROSA upgrades only to the versions that `rosa list upgrades` shows; "+
			"give the hop to %s a version, and at most a channel and controlPlaneOnly", h.To)
	}
	return nil
}
