// Package controlplane runs the real Kubernetes control plane over embedded etcd, on loopback.
package controlplane

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"

	"go.etcd.io/etcd/server/v3/embed"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/hopcheck/hopcheck/clusters/internal/simulator/programs"
)

const (
	loopback     = "127.0.0.1"
	startTimeout = 3 * time.Minute
	// KubeconfigFile is the administrator's kubeconfig in a control plane's folder.
	KubeconfigFile = "kubeconfig"
	// controllersKubeconfig has the token that tokenFile lists.
	controllersKubeconfig = "controllers.kubeconfig"
	tokenFile             = "tokens.csv"
)

// ControlPlane is etcd and the three Kubernetes programs, with their files in one folder.
type ControlPlane struct {
	dir          string
	port         int
	options      Options
	reservations []io.Closer
	etcd         *embed.Etcd
	etcdAddress  string
	gateway      *gateway
	config       *rest.Config

	mutex     sync.Mutex
	programs  programs.Set
	processes []*process
}

// Options are what differs between control planes.
type Options struct {
	// Name names the kubeconfig's cluster and context.
	Name        string
	EncryptEtcd bool
	// HoldScheduler leaves the scheduler out until ReleaseScheduler is called.
	HoldScheduler bool
	// Definitions are served from the start.
	Definitions []*apiextensionsv1.CustomResourceDefinition
}

// Start returns once the API server is ready.
func Start(ctx context.Context, dir string, set programs.Set, options Options) (*ControlPlane, error) {
	p := &ControlPlane{dir: dir, options: options}
	for _, step := range []func() error{
		func() error { return os.MkdirAll(dir, 0o700) },
		func() error { return writePKI(dir) },
		func() (err error) { p.port, err = p.reserve(); return err },
		func() error { return p.writeKubeconfigs(options.Name) },
		p.startGateway,
		func() error { return p.startEtcd(ctx) },
		func() error { return p.storeDefinitions(ctx) },
		func() error { return p.Restart(ctx, set) },
	} {
		if err := step(); err != nil {
			p.Stop()
			return nil, err
		}
	}
	return p, nil
}

func (p *ControlPlane) path(name string) string { return filepath.Join(p.dir, name) }

// Kubeconfig gives the path of the administrator's kubeconfig.
func (p *ControlPlane) Kubeconfig() string { return p.path(KubeconfigFile) }

// Config gives the administrator's client settings, without a rate limit.
func (p *ControlPlane) Config() *rest.Config { return rest.CopyConfig(p.config) }

// Kubelets gives the port at which the API server looks for every kubelet, and the routes served there.
func (p *ControlPlane) Kubelets() (int, *http.ServeMux) {
	address, _ := p.gateway.listener.Addr().(*net.TCPAddr)
	return address.Port, p.gateway.kubelets
}

// writeKubeconfigs writes the administrator's, and the one that the controllers share.
func (p *ControlPlane) writeKubeconfigs(name string) error {
	config := clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{name: {
			Server: fmt.Sprintf("https://%s:%d", loopback, p.port), CertificateAuthority: p.path(caCert),
		}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"admin": {ClientCertificate: p.path(clientCert), ClientKey: p.path(clientKey)}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: "admin"}},
		CurrentContext: name,
	}
	err := clientcmdapi.FlattenConfig(&config)
	if err != nil {
		return err
	}
	if err := clientcmd.WriteToFile(config, p.Kubeconfig()); err != nil {
		return err
	}
	// The API server checks a client certificate's signature again for each request, which a token spares it.
	token := rand.Text()
	config.AuthInfos["admin"] = &clientcmdapi.AuthInfo{Token: token}
	p.config, err = clientcmd.NewDefaultClientConfig(config, nil).ClientConfig()
	if err != nil {
		return err
	}
	p.config.QPS, p.config.WarningHandler = -1, rest.NoWarnings{}
	return errors.Join(
		os.WriteFile(p.path(tokenFile), []byte(token+",system:admin,admin,system:masters\n"), 0o600),
		clientcmd.WriteToFile(config, p.path(controllersKubeconfig)),
	)
}

// Restart replaces the Kubernetes programs with those of set, over the same etcd.
func (p *ControlPlane) Restart(ctx context.Context, set programs.Set) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.stopProcesses()
	p.programs = set
	minor := set.Version.Minor()
	apiFlags, err := p.apiServerFlags(minor)
	if err != nil {
		return err
	}
	if err := p.run(set, programs.APIServer, apiFlags); err != nil {
		return err
	}
	if err := p.awaitReady(ctx); err != nil {
		return err
	}
	return errors.Join(p.run(set, programs.ControllerManager, p.controllerManagerFlags(minor)), p.runScheduler())
}

// ReleaseScheduler starts the scheduler, if that has been held.
func (p *ControlPlane) ReleaseScheduler() error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if !p.options.HoldScheduler {
		return nil
	}
	p.options.HoldScheduler = false
	return p.runScheduler()
}

func (p *ControlPlane) runScheduler() error {
	if p.options.HoldScheduler {
		return nil
	}
	flags, err := p.schedulerFlags(p.programs.Version.Minor())
	if err != nil {
		return err
	}
	return p.run(p.programs, programs.Scheduler, flags)
}

func (p *ControlPlane) run(set programs.Set, program string, flags []string) error {
	started, err := startProcess(set.Path(program), p.path(program+".log"), flags)
	if err == nil {
		p.processes = append(p.processes, started)
	}
	return err
}

func (p *ControlPlane) awaitReady(ctx context.Context) error {
	client, err := discovery.NewDiscoveryClientForConfig(p.config)
	if err != nil {
		return err
	}
	var answer error
	err = wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, startTimeout, false, func(ctx context.Context) (bool, error) {
		answer = client.RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error()
		return answer == nil, p.processes[0].failure()
	})
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("kube-apiserver was not ready after %s: %w", startTimeout, answer)
	}
	return err
}

// Failure gives an error if one of the programs has stopped by itself.
func (p *ControlPlane) Failure() error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, running := range p.processes {
		if err := running.failure(); err != nil {
			return err
		}
	}
	return nil
}

// Stop ends everything, and leaves the folder.
func (p *ControlPlane) Stop() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.stopProcesses()
	if p.etcd != nil {
		p.etcd.Close()
	}
	if p.gateway != nil {
		p.gateway.server.Close()
	}
	for _, reservation := range p.reservations {
		reservation.Close()
	}
}

func (p *ControlPlane) stopProcesses() {
	for _, running := range p.processes {
		running.kill()
	}
	for _, running := range p.processes {
		<-running.exited
	}
	p.processes = nil
}
