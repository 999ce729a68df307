package diagnose

import (
	configv1 "github.com/openshift/api/config/v1"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

// infrastructure is explained only once the update is over: the backfill is part of it.
func (w *walk) infrastructure(infrastructure *configv1.Infrastructure) []Cause {
	ref := snapshot.RefTo(infrastructure)
	if w.unconverged[ref] == "" || w.updating() {
		return nil
	}
	return found(ruleNotBackfilled, Proven, ref, "%s%s", w.unconverged[ref], w.birth()).
		fix("fill in the field on the status subresource, or update to a release that backfills it").list()
}

// birth gives " (the cluster was installed at 4.1.38)" for a cluster that has been updated, or "".
func (w *walk) birth() string {
	if cv := w.cluster.Version(); cv != nil && len(cv.Status.History) > 1 {
		return " (the cluster was installed at " + cv.Status.History[len(cv.Status.History)-1].Version + ")"
	}
	return ""
}
