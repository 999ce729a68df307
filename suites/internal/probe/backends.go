package probe

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	routev1 "github.com/openshift/api/route/v1"
	routeclient "github.com/openshift/client-go/route/clientset/versioned/typed/route/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/suites/internal/timeline"
)

func clientWith(proxy func(*http.Request) (*url.URL, error), security *tls.Config, reuse bool) *http.Client {
	if proxy == nil {
		proxy = http.ProxyFromEnvironment
	}
	return &http.Client{
		Transport:     &http.Transport{Proxy: proxy, TLSClientConfig: security, DisableKeepAlives: !reuse},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// URLBackend samples a URL of the user's.
func URLBackend(name, address string, insecure bool) Backend {
	return Backend{Name: name, URL: address, Client: func(reuse bool) (*http.Client, error) {
		return clientWith(nil, &tls.Config{InsecureSkipVerify: insecure}, reuse), nil
	}}
}

// APIBackend reads from etcd through the API server, as origin does.
func APIBackend(config *rest.Config) Backend {
	base, _, _ := rest.DefaultServerUrlFor(config) // the run's own client was made from it
	address := base.JoinPath("api/v1/namespaces/default").String()
	return Backend{Name: timeline.API, URL: address, Client: func(reuse bool) (*http.Client, error) {
		security, err := rest.TLSConfigFor(config)
		if err != nil {
			return nil, err
		}
		client := clientWith(config.Proxy, security, reuse)
		client.Transport, err = rest.HTTPWrappersForConfig(config, client.Transport)
		return client, err
	}}
}

// ServiceBackend reaches a Service, given as NAME:PORT, through the API server.
func ServiceBackend(name string, config *rest.Config, namespace, service string) Backend {
	backend := APIBackend(config)
	base, _, _ := rest.DefaultServerUrlFor(config)
	backend.Name, backend.Behind = name, backend.URL
	backend.URL = base.JoinPath("api/v1/namespaces", namespace, "services", service, "proxy/").String()
	return backend
}

// RouteBackend reaches a Route through the cluster's ingress, and trusts that ingress's certificate.
func RouteBackend(ctx context.Context, name string, config *rest.Config, namespace, routeName string) (Backend, error) {
	routes, routesErr := routeclient.NewForConfig(config)
	core, err := kubernetes.NewForConfig(config)
	if err = errors.Join(routesErr, err); err != nil {
		return Backend{}, err
	}
	route, err := routes.Routes(namespace).Get(ctx, routeName, metav1.GetOptions{})
	if err != nil {
		return Backend{}, err
	}
	host := admittedHost(route)
	if host == "" {
		return Backend{}, fmt.Errorf("no router has admitted Route %s/%s", namespace, routeName)
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	// A cluster without it has a certificate that the system must trust.
	ingress, err := core.CoreV1().ConfigMaps(platform.GatesNamespace).Get(ctx, platform.IngressCertName, metav1.GetOptions{})
	if err == nil {
		roots.AppendCertsFromPEM([]byte(ingress.Data[platform.IngressCertKey]))
	}
	return Backend{Name: name, URL: "https://" + host + "/", Client: func(reuse bool) (*http.Client, error) {
		return clientWith(config.Proxy, &tls.Config{RootCAs: roots}, reuse), nil
	}}, nil
}

func admittedHost(route *routev1.Route) string {
	for _, ingress := range route.Status.Ingress {
		for _, condition := range ingress.Conditions {
			if condition.Type == routev1.RouteAdmitted && condition.Status == "True" {
				return ingress.Host
			}
		}
	}
	return ""
}
