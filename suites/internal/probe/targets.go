package probe

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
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

	"github.com/hopcheck/hopcheck/e2e/scenario"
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

// Subject is a backend as a scenario has it.
type Subject struct {
	Name  string
	Limit scenario.Limit[time.Duration]
	// InCluster is true if the agents sample it.
	InCluster bool
	// own is set for one of the user's URLs.
	own *scenario.URL
}

// Subjects lists the built-in backends, and then the user's. One of the user's replaces a built-in one of its name.
func Subjects(settings scenario.Disruption) []Subject {
	subjects := []Subject{
		{Name: timeline.API, Limit: settings.API},
		{Name: timeline.Workload, Limit: settings.Workload},
		{Name: timeline.OpenShiftAPI, Limit: settings.OpenShiftAPI},
		{Name: timeline.OAuthAPI, Limit: settings.OAuthAPI},
		{Name: timeline.Console, Limit: settings.Console},
		{Name: timeline.OAuthRoute, Limit: settings.OAuthRoute},
		{Name: timeline.ImageRegistry, Limit: settings.ImageRegistry},
		{Name: timeline.MetricsAPI, Limit: settings.MetricsAPI},
		{Name: timeline.LoadBalancer, Limit: settings.LoadBalancer},
		{Name: timeline.PodNetwork, Limit: settings.PodNetwork, InCluster: true},
		{Name: timeline.DNS, Limit: settings.DNS, InCluster: true},
	}
	for _, own := range settings.URLs {
		subjects = slices.DeleteFunc(subjects, func(builtIn Subject) bool { return builtIn.Name == own.Name })
		subjects = append(subjects, Subject{Name: own.Name, Limit: own.Budget, own: &own})
	}
	return subjects
}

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
	// patience is how long it has to give streak answers in a row. With none it is sampled unasked.
	patience time.Duration
	streak   int
	// optional is true if a 403 or a 404 is the cluster's last word.
	optional bool
}

func given(backend Backend) func(context.Context) (Backend, error) {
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

// of follows origin's monitor tests in the paths that it samples.
func (t targets) of(subject Subject) target {
	switch {
	case subject.Limit.Skip:
		return target{obstacle: "the scenario skips it"}
	case subject.own != nil:
		return target{ways: []way{{what: subject.Name, find: given(urlBackend(subject.own.URL, subject.own.Insecure)), patience: t.confirm}}}
	case subject.InCluster:
		return t.agents(subject.Name)
	}
	switch subject.Name {
	case timeline.API:
		read := change.Permission{Verb: "get", Resource: corev1.Resource("namespaces"), Name: metav1.NamespaceDefault}
		return target{excuse: t.oneAPIServer(), ways: []way{{find: given(apiBackend(t.config))}}, needs: []change.Permission{read}}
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
		ways:   []way{t.platformWay(what, given(backend))},
		needs:  []change.Permission{{Verb: "list", Resource: resource.GroupResource(), Namespace: namespace}},
	}
}

// metricsAPI needs no permission, since every user may read discovery.
func (t targets) metricsAPI() target {
	found := target{ways: []way{t.platformWay("the metrics API", given(proxiedBackend(t.config, "apis/metrics.k8s.io/v1beta1")))}}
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

// imageRegistry makes no Route, as origin does, because that would put a user's registry on the internet.
func (t targets) imageRegistry() target {
	if snapshot.Get[*appsv1.Deployment](t.cluster, registryNamespace, registryName) == nil {
		return target{obstacle: "the cluster runs no image registry"}
	}
	route, service := types.NamespacedName{Namespace: registryNamespace, Name: "default-route"}, "https:"+registryName+":5000"
	found := target{
		excuse: cmp.Or(t.oneReplica(registryNamespace, registryName), t.oneRouter()),
		ways:   []way{t.healthOf(route, "")},
		needs:  []change.Permission{readRoute(route)},
	}
	if t.reachesPods() {
		backend := serviceBackend(t.config, registryNamespace, service)
		backend.URL += "healthz"
		found.ways = append(found.ways, t.platformWay("the image registry's Service", given(backend)))
		found.needs = append(found.needs, proxyTo(registryNamespace, service))
	}
	return found
}

// reachesPods is false for a simulated cluster's API server.
func (t targets) reachesPods() bool { return !t.cluster.Simulated() }

func (t targets) ofWorkloads() target {
	found := target{obstacle: t.workloads.Obstacle, installed: true}
	if t.workloads.Replicas == 1 {
		found.excuse = "the workload can run on only one node"
	}
	return found
}

// workload is reached through its Route, or else through the API server.
func (t targets) workload() target {
	found := t.ofWorkloads()
	route, service := types.NamespacedName{Namespace: t.workloads.Namespace, Name: workload.Web}, workload.Web+":http"
	find := func(ctx context.Context) (Backend, error) { return routeBackend(ctx, t.config, route, unverified) }
	found.ways = []way{{what: "the workload's Route", find: find, patience: min(routePatience, t.confirm)}}
	if t.cluster.Version() != nil {
		found.needs = append(found.needs, readRoute(route))
	}
	if t.reachesPods() {
		find = given(serviceBackend(t.config, route.Namespace, service))
		found.ways = append(found.ways, way{what: "the workload's Service", find: find, patience: t.confirm})
		found.needs = append(found.needs, proxyTo(route.Namespace, service))
	}
	return found
}

func (t targets) loadBalancer() target {
	if !t.workloads.LoadBalancer {
		return target{obstacle: "the scenario does not ask for one; set workloads.loadBalancer"}
	}
	balancer := way{what: "the load balancer", find: t.findBalancer, patience: balancerPatience, streak: balancerStreak}
	// One that had all its time before an earlier hop does not get it again.
	if service := snapshot.Get[*corev1.Service](t.cluster, t.workloads.Namespace, workload.Balancer); service != nil {
		left := balancerPatience - t.cluster.Time().Sub(service.CreationTimestamp.Time)
		balancer.patience = max(left.Round(time.Second), time.Minute)
	}
	if t.cluster.Simulated() {
		balancer.patience, balancer.streak = t.confirm, 1
	}
	found := t.ofWorkloads()
	found.ways = []way{balancer}
	return found
}

func (t targets) findBalancer(context.Context) (Backend, error) {
	service := snapshot.Get[*corev1.Service](t.latest(), t.workloads.Namespace, workload.Balancer)
	if service == nil || len(service.Status.LoadBalancer.Ingress) == 0 {
		return Backend{}, errors.New("no controller has given the Service an address")
	}
	ingress := service.Status.LoadBalancer.Ingress[0]
	address := "http://" + net.JoinHostPort(cmp.Or(ingress.IP, ingress.Hostname), workload.Port) + "/"
	return Backend{URL: address, Client: func(reuse bool) (*http.Client, error) { return clientWith(t.config.Proxy, nil, reuse), nil }}, nil
}

func (t targets) agents(name string) target {
	found := target{obstacle: t.workloads.Obstacle, installed: true}
	switch {
	case t.cluster.Simulated():
		found.obstacle = "no container runs on a simulated node"
	case t.workloads.Agents == 1 && name == timeline.PodNetwork:
		found.obstacle = cmp.Or(found.obstacle, "only one node runs an agent")
	case t.workloads.Agents == 1:
		found.excuse = "only one node runs an agent"
	}
	found.needs = []change.Permission{{Verb: "get", Resource: corev1.Resource("pods"), Subresource: "log", Namespace: t.workloads.Namespace}}
	return found
}
