package ingress

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"

	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

// runBalancers gives each LoadBalancer Service a loopback address of its own, since the port is the Service's choice.
func (r *Router) runBalancers(ctx context.Context) (failures []error) {
	for _, service := range snapshot.All[*corev1.Service](r.manager.Cluster) {
		if service.Spec.Type == corev1.ServiceTypeLoadBalancer && len(service.Status.LoadBalancer.Ingress) == 0 {
			failures = append(failures, r.provision(ctx, service))
		}
	}
	return failures
}

func (r *Router) provision(ctx context.Context, service *corev1.Service) error {
	if r.balancers[service.UID] == "" {
		address := fmt.Sprintf("127.%d.%d.%d", 1+rand.N(254), rand.N(256), 1+rand.N(254))
		listener, err := net.Listen("tcp", net.JoinHostPort(address, fmt.Sprint(service.Spec.Ports[0].Port)))
		if err != nil {
			return err
		}
		serve(ctx, listener, http.HandlerFunc(func(response http.ResponseWriter, _ *http.Request) {
			if !hasEndpoint(r.manager.Live.Snapshot(), service.Namespace, service.Name) {
				panic(http.ErrAbortHandler)
			}
			fmt.Fprintln(response, "a simulated pod is ready")
		}))
		r.balancers[service.UID] = address
	}
	provisioned := service.DeepCopy()
	provisioned.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: r.balancers[service.UID]}}
	return r.manager.Publish(ctx, service, provisioned)
}
