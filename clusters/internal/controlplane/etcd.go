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
	address := []url.URL{{Scheme: "https", Host: loopback + ":0"}}
	config.ListenClientUrls, config.AdvertiseClientUrls, config.ListenPeerUrls = address, address, nil
	config.ClientTLSInfo = transport.TLSInfo{
		CertFile: p.path(serverCert), KeyFile: p.path(serverKey), TrustedCAFile: p.path(caCert), ClientCertAuth: true,
	}
	config.EnableGRPCGateway = false
	config.UnsafeNoFsync = true // the cluster is disposable
	config.TickMs, config.ElectionMs = 20, 100
	config.LogLevel, config.LogOutputs = "error", []string{p.path("etcd.log")}

	var err error
	if p.etcd, err = embed.StartEtcd(config); err != nil {
		return fmt.Errorf("start etcd: %w", err)
	}
	select {
	case <-p.etcd.Server.ReadyNotify():
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
