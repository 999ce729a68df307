package snapshot

import (
	"path"
	"slices"
	"strings"

	"github.com/hopcheck/hopcheck/e2e/internal/archive"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/runfolder"
)

const (
	timestampFile = "timestamp"
	manifestFile  = "hopcheck.json"
)

var (
	// <group>/<plural>.yaml and <group>/<plural>/<name>.yaml, as `oc adm inspect` writes them.
	inspectResource = newPathPattern(`(?:cluster-scoped-resources|namespaces/[^/]+)/([^/]+)/([^/.]+)(?:/[^/]+)?\.yaml$`)
	inspectPod      = newPathPattern(`namespaces/[^/]+/pods/[^/]+/[^/]+\.yaml$`)
	// Insights archives and support bundles leave out the kind, and name it in the path.
	insightsSingle = newPathPattern(`config/(version|infrastructure|proxy)\.json$`)
	insightsFlat   = newPathPattern(`config/(clusteroperator|node|machineconfigpools|machineconfigs|persistentvolumes|containerruntimeconfigs|\w+webhookconfigurations)/[^/]+\.json$`)
	insightsNested = newPathPattern(`(?:config/(pod|pdbs|machines)|(machinesets))/[^/]+/[^/]+\.json$`)
	bundleResource = newPathPattern(`cluster-resources/([a-z-]+)(?:/[^/]+)?\.json$`)
	completeList   = newPathPattern(`(?:namespaces/([^/]+)/[^/]+/[^/.]+\.yaml|cluster-resources/[a-z-]+(?:/([^/]+))?\.json)$`)
)

// kindAt gives the kind that a file's path promises, or nil. Foreign is true when it promises
// one of which hopcheck has no type, such as Secrets or an operator's own.
func kindAt(name string) (k *kind, foreign bool) {
	if inspectPod.matches(name) {
		return kindNamed("Pod"), false
	}
	if match := inspectResource.groups(name); match != nil {
		for _, k := range knownKinds() {
			if k.resource == match[2] && k.folder() == match[1] && (k.name != "ConfigMap" || strings.Contains(name, "namespaces/"+platform.AcksNamespace)) {
				return k, false
			}
		}
		return nil, true
	}
	for _, pattern := range []pathPattern{insightsSingle, insightsFlat, insightsNested, bundleResource} {
		if match := pattern.groups(name); match != nil && !strings.HasSuffix(name, "-errors.json") {
			return kindCalled(strings.Join(match[1:], "")), false
		}
	}
	return nil, false
}

// layout is the tool whose folders a file lies in.
type layout int

const (
	insightsLayout layout = iota
	otherLayout
)

// rootOf gives the folder that a tool wrote a file into, or else the file itself.
func rootOf(name string) (string, layout) {
	plain := archive.Uncompressed(name)
	for _, pattern := range []pathPattern{inspectPod, inspectResource, bundleResource} {
		if root, matches := pattern.folderAbove(plain); matches {
			return root, otherLayout
		}
	}
	for _, pattern := range []pathPattern{insightsSingle, insightsFlat, insightsNested} {
		if root, matches := pattern.folderAbove(plain); matches {
			return root, insightsLayout
		}
	}
	return name, otherLayout
}

// listedAt reports whether a file's path promises every object of its kind, in a namespace or in none.
func listedAt(name string) (namespace string, listsAll bool) {
	match := completeList.groups(archive.Uncompressed(name))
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
		place := inspectResource.groups(name)
		return mayHoldCustom(place[1], place[2], c.rules)
	}
	return slices.Contains([]string{".yaml", ".yml", ".json", ".txt", ".out"}, strings.ToLower(path.Ext(name)))
}
