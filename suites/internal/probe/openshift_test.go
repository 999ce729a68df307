package probe

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	routev1 "github.com/openshift/api/route/v1"
	hyperv1 "github.com/openshift/hypershift/api/hypershift/v1beta1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/suites/internal/timeline"
	"github.com/hopcheck/hopcheck/suites/internal/workload"
)

// openShift is an API server with Routes, and the router that they lead to.
type openShift struct {
	config *rest.Config
	state  sample.Cluster
	// health is what the router answers at /healthz.
	health atomic.Value
	// admitted is false in a cluster without the Ingress capability.
	admitted, trusted bool
	writes            atomic.Int32
}

func newOpenShift(t *testing.T) *openShift {
	o := &openShift{state: sample.Healthy(), admitted: true, trusted: true}
	o.health.Store("ok")
	router := httptest.NewTLSServer(http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		switch {
		case request.URL.Path == "/healthz":
			fmt.Fprint(response, o.health.Load())
		case request.Header.Get("Authorization") != "Bearer of-prometheus":
			response.WriteHeader(http.StatusUnauthorized)
		default:
			const answer = `{"status":"success","data":{"result":[{"metric":{"alertname":"Old"},"values":[[%s,"1"]]}]}}`
			fmt.Fprintf(response, answer, request.FormValue("start"))
		}
	}))
	t.Cleanup(router.Close)
	api := http.NewServeMux()
	serve := func(pattern string, object func() any) {
		api.HandleFunc(pattern, func(response http.ResponseWriter, _ *http.Request) {
			response.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(response).Encode(object())
		})
	}
	serve("GET /api/v1/namespaces/default", func() any { return corev1.Namespace{} })
	serve("GET /apis/route.openshift.io/v1/namespaces/{namespace}/routes/{name}", func() any {
		var route routev1.Route
		if o.admitted {
			route.Status.Ingress = []routev1.RouteIngress{{
				Host:       strings.TrimPrefix(router.URL, "https://"),
				Conditions: []routev1.RouteIngressCondition{{Type: routev1.RouteAdmitted, Status: corev1.ConditionTrue}},
			}}
		}
		return route
	})
	serve("GET /api/v1/namespaces/openshift-config-managed/configmaps/default-ingress-cert", func() any {
		if !o.trusted {
			return corev1.ConfigMap{}
		}
		certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: router.Certificate().Raw})
		return corev1.ConfigMap{Data: map[string]string{platform.IngressCertKey: string(certificate)}}
	})
	serve("POST /api/v1/namespaces/openshift-monitoring/serviceaccounts/prometheus-k8s/token", func() any {
		o.writes.Add(1)
		return authenticationv1.TokenRequest{Status: authenticationv1.TokenRequestStatus{Token: "of-prometheus"}}
	})
	server := httptest.NewServer(api)
	t.Cleanup(server.Close)
	o.config = &rest.Config{Host: server.URL}
	return o
}

func (o *openShift) snapshot() *snapshot.Snapshot { return o.state.Snapshot().At(time.Now()) }

func noWorkloads() workload.Layout { return workload.Layout{Obstacle: "there are no workloads"} }

func (o *openShift) start(t *testing.T, s *scenario.Scenario) (*Set, map[string]Sampling, *timeline.Recorder) {
	recorder := newTimeline(t)
	var running sync.WaitGroup
	ctx, stop := context.WithCancel(t.Context())
	t.Cleanup(func() {
		stop()
		running.Wait()
	})
	set := New(Cluster{
		Config: o.config, Snapshot: o.snapshot, Timeline: recorder, Progress: func(string) {}, Context: ctx, Running: &running,
	}, s)
	return set, set.Start(ctx, noWorkloads(), recorder.Since(time.Now())), recorder
}

func TestTheOAuthRouteIsUpOnlyWhileItSaysSo(t *testing.T) {
	t.Parallel()
	g, o, began := NewWithT(t), newOpenShift(t), time.Now()
	o.trusted = false
	set, sampling, recorder := o.start(t, &scenario.Scenario{})
	g.Expect([]Sampling{sampling[timeline.Console], sampling[timeline.OAuthRoute]}).To(HaveEach(BeZero()))
	g.Expect(set.Collect(t.Context())).To(MatchError(ContainSubstring("certificate")), "the token must not go to a stranger")

	o.health.Store("a portal's page")

	outages := func() []timeline.Interval { return recorder.Since(began).Of(timeline.Outage) }
	g.Eventually(outages, time.Minute).Should(And(HaveLen(2), HaveEach(HaveField("Object.Name", timeline.OAuthRoute))))
}

