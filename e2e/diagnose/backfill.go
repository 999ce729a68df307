package diagnose

import (
	configv1 "github.com/openshift/api/config/v1"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

// infrastructure explains a status field that is still empty. It waits until the update is over, since the update fills it in.
func (w *walk) infrastructure(infrastructure *configv1.Infrastructure) []Cause {
	ref := snapshot.RefTo(infrastructure)
	if w.unconverged[ref] == "" || w.updating() {
		return nil
	}
	return found(ruleNotBackfilled, Proven, ref, "%s%s", w.unconverged[ref], w.bornAtNote()).
		fix("fill in the field on the status subresource, or update to a release that backfills it").list()
}

// bornAtNote gives " (the cluster was installed at 4.1.38)" for a cluster that has been updated, or "".
func (w *walk) bornAtNote() string {
	if cv := w.cluster.Version(); cv != nil && len(cv.Status.History) > 1 {
		return " (the cluster was installed at " + cv.Status.History[len(cv.Status.History)-1].Version + ")"
	}
	return ""
}
