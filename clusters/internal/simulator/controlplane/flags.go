package controlplane

import (
	"fmt"
	"os"
	"strconv"

	"github.com/hopcheck/hopcheck/e2e/release"
)

func (p *ControlPlane) apiServerFlags(minor release.Minor) ([]string, error) {
	flags := []string{
		"--bind-address=" + loopback, "--advertise-address=" + loopback, "--secure-port=" + strconv.Itoa(p.port),
		"--tls-cert-file=" + p.path(serverCert), "--tls-private-key-file=" + p.path(serverKey), "--client-ca-file=" + p.path(caCert),
		"--etcd-servers=https://" + p.etcdAddress,
		"--etcd-cafile=" + p.path(caCert), "--etcd-certfile=" + p.path(clientCert), "--etcd-keyfile=" + p.path(clientKey),
		"--token-auth-file=" + p.path(tokenFile), "--authorization-mode=RBAC", "--allow-privileged", "--profiling=false",
		"--service-account-key-file=" + p.path(tokenKey), "--service-account-signing-key-file=" + p.path(tokenKey),
		"--service-account-issuer=https://kubernetes.default.svc", "--service-cluster-ip-range=172.30.0.0/16",
		// An Endpoints object cannot hold the loopback address.
		"--endpoint-reconciler-type=none",
		// There is no kube-proxy, so webhooks are looked up by their endpoints, as on OpenShift.
		"--enable-aggregator-routing",
		"--kubelet-preferred-address-types=InternalIP", "--kubelet-certificate-authority=" + p.path(caCert),
		"--kubelet-client-certificate=" + p.path(clientCert), "--kubelet-client-key=" + p.path(clientKey),
	}
	if p.options.EncryptEtcd {
		flags = append(flags, "--encryption-provider-config="+p.path(encryptionConfig))
	}
	if !minor.AtLeast(1, 20) {
		return append(flags, "--insecure-port=0"), nil
	}
	// Pod addresses are made up. The gateway keeps the API server from dialling them.
	egress := fmt.Sprintf(`apiVersion: apiserver.k8s.io/v1beta1
kind: EgressSelectorConfiguration
egressSelections:
- name: cluster
  connection:
    proxyProtocol: HTTPConnect
    transport:
      tcp:
        url: https://%s
        tlsConfig: {caBundle: %q, clientCert: %q, clientKey: %q}
`, p.gateway.listener.Addr(), p.path(caCert), p.path(clientCert), p.path(clientKey))
	return append(flags, "--egress-selector-config-file="+p.path("egress.yaml")), os.WriteFile(p.path("egress.yaml"), []byte(egress), 0o600)
}

func (p *ControlPlane) controllerManagerFlags(minor release.Minor) []string {
	return append(noPorts(minor),
		"--kubeconfig="+p.path(controllersKubeconfig), "--leader-elect=false", "--kube-api-qps=500", "--kube-api-burst=1000",
		"--service-account-private-key-file="+p.path(tokenKey), "--root-ca-file="+p.path(caCert),
		// The simulated machines report their own outages at once, so nodes need send no heartbeat.
		"--node-monitor-grace-period=87600h", "--node-monitor-period=300ms",
		"--node-eviction-rate=100", "--pvclaimbinder-sync-period=500ms",
	)
}

func (p *ControlPlane) schedulerFlags(minor release.Minor) ([]string, error) {
	version := "v1alpha1"
	for _, newer := range []struct {
		since   int
		version string
	}{{18, "v1alpha2"}, {19, "v1beta1"}, {22, "v1beta2"}, {25, "v1"}} {
		if minor.AtLeast(1, newer.since) {
			version = newer.version
		}
	}
	// A node is back from its reboot within a second, so the usual ten of back-off would dominate.
	config := fmt.Sprintf(`apiVersion: kubescheduler.config.k8s.io/%s
kind: KubeSchedulerConfiguration
clientConnection: {kubeconfig: %q, qps: 500, burst: 1000}
leaderElection: {leaderElect: false}
podInitialBackoffSeconds: 1
podMaxBackoffSeconds: 1
`, version, p.path(controllersKubeconfig))
	if !minor.AtLeast(1, 23) {
		// With a config file these releases ignore --port=0, and would serve their health on every address.
		port, err := p.reserve()
		if err != nil {
			return nil, err
		}
		config += fmt.Sprintf("healthzBindAddress: %[1]s:%[2]d\nmetricsBindAddress: %[1]s:%[2]d\n", loopback, port)
	}
	return append(noPorts(minor), "--config="+p.path("scheduler.yaml")), os.WriteFile(p.path("scheduler.yaml"), []byte(config), 0o600)
}

func noPorts(minor release.Minor) []string {
	if minor.AtLeast(1, 23) {
		return []string{"--secure-port=0"}
	}
	return []string{"--secure-port=0", "--port=0"}
}
