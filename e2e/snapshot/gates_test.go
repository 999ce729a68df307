package snapshot

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"github.com/hopcheck/hopcheck/internal/platform"
)

// gatedAPI serves a ClusterVersion that is not Upgradeable, and the two ConfigMaps of its admin gates.
type gatedAPI struct {
	version   string
	forbidden bool
	acked     atomic.Bool
}

func (a *gatedAPI) RoundTrip(request *http.Request) (*http.Response, error) {
	status, item := http.StatusOK, ""
	switch path := request.URL.Path; {
	case strings.HasSuffix(path, "/clusterversions"):
		item = fmt.Sprintf(`{"metadata":{"name":"version"},"status":{"desired":{"version":%q},
			"conditions":[{"type":"Upgradeable","status":"False"}]}}`, a.version)
	case !strings.HasSuffix(path, "/configmaps"):
	case a.forbidden:
		status = http.StatusForbidden
	case strings.Contains(path, platform.GatesNamespace):
		item = `{"metadata":{"namespace":"openshift-config-managed","name":"admin-gates","resourceVersion":"1"}}`
	default:
		item = fmt.Sprintf(`{"metadata":{"namespace":"openshift-config","name":"admin-acks","resourceVersion":"%t"},
			"data":{"ack":"%[1]t"}}`, a.acked.Load())
	}
	body := `{"metadata":{"resourceVersion":"1"},"items":[` + item + `]}`
	if request.URL.Query().Has("watch") {
		body = ""
	}
	return &http.Response{StatusCode: status, Body: io.NopCloser(strings.NewReader(body))}, nil
}

func TestGatesThatNoConditionNamesAreFollowed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, api := NewWithT(t), &gatedAPI{version: "5.0.1"}
		live, err := Watch(t.Context(), &rest.Config{Host: "http://localhost", Transport: api}, "ClusterVersion")
		g.Expect(err).NotTo(HaveOccurred())
		ack := func() string {
			time.Sleep(2 * gatesPeriod)
			return Get[*corev1.ConfigMap](live.Snapshot(), platform.AcksNamespace, platform.AcksName).Data["ack"]
		}
		g.Expect(ack()).To(Equal("false"))
		api.acked.Store(true)
		g.Expect(ack()).To(Equal("true"))
	})
}

func TestGatesAreReadOnlyWhereTheyMayBeHidden(t *testing.T) {
	for api, want := range map[*gatedAPI]Coverage{
		{version: "4.23.0"}: Partial, {version: "4.22.9"}: NotCaptured, {version: "5.0.1", forbidden: true}: NotCaptured,
	} {
		g := NewWithT(t)
		cluster, err := Read(t.Context(), &rest.Config{Host: "http://localhost", Transport: api})
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(cluster.Coverage("ConfigMap")).To(Equal(want), api.version)
	}
}
