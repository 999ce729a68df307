// Package ingress plays OpenShift's router, the Prometheus behind one of its Routes, and a cloud's load balancers.
package ingress

import (
	"context"
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"slices"
	"time"

	routev1 "github.com/openshift/api/route/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	certutil "k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/hopcheck/hopcheck/clusters/internal/simulator/manager"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

const (
	routerNamespace = "openshift-ingress"
	loopback        = "127.0.0.1"
)

// Router gives each Route a port on loopback, since no name resolves to it.
type Router struct {
	manager     *manager.Manager
	certificate tls.Certificate
	prometheus  *prometheus
	// balancers holds the address of each LoadBalancer Service.
	balancers map[types.UID]string
	hosts     map[client.ObjectKey]string
	// services is the state of the Services when the Routes were last read.
	services int
	read     time.Time
}

// Definition is the Route's.
func Definition() manager.Definition {
	return manager.Definition{Kind: "Route", Version: "v1", Resource: "routes.route.openshift.io", Namespaced: true,
		Columns: []manager.Column{manager.Text("Host/Port", ".status.ingress[0].host")}}
}

// New gives a router, and the objects to install for it.
func New(s *manager.Manager) (*Router, []client.Object, error) {
	certificate, err := newCertificate()
	if err != nil {
		return nil, nil, err
	}
	r := &Router{
		manager:    s,
		hosts:      map[client.ObjectKey]string{},
		balancers:  map[types.UID]string{},
		prometheus: newPrometheus(s.Clientset),
	}
	r.certificate = certificate
	chain := pem.EncodeToMemory(&pem.Block{Type: certutil.CertificateBlockType, Bytes: certificate.Certificate[0]})
	return r, []client.Object{
		&corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Namespace: platform.GatesNamespace, Name: platform.IngressCertName},
			Data:       map[string]string{platform.IngressCertKey: string(chain)},
		},
		&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: platform.MonitoringNamespace, Name: platform.PrometheusAccount}},
		&routev1.Route{ObjectMeta: metav1.ObjectMeta{Namespace: platform.MonitoringNamespace, Name: platform.QuerierName}},
	}, nil
}

// Reconcile admits new Routes, which it serves until ctx ends, and evaluates the alerts.
func (r *Router) Reconcile(ctx context.Context) []error {
	r.prometheus.evaluate(r.manager.Cluster, time.Now())
	// Routes follow their Services, so there is little need to look at other times.
	if count := len(snapshot.All[*corev1.Service](r.manager.Cluster)); count != r.services {
		r.services = count
		delete(r.manager.Timers, "services")
	}
	if time.Since(r.read) < min(200*time.Millisecond+r.manager.Timers.Held("services", true)/4, 3*time.Second) {
		return nil
	}
	r.read = time.Now()
	var routes routev1.RouteList
	failures := slices.Concat(r.runBalancers(ctx), []error{r.manager.Client.List(ctx, &routes)})
	failures = append(failures, r.publishPlatform(ctx, routes.Items)...)
	for i := range routes.Items {
		if route := &routes.Items[i]; len(route.Status.Ingress) == 0 {
			failures = append(failures, r.admit(ctx, route))
		}
	}
	return failures
}

func (r *Router) admit(ctx context.Context, route *routev1.Route) error {
	key := client.ObjectKeyFromObject(route)
	if r.hosts[key] == "" {
		listener, err := tls.Listen("tcp", net.JoinHostPort(loopback, "0"), &tls.Config{Certificates: []tls.Certificate{r.certificate}})
		if err != nil {
			return err
		}
		serve(ctx, listener, r.handler(key, route.Spec.To.Name))
		r.hosts[key] = listener.Addr().String()
	}
	route.Status.Ingress = []routev1.RouteIngress{{
		Host:       r.hosts[key],
		RouterName: "default",
		Conditions: []routev1.RouteIngressCondition{{Type: routev1.RouteAdmitted, Status: corev1.ConditionTrue}},
	}}
	return r.manager.Client.Status().Update(ctx, route)
}

// serve returns at once, and answers until ctx ends.
func serve(ctx context.Context, listener net.Listener, handler http.Handler) {
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	context.AfterFunc(ctx, func() { server.Close() })
	go func() { _ = server.Serve(listener) }() // returns when the server is closed
}

func (r *Router) handler(route client.ObjectKey, serviceName string) http.HandlerFunc {
	return func(response http.ResponseWriter, request *http.Request) {
		cluster := r.manager.Live.Snapshot()
		switch {
		case !slices.ContainsFunc(snapshot.In[*corev1.Pod](cluster, routerNamespace), platform.PodServing):
			panic(http.ErrAbortHandler) // drops the connection, as a load balancer without members does
		case route.Namespace == platform.MonitoringNamespace && route.Name == platform.QuerierName:
			r.prometheus.ServeHTTP(response, request)
		case !hasEndpoint(cluster, route.Namespace, serviceName):
			http.Error(response, "Application is not available", http.StatusServiceUnavailable)
		case request.URL.Path == "/healthz":
			fmt.Fprint(response, "ok")
		default:
			fmt.Fprintln(response, "a simulated pod is ready")
		}
	}
}

func hasEndpoint(cluster *snapshot.Snapshot, namespace, name string) bool {
	service := snapshot.Get[*corev1.Service](cluster, namespace, name)
	return service != nil && slices.ContainsFunc(snapshot.In[*corev1.Pod](cluster, namespace), func(pod *corev1.Pod) bool {
		return platform.PodServing(pod) && labels.SelectorFromSet(service.Spec.Selector).Matches(labels.Set(pod.Labels))
	})
}
