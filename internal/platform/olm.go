package platform

import "regexp"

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
