package openshift

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"golang.org/x/net/http/httpproxy"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/clusters/internal/simulator/clusterspec"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/internal/platform"
)

const (
	passHeader = "X-Came-Through-Proxy"
	pullRetry  = time.Second
)

// proxiedNetwork is a registry that answers only the proxy, and that proxy. Both are on loopback,
// whatever addresses the cluster knows them by.
type proxiedNetwork struct {
	registry, proxy string
	// lastPull holds each node's last answer, so that a failing pull is not repeated in every pass.
	lastPull map[string]error
}

func startProxiedNetwork(ctx context.Context) (*proxiedNetwork, error) {
	n, pass := &proxiedNetwork{lastPull: map[string]error{}}, rand.Text()
	var registryErr, proxyErr error
	n.registry, registryErr = serve(ctx, http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		if request.Header.Get(passHeader) != pass {
			panic(http.ErrAbortHandler) // as a firewall would, it drops the connection
		}
		fmt.Fprint(response, "{}")
	}))
	n.proxy, proxyErr = serve(ctx, &httputil.ReverseProxy{Rewrite: func(request *httputil.ProxyRequest) {
		request.SetURL(&url.URL{Scheme: "http", Host: n.registry})
		request.Out.Header.Set(passHeader, pass)
	}})
	return n, errors.Join(registryErr, proxyErr)
}

func serve(ctx context.Context, handler http.Handler) (address string, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
	context.AfterFunc(ctx, func() { server.Close() })
	go func() { _ = server.Serve(listener) }() // returns when the server is closed
	return listener.Addr().String(), nil
}

// pull asks for an image's manifest as a program with this environment would.
func (n *proxiedNetwork) pull(ctx context.Context, image string, environment []corev1.EnvVar) error {
	variables := map[string]string{}
	for _, variable := range environment {
		variables[variable.Name] = variable.Value
	}
	host, repository, _ := strings.Cut(image, "/")
	// The simulated registry has no TLS, so either setting serves it.
	settings := httpproxy.Config{HTTPProxy: cmp.Or(variables["HTTPS_PROXY"], variables["HTTP_PROXY"]), NoProxy: variables["NO_PROXY"]}
	client := &http.Client{Timeout: 10 * time.Second, Transport: &http.Transport{
		DisableKeepAlives: true,
		Proxy: func(request *http.Request) (*url.URL, error) {
			proxy, err := settings.ProxyFunc()(request.URL)
			if proxy != nil {
				proxy.Scheme = "http"
			}
			return proxy, err
		},
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			if address == host+":80" {
				return (&net.Dialer{}).DialContext(ctx, network, n.registry)
			}
			return (&net.Dialer{}).DialContext(ctx, network, n.proxy)
		},
	}}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet,
		"http://"+host+"/v2/"+strings.Replace(repository, "@", "/manifests/", 1), nil)
	if err != nil {
		return err
	}
	response, err := client.Do(request)
	if err != nil {
		return fmt.Errorf("pinging container registry %s: %w", host, err)
	}
	return response.Body.Close()
}

// From 4.6 the daemon pulls the OS from inside its own container. Before that the host did.
func daemonPulls(version release.Version) bool { return version.Minor().AtLeast(4, 6) }

func (s *Simulator) proxyVariables() []corev1.EnvVar {
	given := s.spec.Cluster.Proxy
	if given == nil {
		return nil
	}
	return platform.ProxyVariables(&configv1.Proxy{
		Status: configv1.ProxyStatus{HTTPProxy: given.HTTPProxy, HTTPSProxy: given.HTTPSProxy, NoProxy: given.NoProxy},
	})
}

// pullOS succeeds at once on a cluster without a proxy.
func (s *Simulator) pullOS(ctx context.Context, node *corev1.Node, version release.Version) error {
	if s.network == nil {
		return nil
	}
	if failure := s.network.lastPull[node.Name]; failure != nil && time.Since(s.Timers["pulled "+node.Name]) < pullRetry {
		return failure
	}
	daemon, environment := s.daemonOn(node), s.proxyVariables()
	if daemonPulls(version) {
		environment = daemon.Spec.Containers[0].Env
	}
	err := s.network.pull(ctx, clusterspec.Image("os", version.String()), environment)
	s.network.lastPull[node.Name], s.Timers["pulled "+node.Name] = err, time.Now()
	if err != nil {
		s.Kubelets.Log(daemon, "failed to pull the OS: "+err.Error())
	}
	return err
}
