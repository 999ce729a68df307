package controlplane

import (
	"context"
	"fmt"
	"net/url"

	"go.etcd.io/etcd/client/pkg/v3/transport"
	"go.etcd.io/etcd/server/v3/embed"
)

func (p *ControlPlane) startEtcd(ctx context.Context) error {
	config := embed.NewConfig()
	config.Dir = p.path("etcd")
	port, err := p.reserve()
	if err != nil {
		return err
	}
	p.etcdAddress = fmt.Sprintf("%s:%d", loopback, port)
	address := []url.URL{{Scheme: "https", Host: p.etcdAddress}}
	config.ListenClientUrls = address
	config.AdvertiseClientUrls = address
	config.ListenPeerUrls = nil
	// With HTTP elsewhere, gRPC is served natively. Through net/http, the clients in Kubernetes 1.22 are refused.
	config.ListenClientHttpUrls = []url.URL{{Scheme: "https", Host: loopback + ":0"}}
	config.ClientTLSInfo = transport.TLSInfo{
		CertFile: p.path(serverCert), KeyFile: p.path(serverKey), TrustedCAFile: p.path(caCert), ClientCertAuth: true,
	}
	config.EnableGRPCGateway = false
	config.UnsafeNoFsync = true // the cluster is disposable
	config.TickMs, config.ElectionMs = 20, 100
	config.LogLevel, config.LogOutputs = "error", []string{p.path("etcd.log")}

	p.etcd, err = embed.StartEtcd(config)
	if err != nil {
		return fmt.Errorf("start etcd: %w", err)
	}
	select {
	case <-p.etcd.Server.ReadyNotify():
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
