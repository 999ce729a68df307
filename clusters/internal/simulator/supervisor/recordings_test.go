package supervisor

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	configclient "github.com/openshift/client-go/config/clientset/versioned/typed/config/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensions "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/hopcheck/hopcheck/clusters/internal/ledger"
	"github.com/hopcheck/hopcheck/clusters/internal/simulator/clusterspec"
	"github.com/hopcheck/hopcheck/clusters/internal/simulator/controlplane"
	"github.com/hopcheck/hopcheck/clusters/internal/simulator/openshift"
	"github.com/hopcheck/hopcheck/clusters/internal/simulator/programs"
	"github.com/hopcheck/hopcheck/e2e/converge"
	"github.com/hopcheck/hopcheck/e2e/release"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/testing/corpus"
)

const patience = 3 * time.Minute

// strictPlane stays on one Kubernetes, and notes every write that the API server finds invalid.
type strictPlane struct {
	*Plane
	mutex    sync.Mutex
	rejected []string
}

func (*strictPlane) Prepare(context.Context, release.Version) error { return nil }
func (*strictPlane) MoveTo(context.Context, release.Version) error  { return nil }

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

func (p *strictPlane) Config() *rest.Config {
	config := p.Plane.Config()
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(request *http.Request) (*http.Response, error) {
			response, err := next.RoundTrip(request)
			if err == nil && strings.Contains(request.URL.Path, "openshift.io/") &&
				slices.Contains([]int{400, 403, 422, 500}, response.StatusCode) {
				body, _ := io.ReadAll(response.Body)
				p.mutex.Lock()
				defer p.mutex.Unlock()
				p.rejected = append(p.rejected, fmt.Sprintf("%s %s: %s", request.Method, request.URL.Path, body))
			}
			return response, err
		})
	})
	return config
}

func installRealDefinitions(t *testing.T, config *rest.Config) {
	t.Helper()
	g := NewWithT(t)
	module, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/openshift/api").Output()
	g.Expect(err).NotTo(HaveOccurred())
	for _, suffix := range []string{
		"clusterversions-Default", "clusteroperators", "infrastructures-Default", "proxies",
		"machineconfigpools-SelfManagedHA", "machineconfigs", "imagecontentsourcepolicies",
	} {
		files, _ := filepath.Glob(filepath.Join(strings.TrimSpace(string(module)), "*", "v1*",
			"zz_generated.crd-manifests", "*_"+suffix+".crd.yaml"))
		g.Expect(files).To(HaveLen(1), suffix)
		text, err := os.ReadFile(files[0])
		var definition apiextensionsv1.CustomResourceDefinition
		g.Expect(yaml.Unmarshal(text, &definition), err).To(Succeed())
		g.Expect(apiextensions.NewForConfigOrDie(config).ApiextensionsV1().
			CustomResourceDefinitions().Create(t.Context(), &definition, metav1.CreateOptions{})).
			Error().NotTo(HaveOccurred())
	}
}

// stage is a simulated OpenShift on Kubernetes 1.34 with the real CRDs, and the driver for it.
type stage struct {
	*WithT
	t        *testing.T
	plane    *strictPlane
	live     *snapshot.Live
	core     kubernetes.Interface
	versions configclient.ClusterVersionInterface
}

