package snapshot

import (
	"path"
	"slices"
	"strings"

	"github.com/hopcheck/hopcheck/e2e/internal/archive"
	"github.com/hopcheck/hopcheck/e2e/internal/layout"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/runfolder"
)

const timestampFile = "timestamp"

var (
	inspectPod = layout.NewPattern(`namespaces/[^/]+/pods/[^/]+/[^/]+\.yaml$`)
	// Insights archives and support bundles leave out the kind, and name it in the path.
	insightsSingle = layout.NewPattern(`config/(version|infrastructure|proxy)\.json$`)
	insightsFlat   = layout.NewPattern(`config/(clusteroperator|node|machineconfigpools|machineconfigs|persistentvolumes|containerruntimeconfigs|\w+webhookconfigurations)/[^/]+\.json$`)
	insightsNested = layout.NewPattern(`(?:config/(pod|pdbs|machines)|(machinesets))/[^/]+/[^/]+\.json$`)
	completeList   = layout.NewPattern(`(?:namespaces/([^/]+)/[^/]+/[^/.]+\.yaml|cluster-resources/[a-z-]+(?:/([^/]+))?\.json)$`)
)

// kindAt gives the kind that a file's path promises, or nil. Foreign is true when it promises
// one of which hopcheck has no type, such as Secrets or an operator's own.
func kindAt(name string) (k *kind, foreign bool) {
	if inspectPod.Matches(name) {
		return kindNamed("Pod"), false
	}
	if match := layout.InspectResource.Groups(name); match != nil {
		for _, k := range knownKinds() {
			if k.resource == match[3] && k.folder() == match[2] && (k.name != "ConfigMap" || strings.Contains(name, "namespaces/"+platform.AcksNamespace)) {
				return k, false
			}
		}
		return nil, true
	}
	for _, pattern := range []layout.Pattern{insightsSingle, insightsFlat, insightsNested} {
		if match := pattern.Groups(name); match != nil && !layout.IsBundleError(name) {
			return kindCalled(strings.Join(match[1:], "")), false
		}
	}
	if match := layout.BundleResource.Groups(name); match != nil && !layout.IsBundleError(name) {
		return kindCalled(match[1]), false
	}
	return nil, false
}

// collector is the tool whose folders a file lies in.
type collector int

const (
	insightsOperator collector = iota
	otherCollector
)

// rootOf gives the folder that a tool wrote a file into, or else the file itself.
func rootOf(name string) (string, collector) {
	plain := archive.Uncompressed(name)
	for _, pattern := range []layout.Pattern{inspectPod, layout.InspectResource, layout.BundleResource} {
		if root, matches := pattern.FolderAbove(plain); matches {
			return root, otherCollector
		}
	}
	for _, pattern := range []layout.Pattern{insightsSingle, insightsFlat, insightsNested} {
		if root, matches := pattern.FolderAbove(plain); matches {
			return root, insightsOperator
		}
	}
	return name, otherCollector
}

// listedAt reports whether a file's path promises every object of its kind, in a namespace or in none.
func listedAt(name string) (namespace string, listsAll bool) {
	match := completeList.Groups(archive.Uncompressed(name))
	if match == nil {
		return "", false
	}
	return match[1] + match[2], true
}

// kindCalled finds a kind by its plural, its singular or a short name.
func kindCalled(word string) *kind {
	word = strings.ReplaceAll(strings.ToLower(word), "-", "")
	if name, ok := map[string]string{
		"version": "ClusterVersion", "cv": "ClusterVersion", "co": "ClusterOperator", "mcp": "MachineConfigPool",
		"pdbs": "PodDisruptionBudget", "pvcs": "PersistentVolumeClaim", "pvs": "PersistentVolume",
	}[word]; ok {
		return kindNamed(name)
	}
	for _, k := range knownKinds() {
		if k.resource == word || strings.ToLower(k.name) == word {
			return k
		}
	}
	return nil
}

// kindHinted guesses from a name such as "prod-co.yaml" what a file that cannot be read held.
func kindHinted(name string) *kind {
	words := strings.FieldsFunc(path.Base(name), func(r rune) bool { return strings.ContainsRune("-_. ", r) })
	for _, word := range slices.Backward(words) {
		if k := kindCalled(word); k != nil {
			return k
		}
	}
	return nil
}

func (k *kind) folder() string {
	if k.group == "" {
		return "core"
	}
	return k.group
}

func isTestObject(name string) bool {
	return strings.Contains("/"+name+"/", "/"+runfolder.TestObjects+"/")
}

// wantedFile chooses the files of a folder or an archive that are worth reading.
func (c *capture) wantedFile(name string) bool {
	// What a test read may be from before the hop.
	if isTestObject(name) {
		return false
	}
	if of, holdsDetails := detailAt(name); holdsDetails {
		// A stream cannot be read again for the details that a diagnosis turns out to need.
		if c.streaming || alwaysRead(of) {
			return true
		}
		if !inBundledInsights(name) {
			c.unread[of.Pod]++
		}
	}
	if path.Base(name) == timestampFile {
		return true
	}
	if _, foreign := kindAt(name); foreign {
		place := layout.InspectResource.Groups(name)
		return mayHoldCustom(place[2], place[3], c.rules)
	}
	return layout.MayHoldObjects(name)
}
