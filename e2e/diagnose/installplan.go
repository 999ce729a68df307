package diagnose

import (
	"regexp"
	"strings"

	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

var (
	objectAgainstSchema = regexp.MustCompile(`(?:new schema for |Kind=)([A-Z]\w*) \\?"?([a-z0-9./-]*[a-z0-9])`)
	crdInMessage        = regexp.MustCompile(`(?:risk of data loss updating|against new CRD's schema for) "?([a-z0-9.-]*[a-z0-9])`)
)

func (w *walk) installPlan(plan *olmv1alpha1.InstallPlan) []Cause {
	if plan.Status.Phase != olmv1alpha1.InstallPlanPhaseFailed {
		return nil
	}
	installed := platform.PlanCondition(plan, "Installed")
	if strings.Contains(installed.Message, "undle unpacking failed") &&
		len(plan.Status.BundleLookups) > 0 && plan.Status.BundleLookups[0].CatalogSourceRef != nil {
		return w.unpackJobs(snapshot.RefTo(plan), plan.Status.BundleLookups[0].CatalogSourceRef.Namespace, installed)
	}
	cause := failedPlan(snapshot.RefTo(plan), installed)
	// An object that is invalid in itself is the bundle's fault. One that cannot be changed is already on the cluster.
	invalid := w.invalidObject(w.complaintOf(installed, true, plan.Namespace))
	if len(invalid) > 0 && cause.Rule == rulePlanFailed && strings.Contains(installed.Message, "immutable") {
		cause = invalid[0].graded(Proven).fix("%s; then delete InstallPlan %s, so that OLM creates a new one", invalid[0].Remedy, plan.Name)
	}
	return cause.list()
}

func failedPlan(plan snapshot.Ref, failure platform.Condition) Cause {
	remedy := "fix what the message names, then delete the InstallPlan, the Subscription and the CSV, and subscribe again"
	switch crd := crdInMessage.FindStringSubmatch(failure.Message); {
	case crd != nil && strings.Contains(failure.Message, "stored version"):
		return found(ruleCRD, Proven, snapshot.Ref{Kind: "CustomResourceDefinition", Name: crd[1]}, "%s", failure.Message).
			fix(storedVersionRemedy)
	case crd != nil && strings.Contains(failure.Message, "conversion webhook"):
		return found(ruleCRD, Proven, snapshot.Ref{Kind: "CustomResourceDefinition", Name: crd[1]}, "%s", failure.Message).
			fix("bring the conversion webhook back, or set the CRD's spec.conversion to None, and install again")
	case crd != nil:
		return unfitForSchema(crd[1], failure.Message)
	case strings.Contains(failure.Message, "deprecated and removed"):
		remedy = "the bundle uses an API that this cluster has removed; subscribe to a newer version of the operator"
	}
	return found(rulePlanFailed, Proven, plan, "%s", failure.Message).fix("%s", remedy)
}

// unfitForSchema blames the stored object that a new CRD's schema refuses, or the CRD where OLM names none.
func unfitForSchema(crd, message string) Cause {
	root := snapshot.Ref{Kind: crdKind, Name: crd}
	if match := objectAgainstSchema.FindStringSubmatch(message); match != nil {
		namespace, name, _ := cutLast(match[2], "/")
		root = snapshot.Ref{Kind: match[1], Namespace: namespace, Name: name}
	}
	return found(ruleCRD, Proven, root, "%s", message).
		fix("correct each object that the new schema refuses, and then delete the InstallPlan, so that OLM creates a new one")
}
