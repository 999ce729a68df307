package olm

import (
	"fmt"
	"slices"

	"github.com/hopcheck/hopcheck/e2e/release"
)

const (
	virtualization = "kubevirt-hyperconverged"
	demo           = "demo"
	// spare has no operand. It is there to share a namespace with demo.
	spare          = "spare"
	defaultChannel = "stable"
)

// bundle is one version of an operator.
type bundle struct {
	pkg, version string
	// newSelector is true for a bundle that changes its Deployment's selector.
	newSelector bool
	// requires is a package that must be in the same namespace, or "".
	requires string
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

// channels gives a package's channels in the catalog of an OpenShift minor. In each, an entry replaces the one before it.
func channels(pkg string, cluster release.Minor) map[string][]bundle {
	of := func(versions ...string) (bundles []bundle) {
		for _, version := range versions {
			bundles = append(bundles, bundle{pkg: pkg, version: version})
		}
		return bundles
	}
	switch pkg {
	case virtualization:
		var versions []string
		for minor := (release.Minor{X: 4, Y: 8}); minor.Compare(cluster) <= 0; minor = minor.Next() {
			versions = append(versions, fmt.Sprintf("%s.0", minor), fmt.Sprintf("%s.1", minor))
		}
		return map[string][]bundle{defaultChannel: of(versions...)}
	case demo:
		return map[string][]bundle{
			defaultChannel: of("1.0.0", "1.1.0", "1.2.0"),
			"stable-1.0":   of("1.0.0"),
			"rewrite":      of("2.0.0"), // nothing here replaces a 1.x
			"relabelled":   append(of("1.0.0"), bundle{pkg: pkg, version: "1.3.0", newSelector: true}),
			"modular":      append(of("1.0.0"), bundle{pkg: pkg, version: "1.4.0", requires: spare}),
		}
	case spare:
		return map[string][]bundle{defaultChannel: of("1.0.0", "1.1.0", "1.2.0")}
	}
	return nil
}

func indexOf(bundles []bundle, csv string) int {
	return slices.IndexFunc(bundles, func(b bundle) bool { return b.csvName() == csv })
}

// bundleNamed finds a CSV in any channel.
func bundleNamed(csv string, cluster release.Minor) (bundle, bool) {
	for _, pkg := range []string{virtualization, demo, spare} {
		for _, entries := range channels(pkg, cluster) {
			if i := indexOf(entries, csv); i >= 0 {
				return entries[i], true
			}
		}
	}
	return bundle{}, false
}
