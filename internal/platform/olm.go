package platform

import (
	"cmp"
	"regexp"
	"slices"
)

// CatalogPodLabel holds, on the pod that serves a catalog, the CatalogSource's name.
const CatalogPodLabel = "olm.catalogSource"

var (
	unreferencedCSV = regexp.MustCompile(`clusterserviceversion (\S+) exists and is not referenced by a subscription`)
	versionInName   = regexp.MustCompile(`[.-]v?(\d+\.\d+\.\d+.*)$`)
)

// CSVVersion gives the version that a CSV's name ends in by convention, or "".
func CSVVersion(name string) string {
	if match := versionInName.FindStringSubmatch(name); match != nil {
		return match[1]
	}
	return ""
}

// UnreferencedCSVs gives the CSVs that a resolver's message says no Subscription refers to.
func UnreferencedCSVs(message string) []string {
	var names []string
	for _, match := range unreferencedCSV.FindAllStringSubmatch(message, -1) {
		names = append(names, match[1])
	}
	return names
}

const (
	// MarketplaceNamespace holds the catalogs that every namespace can use.
	MarketplaceNamespace = "openshift-marketplace"
	// GlobalOperatorsNamespace comes with an OperatorGroup for all namespaces.
	GlobalOperatorsNamespace = "openshift-operators"
)

// IsDefaultCatalog reports whether a CatalogSource is one that OpenShift makes itself.
func IsDefaultCatalog(namespace, name string) bool {
	defaults := []string{"redhat-operators", "certified-operators", "community-operators", "redhat-marketplace"}
	return cmp.Or(namespace, MarketplaceNamespace) == MarketplaceNamespace && slices.Contains(defaults, name)
}
