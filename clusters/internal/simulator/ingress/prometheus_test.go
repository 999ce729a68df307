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

func TestPrometheusKnowsOnlyWhatARunningReplicaHasSeen(t *testing.T) {
	g, state, p := NewWithT(t), sample.Healthy(), newPrometheus(nil)
	start := func(name, uid string, second int64) {
		pod := state.AddPod(platform.MonitoringNamespace, name, "worker-0")
		pod.UID, pod.Labels = types.UID(uid), map[string]string{manager.AppLabel: prometheusApp}
		p.evaluate(state.Snapshot(), time.Unix(second, 0))
	}
	firstSeconds := func() map[model.LabelValue]int64 {
		first := map[model.LabelValue]int64{}
		for _, series := range p.alerts(0, 100, 1) {
			first[series.Metric[model.AlertNameLabel]] = series.Values[0].Timestamp.Unix()
		}
		return first
	}
	state.SetOperatorCondition("dns", "Available=False", "NoPods", "", 0)
	g.Expect(firstSeconds()).To(BeEmpty())

	start("prometheus-k8s-0", "a", 1)
	start("prometheus-k8s-1", "b", 1)
	start("prometheus-k8s-1", "c", 40)
	g.Expect(firstSeconds()).To(Equal(map[model.LabelValue]int64{"Watchdog": 2, "ClusterOperatorDown": 12}))

	start("prometheus-k8s-0", "d", 50)
	g.Expect(firstSeconds()).To(Equal(map[model.LabelValue]int64{"Watchdog": 41, "ClusterOperatorDown": 51}))
}
