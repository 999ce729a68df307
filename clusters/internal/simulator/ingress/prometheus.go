package ingress

import (
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/prometheus/common/model"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hopcheck/hopcheck/clusters/internal/simulator/manager"
	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// downFor is the "for" of the real ClusterOperatorDown, which is critical.
const downFor = 10 * time.Minute

// prometheus has that one rule, and answers every range query with it.
type prometheus struct {
	manager *manager.Manager
	mutex   sync.Mutex
	// firing holds, for each operator, the seconds in which its alert fired.
	firing map[string]map[int64]bool
}

func (p *prometheus) evaluate() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.firing == nil {
		p.firing = map[string]map[int64]bool{}
	}
	for _, operator := range snapshot.All[*configv1.ClusterOperator](p.manager.Cluster) {
		down := platform.OperatorCondition(operator, "Available").False() && platform.ReportedVersion(operator) != ""
		if p.manager.Timers.Held("alert "+operator.Name, down) > platform.Simulate(downFor) {
			if p.firing[operator.Name] == nil {
				p.firing[operator.Name] = map[int64]bool{}
			}
			p.firing[operator.Name][time.Now().Unix()] = true
		}
	}
}

func (p *prometheus) ServeHTTP(response http.ResponseWriter, request *http.Request) {
	review, err := p.manager.Clientset.AuthenticationV1().TokenReviews().Create(request.Context(), &authenticationv1.TokenReview{
		Spec: authenticationv1.TokenReviewSpec{Token: strings.TrimPrefix(request.Header.Get("Authorization"), "Bearer ")},
	}, metav1.CreateOptions{})
	if err != nil || !review.Status.Authenticated {
		http.Error(response, "Unauthorized", http.StatusUnauthorized)
		return
	}
	number := func(name string) int64 {
		value, _ := strconv.ParseInt(request.FormValue(name), 10, 64) // 0 is refused below
		return value
	}
	start, end, step := number("start"), number("end"), number("step")
	if request.URL.Path != "/api/v1/query_range" || step <= 0 || end < start || (end-start)/step > 11_000 {
		http.Error(response, `{"status":"error"}`, http.StatusBadRequest)
		return
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	matrix := model.Matrix{}
	for name, seconds := range p.firing {
		series := &model.SampleStream{Metric: model.Metric{model.AlertNameLabel: "ClusterOperatorDown", "severity": "critical", "name": model.LabelValue(name)}}
		for at := start; at <= end; at += step {
			if seconds[at] {
				series.Values = append(series.Values, model.SamplePair{Timestamp: model.TimeFromUnix(at), Value: 1})
			}
		}
		matrix = append(matrix, series)
	}
	result, _ := json.Marshal(matrix) // it holds only plain values
	_, _ = response.Write([]byte(`{"status":"success","data":{"resultType":"matrix","result":` + string(result) + `}}`))
}
