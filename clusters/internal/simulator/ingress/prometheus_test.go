package ingress

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/prometheus/common/model"
	"k8s.io/apimachinery/pkg/types"

	"github.com/hopcheck/hopcheck/clusters/internal/simulator/manager"
	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// monitored is a cluster and its Prometheus, on a clock of whole seconds.
type monitored struct {
	sample.Cluster
	prometheus *prometheus
	second     int64
}

func newMonitored() *monitored {
	return &monitored{Cluster: sample.Healthy(), prometheus: newPrometheus(nil)}
}

func (m *monitored) startReplica(name, uid string) {
	pod := m.AddPod(platform.MonitoringNamespace, name, "worker-0")
	pod.UID = types.UID(uid)
	pod.Labels = map[string]string{manager.AppLabel: prometheusApp}
}

func (m *monitored) evaluateUntil(second int64) {
	for ; m.second < second; m.second++ {
		m.prometheus.evaluate(m.Snapshot(), time.Unix(m.second, 0))
	}
}

// firstFired gives the second at which each alert first fired.
func (m *monitored) firstFired() map[model.LabelValue]int64 {
	first := map[model.LabelValue]int64{}
	for _, series := range m.prometheus.alerts(0, m.second, 1) {
		first[series.Metric[model.AlertNameLabel]] = series.Values[0].Timestamp.Unix()
	}
	return first
}

func TestPrometheusKnowsOnlyWhatARunningReplicaHasSeen(t *testing.T) {
	g, cluster := NewWithT(t), newMonitored()
	cluster.SetOperatorCondition("dns", "Available=False", "NoPods", "", 0)
	cluster.evaluateUntil(1)
	g.Expect(cluster.firstFired()).To(BeEmpty())

	cluster.startReplica("prometheus-k8s-0", "a")
	cluster.startReplica("prometheus-k8s-1", "b")
	cluster.evaluateUntil(40)
	cluster.startReplica("prometheus-k8s-1", "c")
	cluster.evaluateUntil(50)
	g.Expect(cluster.firstFired()).To(Equal(map[model.LabelValue]int64{"Watchdog": 2, "ClusterOperatorDown": 12}))

	cluster.startReplica("prometheus-k8s-0", "d")
	cluster.evaluateUntil(100)
	g.Expect(cluster.firstFired()).To(Equal(map[model.LabelValue]int64{"Watchdog": 41, "ClusterOperatorDown": 51}))
}

func TestAnOperatorIsNotReportedDownWhileTheAPIServerIsAway(t *testing.T) {
	for name, test := range map[string]struct {
		recoversAt int64
		want       map[model.LabelValue]int64
	}{
		"it is available when the API server returns": {50, map[model.LabelValue]int64{"Watchdog": 1}},
		"it is available a moment later":              {51, map[model.LabelValue]int64{"Watchdog": 1}},
		"it stays unavailable":                        {100, map[model.LabelValue]int64{"Watchdog": 1, "ClusterOperatorDown": 61}},
	} {
		t.Run(name, func(t *testing.T) {
			g, cluster := NewWithT(t), newMonitored()
			cluster.startReplica("prometheus-k8s-0", "a")
			cluster.evaluateUntil(20)
			cluster.SetOperatorCondition("dns", "Available=False", "SyncError", "", 0)
			cluster.evaluateUntil(21)

			// The API server restarts, and nothing is evaluated until it is back.
			cluster.second = 50
			g.Expect(cluster.firstFired()).NotTo(HaveKey(model.LabelValue("ClusterOperatorDown")))

			cluster.evaluateUntil(test.recoversAt)
			cluster.SetOperatorCondition("dns", "Available=True", "AsExpected", "", 0)
			cluster.evaluateUntil(100)
			g.Expect(cluster.firstFired()).To(Equal(test.want))
		})
	}
}
