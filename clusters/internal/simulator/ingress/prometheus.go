package ingress

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/prometheus/common/model"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/hopcheck/hopcheck/clusters/internal/simulator/manager"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

const (
	// downFor is the "for" of the real ClusterOperatorDown, which is critical.
	downFor = 10 * time.Minute
	// renewDeadline is how long the real cluster-version operator stays leader without an API server.
	// Only the leader serves the metric that the rule reads.
	renewDeadline = 107 * time.Second
	prometheusApp = "prometheus-k8s"
	mostPoints    = 11_000
)

// prometheus has that rule and Watchdog, and answers every range query with both. As on a cluster that is left at its
// defaults, a replica has no volume: it knows nothing from before it started, and each rule's "for" begins anew.
type prometheus struct {
	// accepted holds the tokens that have been reviewed. The real proxy remembers them too.
	accepted sync.Map
	tokens   kubernetes.Interface

	mutex sync.Mutex
	// replicas says when each running replica started.
	replicas map[string]time.Time
	// outages holds, for each operator, the times in which it was reported unavailable.
	outages map[string][]outage
}

// outage ends in the future while it lasts: at the time when its metric would vanish if the cluster were not read again.
type outage struct{ from, to time.Time }

func newPrometheus(tokens kubernetes.Interface) *prometheus {
	return &prometheus{tokens: tokens, outages: map[string][]outage{}}
}

func (p *prometheus) evaluate(cluster *snapshot.Snapshot, now time.Time) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	running := map[string]time.Time{}
	for _, pod := range snapshot.In[*corev1.Pod](cluster, platform.MonitoringNamespace) {
		if pod.Labels[manager.AppLabel] != prometheusApp || !platform.PodServing(pod) {
			continue
		}
		replica := string(pod.UID)
		running[replica] = now
		if started, known := p.replicas[replica]; known {
			running[replica] = started
		}
	}
	p.replicas = running
	for _, operator := range snapshot.All[*configv1.ClusterOperator](cluster) {
		down := platform.OperatorCondition(operator, "Available").False() && platform.ReportedVersion(operator) != ""
		p.scrape(operator.Name, down, now)
	}
}

// scrape begins, extends or ends an operator's outage. It needs the mutex held.
func (p *prometheus) scrape(operator string, down bool, now time.Time) {
	outages := p.outages[operator]
	last := len(outages) - 1
	lasting := last >= 0 && outages[last].to.After(now)
	vanishes := now.Add(platform.Simulate(renewDeadline))
	switch {
	case down && lasting:
		outages[last].to = vanishes
	case down:
		p.outages[operator] = append(outages, outage{from: now, to: vanishes})
	case lasting:
		outages[last].to = now
	}
}

func (p *prometheus) accepts(ctx context.Context, token string) bool {
	if _, known := p.accepted.Load(token); known {
		return true
	}
	asked := &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token}}
	review, err := p.tokens.AuthenticationV1().TokenReviews().Create(ctx, asked, metav1.CreateOptions{})
	if err != nil || !review.Status.Authenticated {
		return false
	}
	p.accepted.Store(token, true)
	return true
}

func (p *prometheus) ServeHTTP(response http.ResponseWriter, request *http.Request) {
	if !p.accepts(request.Context(), strings.TrimPrefix(request.Header.Get("Authorization"), "Bearer ")) {
		http.Error(response, "Unauthorized", http.StatusUnauthorized)
		return
	}
	number := func(name string) int64 {
		value, _ := strconv.ParseInt(request.FormValue(name), 10, 64) // 0 is refused below
		return value
	}
	start, end, step := number("start"), number("end"), number("step")
	if request.URL.Path != "/api/v1/query_range" || step <= 0 || end < start || (end-start)/step > mostPoints {
		http.Error(response, `{"status":"error"}`, http.StatusBadRequest)
		return
	}
	result, _ := json.Marshal(p.alerts(start, end, step)) // it holds only plain values
	fmt.Fprintf(response, `{"status":"success","data":{"resultType":"matrix","result":%s}}`, result)
}

// alerts merges what the replicas know, as Thanos does. With none running, the answer is empty and no error.
func (p *prometheus) alerts(start, end, step int64) model.Matrix {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	matrix := model.Matrix{}
	if len(p.replicas) == 0 {
		return matrix
	}
	oldest := slices.MinFunc(slices.Collect(maps.Values(p.replicas)), time.Time.Compare)
	add := func(metric model.Metric, fires func(at time.Time) bool) {
		series := &model.SampleStream{Metric: metric}
		for at := start; at <= end; at += step {
			if fires(time.Unix(at, 0)) {
				series.Values = append(series.Values, model.SamplePair{Timestamp: model.TimeFromUnix(at), Value: 1})
			}
		}
		if len(series.Values) > 0 {
			matrix = append(matrix, series)
		}
	}
	add(model.Metric{model.AlertNameLabel: "Watchdog", "severity": "none"}, oldest.Before)
	held := platform.Simulate(downFor)
	for name, outages := range p.outages {
		metric := model.Metric{model.AlertNameLabel: "ClusterOperatorDown", "severity": "critical", "name": model.LabelValue(name)}
		add(metric, func(at time.Time) bool {
			return at.Sub(oldest) > held && slices.ContainsFunc(outages, func(o outage) bool {
				return at.Sub(o.from) > held && at.Before(o.to)
			})
		})
	}
	return matrix
}
