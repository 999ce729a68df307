package probe

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/suites/internal/change"
	"github.com/hopcheck/hopcheck/suites/internal/timeline"
	"github.com/hopcheck/hopcheck/suites/internal/workload"
)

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
	route := types.NamespacedName{Namespace: t.workloads.Namespace, Name: workload.Web}
	service := workload.Web + ":http"
	find := func(ctx context.Context) (Backend, error) { return routeBackend(ctx, t.config, route, unverified) }
	found.ways = []way{{what: "the workload's Route", find: find, patience: min(routePatience, t.confirm)}}
	if t.cluster.Version() != nil {
		found.needs = append(found.needs, readRoute(route))
	}
	if t.reachesPods() {
		find = fixedBackend(serviceBackend(t.config, route.Namespace, service))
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
	found.needs = []change.Permission{
		{Verb: "get", Resource: corev1.Resource("pods"), Subresource: "log", Namespace: t.workloads.Namespace},
	}
	return found
}
