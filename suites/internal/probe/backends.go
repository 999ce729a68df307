package probe

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"net/url"

	routev1 "github.com/openshift/api/route/v1"
	routeclient "github.com/openshift/client-go/route/clientset/versioned/typed/route/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/hopcheck/hopcheck/internal/platform"
)

// absentError is the error for something that the cluster or the scenario does not have, so that waiting would not help.
type absentError struct{ error }

func absentf(format string, args ...any) error { return absentError{fmt.Errorf(format, args...)} }

func clientWith(proxy func(*http.Request) (*url.URL, error), security *tls.Config, reuse bool) *http.Client {
	if proxy == nil {
		proxy = http.ProxyFromEnvironment
	}
	return &http.Client{
		Transport:     &http.Transport{Proxy: proxy, TLSClientConfig: security, DisableKeepAlives: !reuse},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// urlBackend samples a URL of the user's.
func urlBackend(address string, insecure bool) Backend {
	return Backend{URL: address, Client: func(reuse bool) (*http.Client, error) {
		return clientWith(nil, &tls.Config{InsecureSkipVerify: insecure}, reuse), nil
	}}
}

// apiBackend reads from etcd through the API server, as origin does.
func apiBackend(config *rest.Config) Backend {
	base, _, _ := rest.DefaultServerUrlFor(config) // the run's own client was made from it
	address := base.JoinPath("api/v1/namespaces/default").String()
	return Backend{URL: address, Client: func(reuse bool) (*http.Client, error) {
		security, err := rest.TLSConfigFor(config)
		if err != nil {
			return nil, err
		}
		client := clientWith(config.Proxy, security, reuse)
		client.Transport, err = rest.HTTPWrappersForConfig(config, client.Transport)
		return client, err
	}}
}

// proxiedBackend samples a path that the API server hands on to another server.
func proxiedBackend(config *rest.Config, path string) Backend {
	backend := apiBackend(config)
	base, _, _ := rest.DefaultServerUrlFor(config)
	backend.Behind, backend.URL = backend.URL, base.JoinPath(path).String()
	return backend
}

// serviceBackend reaches a Service, given as [SCHEME:]NAME:PORT, through the API server.
func serviceBackend(config *rest.Config, namespace, service string) Backend {
	return proxiedBackend(config, "api/v1/namespaces/"+namespace+"/services/"+service+"/proxy/")
}

// trust says whether a Route's certificate is checked.
type trust bool

const (
	// verified is for requests that carry a token.
	verified trust = true
	// unverified is origin's way for those that carry nothing: a Route may have a certificate of its own, and a hop may renew it.
	unverified trust = false
)

// routeBackend reaches a Route through the cluster's ingress.
func routeBackend(ctx context.Context, config *rest.Config, name types.NamespacedName, certificate trust) (Backend, error) {
	routes, err := routeclient.NewForConfig(config)
	if err != nil {
		return Backend{}, err
	}
	route, err := routes.Routes(name.Namespace).Get(ctx, name.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return Backend{}, absentf("the cluster has no Route %s", name)
	} else if err != nil {
		return Backend{}, err
	}
	host := admittedHost(route)
	if host == "" {
		return Backend{}, absentf("no router has admitted Route %s", name)
	}
	security := &tls.Config{InsecureSkipVerify: certificate == unverified}
	if certificate == verified {
		security.RootCAs, err = ingressRoots(ctx, config)
	}
	return Backend{URL: "https://" + host + "/", Client: func(reuse bool) (*http.Client, error) {
		return clientWith(config.Proxy, security.Clone(), reuse), nil
	}}, err
}

// ingressRoots gives the system's certificates and the ingress's.
func ingressRoots(ctx context.Context, config *rest.Config) (*x509.CertPool, error) {
	core, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	ingress, err := core.CoreV1().ConfigMaps(platform.GatesNamespace).Get(ctx, platform.IngressCertName, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err) || apierrors.IsForbidden(err):
		// The system must then trust the certificate.
	case err != nil:
		return nil, err
	default:
		roots.AppendCertsFromPEM([]byte(ingress.Data[platform.IngressCertKey]))
	}
	return roots, nil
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
