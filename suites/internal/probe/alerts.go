package probe

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/apicall"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/suites/internal/timeline"
)

const (
	criticalAlerts = `ALERTS{alertstate="firing",severity="critical"}`
	// Prometheus refuses a range of more than 11,000 points.
	mostPoints = 10_000
	// A token cannot be asked for less.
	tokenSeconds = 600
)

// prometheus finds OpenShift's Thanos querier, or else the Service that the Prometheus operator makes.
func prometheus(ctx context.Context, config *rest.Config, cluster *snapshot.Snapshot) (backend Backend, token string, err error) {
	if cluster.Version() == nil {
		for _, service := range snapshot.All[*corev1.Service](cluster) {
			if service.Name == "prometheus-operated" {
				return ServiceBackend("", config, service.Namespace, service.Name+":9090"), "", nil
			}
		}
		return backend, "", errors.New("the cluster has no Prometheus")
	}
	if backend, err = RouteBackend(ctx, "", config, platform.MonitoringNamespace, platform.QuerierName); err != nil {
		return backend, "", err
	}
	core, err := kubernetes.NewForConfig(config)
	if err != nil {
		return backend, "", err
	}
	// The querier takes no client certificate, which is all that an installer's kubeconfig has.
	answer, err := core.CoreV1().ServiceAccounts(platform.MonitoringNamespace).CreateToken(ctx, platform.PrometheusAccount,
		&authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(tokenSeconds))}}, metav1.CreateOptions{})
	return backend, answer.Status.Token, err
}

// CriticalAlerts asks the cluster's Prometheus which have fired since an instant of our own clock.
func CriticalAlerts(ctx context.Context, config *rest.Config, cluster *snapshot.Snapshot, since time.Time) ([]timeline.Interval, error) {
	ctx, cancel := context.WithTimeout(ctx, apicall.AttemptLimit)
	defer cancel()
	backend, token, err := prometheus(ctx, config, cluster)
	if err != nil {
		return nil, err
	}
	step := 15 * time.Second
	if cluster.Simulated() {
		step = time.Second
	}
	step = max(step, time.Since(since)/mostPoints).Round(time.Second)
	skew := time.Until(cluster.Time()).Round(time.Second)
	// The range begins one step early, so that an alert which was firing already is seen to have been.
	start := since.Add(skew - step)
	series, err := queryRange(ctx, backend, token, url.Values{
		"query": {criticalAlerts},
		"step":  {fmt.Sprint(step.Seconds())},
		"start": {strconv.FormatInt(start.Unix(), 10)},
		"end":   {strconv.FormatInt(cluster.Time().Unix(), 10)},
	})
	return firings(series, step, skew), err
}

func queryRange(ctx context.Context, backend Backend, token string, query url.Values) (model.Matrix, error) {
	client, clientErr := backend.Client(false)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, backend.URL+"api/v1/query_range?"+query.Encode(), nil)
	if err = errors.Join(clientErr, err); err != nil {
		return nil, err
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer response.Body.Close()
	var answer struct {
		Status string
		Data   struct{ Result model.Matrix }
	}
	if json.NewDecoder(io.LimitReader(response.Body, 1<<28)).Decode(&answer) != nil || answer.Status != "success" {
		return nil, fmt.Errorf("the query got %s, and no result", response.Status)
	}
	return answer.Data.Result, nil
}

func firings(matrix model.Matrix, step, skew time.Duration) (found []timeline.Interval) {
	for _, series := range matrix {
		var labels []string
		for _, name := range slices.Sorted(maps.Keys(series.Metric)) {
			if !slices.Contains([]model.LabelName{model.MetricNameLabel, model.AlertNameLabel, "alertstate", "severity", "prometheus"}, name) {
				labels = append(labels, fmt.Sprintf("%s=%s", name, series.Metric[name]))
			}
		}
		alert := timeline.Interval{Kind: timeline.Alert, Object: snapshot.Ref{Kind: "Alert", Name: string(series.Metric[model.AlertNameLabel])},
			Detail: series.Metric.Fingerprint().String(), Message: strings.Join(labels, " ")}
		for i, point := range series.Values {
			at := point.Timestamp.Time().Add(-skew)
			if i == 0 || at.After(found[len(found)-1].To) {
				alert.From = at
				found = append(found, alert)
			}
			found[len(found)-1].To = at.Add(step)
		}
	}
	return found
}