func TestAlertsAreReadBeforeTheHopWithPrometheusOwnToken(t *testing.T) {
	g, began := NewWithT(t), time.Now()

	_, _, recorder := newOpenShift(t).start(t, &scenario.Scenario{})

	g.Expect(recorder.Since(began).Intervals).
		To(ContainElement(And(HaveField("Object.Name", "Old"), HaveField("From", BeTemporally("<", began)))))
}

func TestAURLOfTheUsersReplacesTheBackendOfItsName(t *testing.T) {
	g, o, own := NewWithT(t), newOpenShift(t), serve(t)
	o.admitted = false
	limit := scenario.Limit[time.Duration]{Fail: new(time.Second)}
	settings := scenario.Disruption{
		URLs: []scenario.URL{{Name: timeline.Console, URL: own.URL, Budget: limit}, {Name: timeline.DNS, URL: own.URL}},
	}

	_, sampling, _ := o.start(t, &scenario.Scenario{Disruption: settings})

	g.Expect([]Sampling{sampling[timeline.Console], sampling[timeline.DNS]}).To(HaveEach(BeZero()))
	g.Expect(sampling[timeline.OAuthRoute].Skipped).To(Equal("no router has admitted Route openshift-authentication/oauth-openshift"))
	g.Expect(Subjects(settings)).To(And(
		HaveLen(len(Subjects(scenario.Disruption{}))),
		ContainElement(And(HaveField("Name", timeline.Console), HaveField("Limit", limit))),
		ContainElement(And(HaveField("Name", timeline.DNS), HaveField("InCluster", false))),
	))
}

func TestOneReplicaIsAnOutageByDesign(t *testing.T) {
	g, state, management := NewWithT(t), sample.Healthy(), sample.Healthy()
	state.AddDeployment("openshift-console", "console", "master-0")
	hosted, _ := management.Host()
	hosted.Spec.ControllerAvailabilityPolicy = hyperv1.SingleReplica
	all := targets{config: &rest.Config{Host: "http://127.0.0.1"}, cluster: state.Snapshot().WithManagement(management.Snapshot())}

	g.Expect(all.of(Subject{Name: timeline.Console}).excuse).To(Equal("Deployment/openshift-console/console has one replica"))
	g.Expect(all.of(Subject{Name: timeline.OAuthAPI}).excuse).To(Equal("the cluster has one API server"))
	g.Expect(all.of(Subject{Name: timeline.OAuthRoute}).excuse).To(BeEmpty())
}

func TestASurveyOnlyReads(t *testing.T) {
	g, o := NewWithT(t), newOpenShift(t)
	survey := func() map[string]Outlook {
		outlooks := map[string]Outlook{}
		layout := workload.Layout{Namespace: "ours", Replicas: 2, Agents: 2}
		for _, outlook := range Survey(t.Context(), o.config, o.snapshot(), &scenario.Scenario{}, layout, func(string) {}) {
			outlooks[outlook.Name] = outlook
		}
		return outlooks
	}
	works := func(needed string) OmegaMatcher {
		return And(HaveField("Obstacle", ""), HaveField("Needs", ContainElement(HaveField("Subresource", needed))))
	}

	g.Expect(survey()).To(And(
		HaveKeyWithValue("alerts", works("token")),
		HaveKeyWithValue(timeline.Console, works("")),
		HaveKeyWithValue(timeline.Workload, works("proxy")),
		HaveKeyWithValue(timeline.DNS, works("log")),
		HaveKeyWithValue(timeline.OAuthAPI, Outlook{Name: timeline.OAuthAPI, Obstacle: "the cluster does not serve the OAuth API"}),
	))
	o.trusted = false
	g.Expect(survey()["alerts"].Obstacle).To(ContainSubstring("certificate"))
	o.admitted = false
	g.Expect(survey()["alerts"].Obstacle).To(Equal("no router has admitted Route openshift-monitoring/thanos-querier"))
	g.Expect(o.writes.Load()).To(BeZero())
}
