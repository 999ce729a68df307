package diagnose

import (
	"regexp"
	"slices"
	"strings"
	"time"

	olmv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

const catalogRemedy = "restore the catalog: check its pod, and that its image can be pulled"

var (
	missingCatalog = regexp.MustCompile(`targeted catalogsource (\S+)/(\S+) missing`)
	failedCatalog  = regexp.MustCompile(`(?:from source|using catalogsource|using catalog) ([a-z0-9.-]+)/([a-z0-9.-]*[a-z0-9])`)
	needsRoot      = regexp.MustCompile(`permission denied|runAsNonRoot`)
)

// catalog explains a Subscription by the catalog that it names.
func (w *walk) catalog(subscription *olmv1alpha1.Subscription) []Cause {
	unhealthy := platform.SubscriptionCondition(subscription, "CatalogSourcesUnhealthy")
	if match := missingCatalog.FindStringSubmatch(unhealthy.Message); unhealthy.True() && match != nil {
		missing := snapshot.Ref{Kind: "CatalogSource", Namespace: match[1], Name: match[2]}
		if w.cluster.Find(missing) == nil {
			certainty := w.provenOr(!w.updating(), unhealthy.Since, platform.OLMResync)
			return found(ruleCatalog, certainty, missing, "Subscription %s names it, and it does not exist", subscription.Name).
				fix("create the catalog, or correct the Subscription's source").list()
		}
	}
	if subscription.Spec == nil {
		return nil
	}
	catalog := snapshot.Get[*olmv1alpha1.CatalogSource](w.cluster,
		subscription.Spec.CatalogSourceNamespace, subscription.Spec.CatalogSource)
	if catalog == nil {
		return nil
	}
	return w.unreachableCatalog(catalog, platform.SubscriptionCondition(subscription, "ResolutionFailed").Since)
}

// catalogInMessage explains a resolution by the catalog that its error names. OLM reads every global
// catalog for every namespace, so that need not be the Subscription's own.
func (w *walk) catalogInMessage(failed platform.Condition) []Cause {
	match := failedCatalog.FindStringSubmatch(failed.Message)
	if match == nil {
		return nil
	}
	// Older resolvers write name/namespace, and newer ones namespace/name.
	ref := snapshot.Ref{Kind: "CatalogSource", Namespace: match[2], Name: match[1]}
	swapped := snapshot.Ref{Kind: ref.Kind, Namespace: match[1], Name: match[2]}
	if w.cluster.Find(swapped) != nil || (w.cluster.Find(ref) == nil && strings.Contains(match[0], "catalogsource")) {
		ref = swapped
	}
	if catalog, exists := w.cluster.Find(ref).(*olmv1alpha1.CatalogSource); exists {
		if causes := w.unreachableCatalog(catalog, failed.Since); len(causes) > 0 {
			return causes
		}
	}
	return found(ruleCatalog, w.byClock(failed.Since, platform.OLMResync), ref, "%s", failed.Message).
		fix("%s; if it answers again, any change to the Subscription makes OLM resolve it again", catalogRemedy).list()
}

// silentCatalog explains a catalog that nothing waits on. An update replaces the default catalogs, and each drain evicts some.
func (w *walk) silentCatalog(catalog *olmv1alpha1.CatalogSource) []Cause {
	connecting := connectionOf(catalog) != "TRANSIENT_FAILURE" && catalog.Status.Reason != olmv1alpha1.CatalogSourceRegistryServerError
	if connecting || w.updating() || slices.ContainsFunc(snapshot.All[*corev1.Node](w.cluster), platform.Draining) {
		return nil
	}
	// OLM renews the connection's time with each attempt, so that dates nothing.
	return w.unreachableCatalog(catalog, catalog.CreationTimestamp.Time)
}

func connectionOf(catalog *olmv1alpha1.CatalogSource) string {
	if state := catalog.Status.GRPCConnectionState; state != nil {
		return strings.ToUpper(state.LastObservedState)
	}
	return ""
}

// unreachableCatalog gives none for a catalog that answers. Since dates the fault if neither the catalog nor its pod does.
func (w *walk) unreachableCatalog(catalog *olmv1alpha1.CatalogSource, since time.Time) []Cause {
	ref, status, connection := snapshot.RefTo(catalog), catalog.Status, connectionOf(catalog)
	refused := status.Reason == olmv1alpha1.CatalogSourceRegistryServerError
	switch {
	case connection == "READY":
		return nil // its serving pod is well, whatever happens to the second pod that polls for a newer image
	case refused && strings.Contains(status.Message, "violates PodSecurity"):
		return found(ruleCatalog, Proven, ref, "its pod is refused: %s", status.Message).
			fix("set spec.grpcPodConfig.securityContextConfig to restricted, " +
				"or for a SQLite catalog use a namespace that allows baseline pods").
			list()
	case refused:
		return found(ruleCatalog, w.byClock(since, platform.OLMResync), ref, "%s", status.Message).fix("fix what the message names").list()
	case connection == "" || connection == "IDLE":
		return nil // an idle connection opens at the next call
	}
	if status.RegistryServiceStatus != nil {
		since = latest(since, status.RegistryServiceStatus.CreatedAt.Time) // when OLM last made the pod
	}
	for _, pod := range w.registryPods(catalog) {
		if causes := w.explain(snapshot.RefTo(pod)); len(causes) > 0 {
			return w.through(ref, "its connection is "+connection, blameCatalog(catalog, pod, causes))
		}
		since = latest(since, platform.PodCondition(pod, "Ready").Since)
	}
	return found(ruleCatalog, w.byClock(since, platform.OLMResync), ref, "its connection is %s", connection).fix(catalogRemedy).list()
}

// registryPods leaves out the pods that only poll, whose label is empty, and those that are on their way out.
func (w *walk) registryPods(catalog *olmv1alpha1.CatalogSource) []*corev1.Pod {
	return slices.DeleteFunc(slices.Clone(snapshot.In[*corev1.Pod](w.cluster, catalog.Namespace)), func(pod *corev1.Pod) bool {
		return pod.Labels[platform.CatalogPodLabel] != catalog.Name || pod.DeletionTimestamp != nil
	})
}

// blameCatalog moves a registry pod's own faults to its CatalogSource, from which OLM would only make the same pod again.
func blameCatalog(catalog *olmv1alpha1.CatalogSource, pod *corev1.Pod, causes []Cause) []Cause {
	ref := snapshot.RefTo(catalog)
	causes = slices.Clone(causes)
	for i := range causes {
		cause := &causes[i]
		if cause.Object != snapshot.RefTo(pod) && cause.Object != ref {
			continue
		}
		cause.Rule, cause.Object = ruleCatalog, safeRef(ref)
		if needsRoot.MatchString(cause.Summary) {
			cause.Remedy = "the image cannot run restricted: rebuild it as a file-based catalog, " +
				"or set spec.grpcPodConfig.securityContextConfig to legacy in a namespace that allows baseline pods"
		}
	}
	return causes
}
