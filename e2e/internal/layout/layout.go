// Package layout knows where the tools that capture a cluster put what.
package layout

import (
	"path"
	"slices"
	"strings"
)

// FileSizeLimit is above any one list of objects that a cluster's API would serve in good time.
const FileSizeLimit = 1 << 30

var (
	// InspectResource matches <group>/<plural>.yaml and <group>/<plural>/<name>.yaml, as `oc adm inspect` writes them.
	// Its groups are the namespace, the API group's folder and the plural.
	InspectResource = NewPattern(`(?:cluster-scoped-resources|namespaces/([^/]+))/([^/]+)/([^/.]+)(?:/[^/]+)?\.yaml$`)
	// BundleResource matches a support bundle's lists. Its groups are a word for the kind, and the namespace.
	BundleResource = NewPattern(`cluster-resources/([a-z-]+)(?:/([^/]+))?\.json$`)
)

// IsBundleError reports the file in which a support bundle says why it could not collect a kind.
func IsBundleError(name string) bool { return strings.HasSuffix(name, "-errors.json") }

// MayHoldObjects reports a name under which people save the output of `oc get`.
func MayHoldObjects(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json", ".txt", ".out"}, strings.ToLower(path.Ext(name)))
}
