package platform

import "regexp"

var unreferencedCSV = regexp.MustCompile(`clusterserviceversion (\S+) exists and is not referenced by a subscription`)

// UnreferencedCSVs gives the CSVs that a resolver's message says no Subscription refers to.
func UnreferencedCSVs(message string) []string {
	var names []string
	for _, match := range unreferencedCSV.FindAllStringSubmatch(message, -1) {
		names = append(names, match[1])
	}
	return names
}
