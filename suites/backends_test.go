package suites

import (
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/sample"
)

const (
	imageStreams   = "/apis/image.openshift.io/v1/namespaces/default/imagestreams"
	oauthClients   = "/apis/oauth.openshift.io/v1/oauthclients"
	metricsAPI     = "/apis/metrics.k8s.io/v1beta1"
	registryHealth = "/api/v1/namespaces/openshift-image-registry/services/https:image-registry:5000/proxy/healthz"
)

// serveStatus answers at a path of the API server with the status that it gives, which is 200 at first.
func (f *fixture) serveStatus(path string) *atomic.Int32 {
	status := &atomic.Int32{}
	status.Store(http.StatusOK)
	f.cluster.Handlers.HandleFunc(path, func(response http.ResponseWriter, _ *http.Request) { response.WriteHeader(int(status.Load())) })
	return status
}

func TestEachAPIAndTheRegistryHaveOutagesAndLimitsOfTheirOwn(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.cluster.Edit(func(state sample.Cluster) {
			state.AddDeployment("openshift-image-registry", "image-registry", "worker-0", "worker-1")
		})
		statuses := []*atomic.Int32{
			f.serveStatus(imageStreams), f.serveStatus(oauthClients), f.serveStatus(metricsAPI), f.serveStatus(registryHealth),
		}
		go f.upgradeWith(func() {
			f.cluster.Sleep(time.Second / 2)
			for i, status := range statuses {
				status.Store(http.StatusServiceUnavailable)
				f.cluster.Sleep(time.Duration(i+1) * 10 * time.Second)
				status.Store(http.StatusOK)
			}
		})

		result := f.run(report.Failed, oneHop+`
disruption: {openshift-api: {fail: 1s}, oauth-api: {fail: 2s}, metrics-api: {fail: 3s}, image-registry: {fail: 4s}}`)

		f.Expect(result).To(And(
			haveCheck("of openshift-api", report.CheckFailed, "out for 10s on new connections (limit 1s;"),
			haveCheck("of oauth-api", report.CheckFailed, "out for 20s on reused connections (limit 2s;"),
			haveCheck("of metrics-api", report.CheckFailed, "out for 30s on new connections (limit 3s;"),
			haveCheck("of image-registry", report.CheckFailed, "out for 40s on reused connections (limit 4s;"),
		))
	})
}

func TestWhatAClusterLacksIsSkippedAtOnce(t *testing.T) {
	inMemory(t, func(f *fixture) {
		f.serveStatus(oauthClients).Store(http.StatusForbidden)
		go f.cluster.Upgrade()

		f.Expect(f.progressOf(report.Passed, oneHop)).NotTo(ContainElement(HaveSuffix("to answer")))
		f.Expect(f.replay(f.folder(), asRecorded)).To(And(
			haveCheck("of openshift-api", report.CheckSkipped, "the cluster does not serve the OpenShift API"),
			haveCheck("of oauth-api", report.CheckSkipped, "was rejected"),
			haveCheck("of console", report.CheckSkipped, "the cluster has no Route openshift-console/console"),
			haveCheck("of image-registry", report.CheckSkipped, "the cluster runs no image registry"),
			haveCheck("of load-balancer", report.CheckSkipped, "set workloads.loadBalancer"),
		))
	})
}

func TestBackendsThatDoNotAnswerAreAwaitedSideBySide(t *testing.T) {
	slow(t)
	inMemory(t, func(f *fixture) {
		for _, path := range []string{imageStreams, oauthClients, metricsAPI} {
			f.serveStatus(path).Store(http.StatusServiceUnavailable)
		}
		go f.cluster.Upgrade()

		lines := f.progressOf(report.Passed, oneHop+"workloads: {loadBalancer: true}")

		var waits []string
		f.Expect(lines).To(ContainElement(MatchRegexp(`\d waiting up to (15s for the \w+ API|[89]m\d+s for the load balancer) to answer`),
			&waits))
		f.Expect(waits).To(And(HaveLen(4), HaveEach(HavePrefix(waits[0][:len("00:00")]))))
		f.Expect(lines).To(ContainElement(MatchRegexp(`still busy after 5m0s: .*waiting up to .* for the load balancer`)))
		f.Expect(f.replay(f.folder(), asRecorded)).
			To(haveCheck("of load-balancer", report.CheckSkipped, "has given the Service an address"))
	})
}

func TestABackendThatIsDownWhenTheRunResumesHasAnOutage(t *testing.T) {
	slow(t)
	inMemory(t, func(f *fixture) {
		status := f.serveStatus(metricsAPI)
		go f.upgradeWith(func() {
			f.kill()
			status.Store(http.StatusServiceUnavailable)
		})
		f.runOnly(oneHop)
		f.revive()

		f.Expect(f.run(report.Failed, oneHop+"disruption: {metrics-api: {fail: 20s}}")).To(blame("Backend/metrics-api"))
	})
}