func newStage(t *testing.T) *stage {
	t.Helper()
	g := NewWithT(t)
	finder, err := programs.NewFinder("")
	g.Expect(err).NotTo(HaveOccurred())
	spec := clusterspec.Spec{Name: "strict", Version: "4.21.0", Cluster: scenario.Cluster{
		Topology: scenario.Compact, Platform: "AWS", Proxy: &scenario.Proxy{HTTPSProxy: "http://proxy.test:3128"},
	}}
	plane, err := StartPlane(t.Context(), t.TempDir(), ledger.Record{Spec: spec, Programs: finder}, controlplane.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(plane.Stop)
	g.Expect(plane.running.Version.Minor()).To(Equal(release.Minor{X: 1, Y: 34}))
	installRealDefinitions(t, plane.Config())

	s := &stage{WithT: g, t: t, plane: &strictPlane{Plane: plane}}
	simulator, err := openshift.New(spec, s.plane, nil)
	g.Expect(err).NotTo(HaveOccurred())
	installed, stopped := make(chan error, 2), make(chan struct{})
	go func() {
		installed <- simulator.Run(t.Context(), func() { installed <- nil })
		close(stopped)
	}()
	t.Cleanup(func() { <-stopped })
	g.Eventually(installed, patience).Should(Receive(BeNil()))

	config := s.plane.Config()
	s.core, s.versions = kubernetes.NewForConfigOrDie(config), configclient.NewForConfigOrDie(config).ClusterVersions()
	s.live, err = snapshot.Watch(t.Context(), config)
	g.Expect(err).NotTo(HaveOccurred())
	s.await(converge.Target{})
	return s
}

func (s *stage) await(target converge.Target) {
	s.t.Helper()
	s.Eventually(s.live.Snapshot, patience, 50*time.Millisecond).Should(converge.BeConverged(target))
	s.awaitCondition("Upgradeable", "") // it lags the end of an update
}

func (s *stage) awaitCondition(name, status string) {
	s.t.Helper()
	s.Eventually(func() string {
		return platform.VersionCondition(s.live.Snapshot().Version(), name).Status
	}, patience).Should(Equal(status), name)
}

func (s *stage) patchSpec(spec string) {
	s.t.Helper()
	patch := []byte(`{"spec":` + spec + `}`)
	s.Expect(s.versions.Patch(s.t.Context(), platform.VersionName, types.MergePatchType, patch, metav1.PatchOptions{})).
		Error().NotTo(HaveOccurred())
}

// request asks for a version as `oc adm upgrade` does, once its minor's channel offers it.
func (s *stage) request(version string) converge.Target {
	s.t.Helper()
	parsed, err := release.Parse(version)
	s.Expect(err).NotTo(HaveOccurred())
	s.patchSpec(fmt.Sprintf(`{"channel":"stable-%s"}`, parsed.Minor()))
	var image string
	s.Eventually(func() string {
		status := s.live.Snapshot().Version().Status
		offers := slices.Clone(status.AvailableUpdates)
		for _, conditional := range status.ConditionalUpdates {
			offers = append(offers, conditional.Release)
		}
		for _, offer := range offers {
			if offer.Version == version {
				image = offer.Image
			}
		}
		return image
	}, patience).ShouldNot(BeEmpty())
	s.patchSpec(fmt.Sprintf(`{"desiredUpdate":{"version":%q,"image":%q}}`, version, image))
	return converge.Target{Version: version, Image: image}
}

// tellsOfSlowness picks out what only a busy machine brings about: a reboot that outlasts an operator's patience.
// The recordings' operators were never degraded or slow, so there is nothing to compare it with.
func tellsOfSlowness(cv *configv1.ClusterVersion) bool {
	failing, progressing := platform.VersionCondition(cv, "Failing"), platform.VersionCondition(cv, "Progressing")
	return failing.Reason == "SlowClusterOperator" || strings.HasSuffix(progressing.Reason, "Degraded")
}

// transitions gives, for each condition, the statuses and reasons that it took, in order of first appearance.
func transitions(versions []*configv1.ClusterVersion) map[string][]string {
	states := map[string][]string{}
	for _, cv := range slices.DeleteFunc(versions, tellsOfSlowness) {
		for _, name := range []string{"ReleaseAccepted", "Available", "Failing", "Progressing", "Upgradeable"} {
			condition := platform.VersionCondition(cv, name)
			if state := condition.Status + "/" + condition.Reason; !slices.Contains(states[name], state) {
				states[name] = append(states[name], state)
			}
		}
	}
	// Whether one operator or several are awaited at a given moment is down to timing.
	slices.Sort(states["Progressing"])
	return states
}

// follows checks that play takes the simulator through what the real operator went through.
func (s *stage) follows(recording string, play func()) {
	s.t.Helper()
	from, err := s.versions.Get(s.t.Context(), platform.VersionName, metav1.GetOptions{})
	s.Expect(err).NotTo(HaveOccurred())
	watch, err := s.versions.Watch(s.t.Context(), metav1.ListOptions{ResourceVersion: from.ResourceVersion})
	s.Expect(err).NotTo(HaveOccurred())
	defer watch.Stop()
	seen := []*configv1.ClusterVersion{from}
	var watching sync.WaitGroup
	watching.Go(func() {
		for seen[len(seen)-1].Labels["end"] != recording {
			select {
			case event := <-watch.ResultChan():
				if cv, ok := event.Object.(*configv1.ClusterVersion); ok {
					seen = append(seen, cv)
				}
			case <-s.t.Context().Done():
				return
			}
		}
	})
	play()
	_, err = s.versions.Patch(s.t.Context(), platform.VersionName, types.MergePatchType,
		fmt.Appendf(nil, `{"metadata":{"labels":{"end":%q}}}`, recording), metav1.PatchOptions{})
	s.Expect(err).NotTo(HaveOccurred())
	watching.Wait()

	if os.Getenv("HOPCHECK_CORPUS") == "" {
		s.t.Log("not compared with the recording, since HOPCHECK_CORPUS is not set:", recording)
		return
	}
	var recorded []*configv1.ClusterVersion
	for _, event := range corpus.Events(s.t, recording) {
		var kind metav1.TypeMeta
		s.Expect(json.Unmarshal(event.Object, &kind)).To(Succeed())
		if kind.Kind == "ClusterVersion" {
			cv := &configv1.ClusterVersion{}
			s.Expect(json.Unmarshal(event.Object, cv)).To(Succeed())
			recorded = append(recorded, cv)
		}
	}
	s.Expect(transitions(seen)).To(Equal(transitions(recorded)), recording)
}

func TestTheSimulatorFollowsTheRecordingsUnderTheRealSchemas(t *testing.T) {
	if testing.Short() || os.Getenv("HOPCHECK_TEST_LONG") == "" {
		t.Skip("long; `make test-all` runs it")
	}
	s := newStage(t)
	unsigned := `{"desiredUpdate":{"version":null,"image":"registry.example.com/release@sha256:` + strings.Repeat("7d", 32) + `"}}`
	s.follows("cvo-unverified", func() {
		s.patchSpec(unsigned)
		s.awaitCondition("ReleaseAccepted", "False")
		s.patchSpec(`{"desiredUpdate":null}`)
		s.awaitCondition("ReleaseAccepted", "True")
	})
	s.follows("cvo-success", func() { s.await(s.request("4.21.21")) })

	s.patchSpec(unsigned)
	s.awaitCondition("ReleaseAccepted", "False")
	s.follows("cvo-stale-refusal", func() { s.await(s.request("4.22.0")) })

	s.Expect(s.core.CoreV1().ConfigMaps(platform.GatesNamespace).Update(t.Context(), &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: platform.GatesName},
		Data:       map[string]string{"ack-4.22-removals": "Some APIs are removed.", "ack-4.8-old": "Long past."},
	}, metav1.UpdateOptions{})).Error().NotTo(HaveOccurred())
	s.awaitCondition("Upgradeable", "False")
	s.follows("cvo-not-upgradeable", func() {
		s.request("5.0.0")
		s.awaitCondition("ReleaseAccepted", "False")
		s.Expect(s.core.CoreV1().ConfigMaps(platform.AcksNamespace).Patch(t.Context(), platform.AcksName, types.MergePatchType,
			[]byte(`{"data":{"ack-4.22-removals":"true"}}`), metav1.PatchOptions{})).Error().NotTo(HaveOccurred())
		s.await(converge.Target{Version: "5.0.0"})
	})
	s.follows("cvo-retarget", func() {
		s.request("5.1.0")
		s.awaitCondition("Progressing", "True")
		s.await(s.request("5.1.1"))
		s.Expect(s.live.Snapshot().Version().Status.History[:2]).To(HaveExactElements(
			HaveField("AcceptedRisks", ContainSubstring("MinorVersionClusterUpdateInProgress")),
			And(HaveField("State", configv1.PartialUpdate), HaveField("CompletionTime", Not(BeNil())))))
	})
	s.follows("cvo-operator-unavailable", func() {
		s.request("5.1.2")
		s.awaitCondition("Progressing", "True")
		s.Expect(s.core.AppsV1().Deployments("openshift-ingress").Patch(t.Context(), "router-default", types.MergePatchType,
			[]byte(`{"spec":{"strategy":{"type":"Recreate","rollingUpdate":null},"template":{"spec":{"nodeSelector":{"no":"such"}}}}}`),
			metav1.PatchOptions{})).
			Error().NotTo(HaveOccurred())
		s.awaitCondition("Failing", "True")
	})

	s.plane.mutex.Lock()
	defer s.plane.mutex.Unlock()
	s.Expect(s.plane.rejected).To(BeEmpty())
}
