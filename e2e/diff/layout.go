package diff

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/hopcheck/hopcheck/e2e/internal/layout"
	"github.com/hopcheck/hopcheck/internal/runfolder"
)

var (
	// Insights archives leave out the kind, and name it in the path.
	insightsPath = regexp.MustCompile(`(?:^|/)config/(?:storage/)?([a-z]+)(/[^/]+|/[^/]+/[^/]+)?\.json$`)
	// Insights keeps only the name and the spec of an operator's own configuration.
	insightsOperatorPath = regexp.MustCompile(`(?:^|/)config/clusteroperator/([^/]+)/([^/]+)/(?:([^/]+)/)?[^/]+\.json$`)
	// bulkPath matches what other tools collect, and is large or secret and never compared.
	bulkPath = regexp.MustCompile(`/(pods?|events|secrets|configmaps|replicasets)(/|\.\w+$)`)
	// otherClusterPath matches the guest in a HyperShift dump, and the management cluster in a hosted run's must-gather.
	otherClusterPath = regexp.MustCompile(`/(hostedcluster-[^/]+|` + runfolder.Management + `)/(?:cluster-scoped-resources|namespaces)/`)
)

// wantedFile chooses among a capture's files, by their names below the path that the user gave.
func wantedFile(name string) bool {
	folders := strings.Split(path.Dir(name), "/")
	if slices.Contains(folders, runfolder.TestObjects) || slices.Contains(folders, runfolder.Attempts) {
		return false
	}
	if match := layout.InspectResource.Groups(name); match != nil {
		return comparesResource(strings.TrimPrefix(match[2], "core"), match[3])
	}
	return isSaved(name) || (layout.MayHoldObjects(name) && !bulkPath.MatchString(name))
}

// isSaved takes a name without its compression's suffix.
func isSaved(name string) bool {
	return strings.HasSuffix(name+".gz", runfolder.Configuration)
}

// origin is what a file's path says of its content.
type origin struct {
	// kind is that of the objects that state none, or empty.
	kind      schema.GroupKind
	namespace string
	// promised is true if a tool writes only objects to such a path, so that anything else is damage.
	promised bool
	// oneOfAll is true if the tool writes every object of the kind, each to a file of its own.
	oneOfAll bool
}

func originOf(name string) origin {
	if match := layout.InspectResource.Groups(name); match != nil {
		return origin{namespace: match[1], promised: true}
	}
	if match := insightsOperatorPath.FindStringSubmatch(name); match != nil {
		// Only the image registry's objects are whole, and state no kind.
		kind := map[string]string{"config": "Config", "imagepruner": "ImagePruner"}[match[2]]
		if kind == "" {
			return origin{namespace: match[3], promised: true}
		}
		return origin{kind: schema.GroupKind{Group: match[1], Kind: kind}, namespace: match[3], promised: true}
	}
	if match := insightsPath.FindStringSubmatch(name); match != nil {
		kind := kindCalled(match[1])
		oneOfAll := slices.Contains([]string{"clusteroperator", "machineconfigpools"}, match[1])
		return origin{kind: kind, promised: !kind.Empty(), oneOfAll: oneOfAll}
	}
	if match := layout.BundleResource.Groups(name); match != nil && !layout.IsBundleError(name) {
		kind := kindCalled(match[1])
		// In a support bundle that is the Kubernetes kind.
		if match[1] == "ingress" {
			kind = schema.GroupKind{}
		}
		return origin{kind: kind, namespace: match[2], promised: !kind.Empty()}
	}
	return origin{}
}

// kindCalled gives the kind that an Insights archive or a support bundle means by a word, or an empty one.
func kindCalled(word string) schema.GroupKind {
	const (
		config    = ".config.openshift.io"
		machine   = ".machineconfiguration.openshift.io"
		admission = ".admissionregistration.k8s.io"
	)
	singular := strings.TrimSuffix(strings.ReplaceAll(word, "-", ""), "s")
	singular = cmp.Or(map[string]string{
		"version": "clusterversion", "crd": "customresourcedefinition", "pdb": "poddisruptionbudget",
		"ingres": "ingress", "storageclasse": "storageclass",
	}[singular], singular)
	for _, name := range []string{
		"ClusterVersion" + config, "ClusterOperator" + config, "Infrastructure" + config, "Proxy" + config, "Network" + config,
		"Ingress" + config, "APIServer" + config, "Authentication" + config, "FeatureGate" + config, "Image" + config, "OAuth" + config,
		"Scheduler" + config, "MachineConfigPool" + machine, "MachineConfig" + machine, "ContainerRuntimeConfig" + machine,
		"ValidatingWebhookConfiguration" + admission, "MutatingWebhookConfiguration" + admission,
		"CustomResourceDefinition.apiextensions.k8s.io", "StorageClass.storage.k8s.io", "PodDisruptionBudget.policy",
		"Deployment.apps", "DaemonSet.apps", "StatefulSet.apps", "CronJob.batch", "Node", "Namespace",
	} {
		if kind := schema.ParseGroupKind(name); strings.EqualFold(kind.Kind, singular) {
			return kind
		}
	}
	return schema.GroupKind{}
}
