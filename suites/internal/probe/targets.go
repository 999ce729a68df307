package probe

import (
	"cmp"
	"context"
	"slices"
	"time"

	imagev1 "github.com/openshift/api/image/v1"
	oauthv1 "github.com/openshift/api/oauth/v1"
	routev1 "github.com/openshift/api/route/v1"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	"k8s.io/utils/ptr"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/suites/internal/change"
	"github.com/hopcheck/hopcheck/suites/internal/timeline"
	"github.com/hopcheck/hopcheck/suites/internal/workload"
)

const (
	// platformPatience is short, since the cluster has just converged: what does not answer now is out of our reach.
	platformPatience = 15 * time.Second
	// routePatience lets a router take up the workload's new Route.
	routePatience = 30 * time.Second
	// A cloud takes minutes to make a load balancer, and its first answers come and go. The figures are origin's.
	balancerPatience = 10 * time.Minute
	balancerStreak   = 30

	registryNamespace = "openshift-image-registry"
	registryName      = "image-registry"
)

// target says how a subject is sampled on one cluster.
type target struct {
	// obstacle says why it cannot be, or is "".
	obstacle string
	// excuse says why outages are to be expected, or is "".
	excuse string
	// ways are tried in order, and the first that answers is sampled. The agents' subjects have none.
	ways  []way
	needs []change.Permission
	// installed is true if it is there only once the run has installed the workloads.
	installed bool
}

// way is one way to reach a backend.
type way struct {
	// what names it in a progress line.
	what string
	find func(ctx context.Context) (Backend, error)
	// patience is how long it has to give streak answers in a row. With none it is sampled without that check.
	patience time.Duration
	streak   int
	// optional is true if a 403 or a 404 means that the backend cannot be sampled here, so that it is not tried again.
	optional bool
}

func fixedBackend(backend Backend) func(context.Context) (Backend, error) {
	return func(context.Context) (Backend, error) { return backend, nil }
}

// targets works out the target of each subject.
type targets struct {
	config *rest.Config
	// latest gives a newer snapshot than cluster.
	latest    func() *snapshot.Snapshot
	cluster   *snapshot.Snapshot
	confirm   time.Duration
	workloads workload.Layout
}

// of gives the target of a subject. The paths that it samples are those of origin's monitor tests.
func (t targets) of(subject Subject) target {
	switch {
	case subject.Limit.Skip:
		return target{obstacle: "the scenario skips it"}
	case subject.own != nil:
		return target{
			ways: []way{{what: subject.Name, find: fixedBackend(urlBackend(subject.own.URL, subject.own.Insecure)), patience: t.confirm}},
		}
	case subject.InCluster:
		return t.agents(subject.Name)
	}
	switch subject.Name {
	case timeline.API:
		read := change.Permission{Verb: "get", Resource: corev1.Resource("namespaces"), Name: metav1.NamespaceDefault}
		return target{excuse: t.oneAPIServer(), ways: []way{{find: fixedBackend(apiBackend(t.config))}}, needs: []change.Permission{read}}
	case timeline.Workload:
		return t.workload()
	case timeline.LoadBalancer:
		return t.loadBalancer()
	case timeline.MetricsAPI:
		return t.metricsAPI()
	}
	if t.cluster.Version() == nil {
		return target{obstacle: "the cluster is not OpenShift"}
	}
	switch subject.Name {
	case timeline.OpenShiftAPI:
		return t.openShiftAPI("the OpenShift API", imagev1.GroupVersion.WithResource("imagestreams"), metav1.NamespaceDefault)
	case timeline.OAuthAPI:
		return t.openShiftAPI("the OAuth API", oauthv1.GroupVersion.WithResource("oauthclients"), "")
	case timeline.Console:
		// origin looks for the product's name in the page too, which a cluster's owner may change.
		return t.platformRoute(types.NamespacedName{Namespace: "openshift-console", Name: "console"}, "")
	case timeline.OAuthRoute:
		return t.platformRoute(types.NamespacedName{Namespace: "openshift-authentication", Name: "oauth-openshift"}, "ok")
	}
	return t.imageRegistry()
}

