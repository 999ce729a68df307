package probe

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/prometheus/common/model"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/platform"
)

const (
	// A token cannot be asked for less.
	tokenLife = 10 * time.Minute
	// tokenRenewal leaves most of a token's life for an outage of the API server.
	tokenRenewal = 2 * time.Minute

	operatedService = "prometheus-operated"
	operatedPort    = ":9090"
)

func querierRoute() types.NamespacedName {
	return types.NamespacedName{Namespace: platform.MonitoringNamespace, Name: platform.QuerierName}
}

// querier asks OpenShift's Thanos querier, or else the Service that the Prometheus operator makes.
type querier struct {
	config *rest.Config
	// backend has no URL until it has been found.
	backend Backend
	token   string
	issued  time.Time
}

func operatedPrometheus(cluster *snapshot.Snapshot) *corev1.Service {
	for _, service := range snapshot.All[*corev1.Service](cluster) {
		if service.Name == operatedService {
			return service
		}
	}
	return nil
}

func findPrometheus(ctx context.Context, config *rest.Config, cluster *snapshot.Snapshot) (Backend, error) {
	if cluster.Version() != nil {
		return routeBackend(ctx, config, querierRoute(), verified)
	}
	if service := operatedPrometheus(cluster); service != nil {
		return serviceBackend(config, service.Namespace, service.Name+operatedPort), nil
	}
	return Backend{}, absentf("the cluster has no Prometheus")
}

// connect goes on with what it has when the API server is out, since Prometheus may well answer then.
func (q *querier) connect(ctx context.Context, cluster *snapshot.Snapshot) error {
	if q.backend.URL != "" && time.Since(q.issued) < tokenRenewal {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, sampleLimit/2)
	defer cancel()
	err := q.renew(ctx, cluster)
	if q.backend.URL != "" && time.Since(q.issued) < tokenLife {
		return nil
	}
	return err
}

// renew finds the querier again too, since the ingress's certificate may have been replaced.
func (q *querier) renew(ctx context.Context, cluster *snapshot.Snapshot) error {
	backend, err := findPrometheus(ctx, q.config, cluster)
	if err != nil {
		return err
	}
	// OpenShift's takes no client certificate, which is all that an installer's kubeconfig has.
	if cluster.Version() != nil {
		token, err := newToken(ctx, q.config)
		if err != nil {
			return err
		}
		q.token = token
	}
	q.backend, q.issued = backend, time.Now()
	return nil
}

func newToken(ctx context.Context, config *rest.Config) (string, error) {
	core, err := kubernetes.NewForConfig(config)
	if err != nil {
		return "", err
	}
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(tokenLife.Seconds()))}}
	accounts := core.CoreV1().ServiceAccounts(platform.MonitoringNamespace)
	answer, err := accounts.CreateToken(ctx, platform.PrometheusAccount, request, metav1.CreateOptions{})
	if err != nil {
		return "", err
	}
	return answer.Status.Token, nil
}

func (q *querier) queryRange(ctx context.Context, query string, start, end time.Time, step time.Duration) (model.Matrix, error) {
	parameters := url.Values{
		"query": {query},
		"step":  {fmt.Sprint(step.Seconds())},
		"start": {strconv.FormatInt(start.Unix(), 10)},
		"end":   {strconv.FormatInt(end.Unix(), 10)},
	}
	client, clientErr := q.backend.Client(false)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, q.backend.URL+"api/v1/query_range?"+parameters.Encode(), nil)
	err = errors.Join(clientErr, err)
	if err != nil {
		return nil, err
	}
	if q.token != "" {
		request.Header.Set("Authorization", "Bearer "+q.token)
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
