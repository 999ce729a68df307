package snapshot

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/internal/dump"
)

// restoreTemplates parses the templates of the ReplicaSets in each namespace that has a pod which is not well.
// They tell what a rollout changed, and nothing else reads them.
func restoreTemplates(objects map[Ref]captured) {
	troubled := map[string]bool{}
	for ref, item := range objects {
		if pod, isPod := item.object.(*corev1.Pod); isPod && !isWell(pod) {
			troubled[ref.Namespace] = true
		}
	}
	for ref, item := range objects {
		if item.withTemplate == nil || !troubled[ref.Namespace] {
			continue
		}
		// With an empty template, every container of its pods would look like one that a webhook added.
		if item.restoreTemplate() != nil {
			delete(objects, ref)
			continue
		}
		objects[ref] = item
	}
}

func (c *captured) restoreTemplate() error {
	document, err := dump.ObjectToJSON(c.withTemplate)
	if err != nil {
		return err
	}
	c.object, err = kindNamed("ReplicaSet").decode(withRFC3339(document), "")
	return err
}
