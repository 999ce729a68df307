package controlplane

import (
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
	"time"

	certutil "k8s.io/client-go/util/cert"
)

// gateway is all that the API server can reach of the cluster's network. It serves the kubelets'
// API, and refuses a tunnel to any other address.
type gateway struct {
	listener net.Listener
	server   *http.Server
	kubelets *http.ServeMux
}

func (p *ControlPlane) startGateway() error {
	certificate, err := tls.LoadX509KeyPair(p.path(serverCert), p.path(serverKey))
	if err != nil {
		return err
	}
	clients, err := certutil.NewPool(p.path(caCert))
	if err != nil {
		return err
	}
	listener, err := tls.Listen("tcp", loopback+":0", &tls.Config{
		Certificates: []tls.Certificate{certificate},
		ClientCAs:    clients,
		ClientAuth:   tls.RequireAndVerifyClientCert,
		MinVersion:   tls.VersionTLS12,
	})
	if err != nil {
		return err
	}
	g := &gateway{listener: listener, kubelets: http.NewServeMux()}
	g.server = &http.Server{Handler: g, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	go func() { _ = g.server.Serve(listener) }() // returns when Stop closes the server
	p.gateway = g
	return nil
}

func (g *gateway) ServeHTTP(response http.ResponseWriter, request *http.Request) {
	if request.Method != http.MethodConnect {
		g.kubelets.ServeHTTP(response, request)
		return
	}
	if request.RequestURI != g.listener.Addr().String() {
		http.Error(response, "nothing listens on a simulated pod", http.StatusBadGateway)
		return
	}
	inner, err := net.Dial("tcp", g.listener.Addr().String())
	if err != nil {
		http.Error(response, err.Error(), http.StatusBadGateway)
		return
	}
	defer inner.Close()
	outer, _, err := http.NewResponseController(response).Hijack()
	if err != nil {
		return
	}
	defer outer.Close()
	// Either side's end is the tunnel's end, whatever the error.
	_, _ = io.WriteString(outer, "HTTP/1.1 200 OK\r\n\r\n")
	go func() {
		_, _ = io.Copy(inner, outer)
		inner.Close()
	}()
	_, _ = io.Copy(outer, inner)
}