func (t targets) oneAPIServer() string {
	single := func(hosted *hyperv1.HostedCluster) bool {
		return hosted.Spec.ControllerAvailabilityPolicy == hyperv1.SingleReplica
	}
	if timeline.OneMaster(t.cluster) || slices.ContainsFunc(snapshot.All[*hyperv1.HostedCluster](t.cluster.Management()), single) {
		return "the cluster has one API server"
	}
	return ""
}

func (t targets) oneReplica(namespace, name string) string {
	deployment := snapshot.Get[*appsv1.Deployment](t.cluster, namespace, name)
	if deployment != nil && ptr.Deref(deployment.Spec.Replicas, 1) == 1 {
		return snapshot.RefTo(deployment).String() + " has one replica"
	}
	return ""
}

func (t targets) oneRouter() string { return t.oneReplica("openshift-ingress", "router-default") }

func (t targets) platformWay(what string, find func(context.Context) (Backend, error)) way {
	return way{what: what, find: find, patience: min(platformPatience, t.confirm), optional: true}
}

func (t targets) openShiftAPI(what string, resource schema.GroupVersionResource, namespace string) target {
	path := "apis/" + resource.GroupVersion().String()
	if namespace != "" {
		path += "/namespaces/" + namespace
	}
	backend := proxiedBackend(t.config, path+"/"+resource.Resource)
	backend.URL += "?limit=1"
	return target{
		excuse: t.oneAPIServer(),
		ways:   []way{t.platformWay(what, fixedBackend(backend))},
		needs:  []change.Permission{{Verb: "list", Resource: resource.GroupResource(), Namespace: namespace}},
	}
}

// metricsAPI needs no permission, since every user may read discovery.
func (t targets) metricsAPI() target {
	found := target{ways: []way{t.platformWay("the metrics API", fixedBackend(proxiedBackend(t.config, "apis/metrics.k8s.io/v1beta1")))}}
	// metrics-server and prometheus-adapter both name their Service as their Deployment.
	if api := snapshot.Get[*apiregistrationv1.APIService](t.cluster, "", "v1beta1.metrics.k8s.io"); api != nil && api.Spec.Service != nil {
		found.excuse = t.oneReplica(api.Spec.Service.Namespace, api.Spec.Service.Name)
	}
	return found
}

func (t targets) healthOf(route types.NamespacedName, expect string) way {
	return t.platformWay("Route "+route.String(), func(ctx context.Context) (Backend, error) {
		backend, err := routeBackend(ctx, t.config, route, unverified)
		backend.URL, backend.Expect = backend.URL+"healthz", expect
		return backend, err
	})
}

func readRoute(route types.NamespacedName) change.Permission {
	return change.Permission{Verb: "get", Resource: routev1.Resource("routes"), Namespace: route.Namespace, Name: route.Name}
}

func proxyTo(namespace, service string) change.Permission {
	return change.Permission{Verb: "get", Resource: corev1.Resource("services"), Subresource: "proxy", Namespace: namespace, Name: service}
}

// platformRoute is for a Route that is named as its Deployment.
func (t targets) platformRoute(route types.NamespacedName, expect string) target {
	return target{
		excuse: cmp.Or(t.oneReplica(route.Namespace, route.Name), t.oneRouter()),
		ways:   []way{t.healthOf(route, expect)},
		needs:  []change.Permission{readRoute(route)},
	}
}

// imageRegistry uses the registry's Route only if there is one. origin creates one, but that would put a user's registry
// on the internet.
func (t targets) imageRegistry() target {
	if snapshot.Get[*appsv1.Deployment](t.cluster, registryNamespace, registryName) == nil {
		return target{obstacle: "the cluster runs no image registry"}
	}
	route := types.NamespacedName{Namespace: registryNamespace, Name: "default-route"}
	service := "https:" + registryName + ":5000"
	found := target{
		excuse: cmp.Or(t.oneReplica(registryNamespace, registryName), t.oneRouter()),
		ways:   []way{t.healthOf(route, "")},
		needs:  []change.Permission{readRoute(route)},
	}
	if t.reachesPods() {
		backend := serviceBackend(t.config, registryNamespace, service)
		backend.URL += "healthz"
		found.ways = append(found.ways, t.platformWay("the image registry's Service", fixedBackend(backend)))
		found.needs = append(found.needs, proxyTo(registryNamespace, service))
	}
	return found
}

// reachesPods is false for a simulated cluster's API server.
func (t targets) reachesPods() bool { return !t.cluster.Simulated() }
