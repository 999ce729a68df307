package olm

import (
	"fmt"
	"slices"

	"github.com/hopcheck/hopcheck/e2e/release"
)

const (
	virtualization = "kubevirt-hyperconverged"
	demo           = "demo"
	defaultChannel = "stable"
)

// bundle is one version of an operator.
type bundle struct {
	pkg, version string
	// newSelector is true for a bundle that changes its Deployment's selector.
	newSelector bool
}

func (b bundle) csvName() string {
	if b.pkg == virtualization {
		return b.pkg + "-operator.v" + b.version
	}
	return b.pkg + ".v" + b.version
}

func (b bundle) deployment() string {
	if b.pkg == virtualization {
		return "hco-operator"
	}
	return b.pkg + "-operator"
}

// channel gives a channel's entries in the catalog of an OpenShift minor. Each replaces the one before it.
func channel(pkg, name string, cluster release.Minor) []bundle {
	var versions []string
	switch pkg + "/" + name {
	case virtualization + "/stable":
		for minor := (release.Minor{X: 4, Y: 8}); minor.Compare(cluster) <= 0; minor = minor.Next() {
			versions = append(versions, fmt.Sprintf("%s.0", minor), fmt.Sprintf("%s.1", minor))
		}
	case demo + "/stable-1.0":
		versions = []string{"1.0.0"}
	case demo + "/stable":
		versions = []string{"1.0.0", "1.1.0", "1.2.0"}
	case demo + "/rewrite": // nothing here replaces a 1.x
		versions = []string{"2.0.0"}
	case demo + "/relabelled":
		return []bundle{{pkg: pkg, version: "1.0.0"}, {pkg: pkg, version: "1.3.0", newSelector: true}}
	}
	var bundles []bundle
	for _, version := range versions {
		bundles = append(bundles, bundle{pkg: pkg, version: version})
	}
	return bundles
}

func indexOf(bundles []bundle, csv string) int {
	return slices.IndexFunc(bundles, func(b bundle) bool { return b.csvName() == csv })
}
