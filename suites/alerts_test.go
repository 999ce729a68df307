package suites

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/prometheus/common/model"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/e2e/sample"
	"github.com/hopcheck/hopcheck/suites/internal/scripted"
)

const (
	alertsCheck = "No critical alert fires"
	// kubeadmHop takes seven minutes on the cluster of runKubernetes.
	kubeadmHop   = "path: [1.31.4]\n"
	strictAlerts = kubeadmHop + "invariants: {critical-alerts: {fail: 30s}}\n"
)

// prometheus has no volume. It evaluates its rules each second, and can be asked for what it has seen since it started.
type prometheus struct {
	mutex   sync.Mutex
	started time.Time
	down    bool
	fired   []*firing
}

type firing struct {
	labels   model.Metric
	from, to time.Time
}

// runPrometheus makes the cluster a plain one with a Prometheus.
func (f *fixture) runPrometheus() *prometheus {
	f.runKubernetes()
	f.cluster.Edit(func(state sample.Cluster) {
		state.Add(&corev1.Service{ObjectMeta: sample.Meta("monitoring", "prometheus-operated")})
	})
	p := &prometheus{started: time.Now().Add(-time.Hour)}
	f.cluster.Handlers.Handle("/api/v1/namespaces/monitoring/services/prometheus-operated:9090/proxy/api/v1/query_range", p)
	return p
}

// intoHop returns so long after the hop of runKubernetes has begun, which must be more than a minute.
func (f *fixture) intoHop(span time.Duration) {
	f.cluster.Await(func(state sample.Cluster) bool {
		return sample.Get[*corev1.Pod](state, "kube-apiserver-master-0").Spec.Containers[0].Image == "images.invalid/kube-apiserver:v1.31.4"
	})
	f.cluster.Sleep(span - time.Minute)
}

// fire makes an alert fire from now on, for a span.
func (p *prometheus) fire(labels model.Metric, span time.Duration) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.fired = append(p.fired, &firing{labels, time.Now(), time.Now().Add(span)})
}

func (p *prometheus) stop() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.down = true
}

func (p *prometheus) restart() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.started, p.down, p.fired = time.Now(), false, nil
}

func (p *prometheus) ServeHTTP(response http.ResponseWriter, request *http.Request) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.down {
		http.Error(response, "no endpoints available", http.StatusServiceUnavailable)
		return
	}
	number := func(name string) int64 {
		value, _ := strconv.ParseInt(request.FormValue(name), 10, 64)
		return value
	}
	var matrix model.Matrix
	for _, alert := range append(p.fired, &firing{model.Metric{"alertname": "Watchdog"}, p.started, time.Now()}) {
		series := &model.SampleStream{Metric: alert.labels}
		for at := number("start"); at <= number("end"); at += number("step") {
			if instant := time.Unix(at, 0); !instant.Before(alert.from) && !instant.After(alert.to) {
				series.Values = append(series.Values, model.SamplePair{Timestamp: model.TimeFromUnix(at), Value: 1})
			}
		}
		matrix = append(matrix, series)
	}
	result, _ := json.Marshal(matrix)
	fmt.Fprintf(response, `{"status":"success","data":{"result":%s}}`, result)
}

func TestAnAlertInMidHopOutlivesPrometheus(t *testing.T) {
	inMemory(t, func(f *fixture) {
		p := f.runPrometheus()
		go func() {
			f.intoHop(time.Minute)
			p.fire(model.Metric{"alertname": "KubeAPIDown"}, time.Minute)
			f.cluster.Sleep(2 * time.Minute)
			p.restart()
		}()

		result := f.run(report.Failed, strictAlerts)

		f.Expect(result).To(And(blame("Alert/KubeAPIDown"), haveCheck(alertsCheck, report.CheckFailed, "fired for 1m")))
	})
}

func TestAnAlertFromBeforeTheHopIsNotNew(t *testing.T) {
	before := model.Metric{"alertname": "Down", "name": "dns", "pod": "operator-5d8f7c9b6d-x2x4z", "instance": "10.0.0.1:9099"}
	for name, test := range map[string]struct {
		changed model.Metric
		verdict report.Verdict
		status  report.Status
		message string
	}{
		"it fires again": {nil, report.Passed, report.CheckPassed, "firing before it: Down"},
		"from a replaced pod": {
			model.Metric{"pod": "operator-7b4c4d9f8-qq2lm", "instance": "10.0.0.2:9099"}, report.Passed, report.CheckPassed, "Down",
		},
		"but for another object": {model.Metric{"name": "ingress"}, report.Failed, report.CheckFailed, "name=ingress"},
	} {
		t.Run(name, func(t *testing.T) {
			inMemory(t, func(f *fixture) {
				p := f.runPrometheus()
				p.fire(before, time.Hour)
				go func() {
					f.intoHop(2 * time.Minute)
					p.restart()
					f.cluster.Sleep(time.Minute) // the rule's "for"
					p.fire(model.Metric(model.LabelSet(before).Merge(model.LabelSet(test.changed))), time.Hour)
				}()

				f.Expect(f.run(test.verdict, strictAlerts)).To(haveCheck(alertsCheck, test.status, test.message))
			})
		})
	}
}

func TestAGapInWatchdogIsNoPass(t *testing.T) {
	inMemory(t, func(f *fixture) {
		p := f.runPrometheus()
		go func() {
			f.intoHop(2 * time.Minute)
			p.stop()
			f.cluster.Sleep(2 * time.Minute)
			p.restart()
		}()

		f.Expect(f.run(report.Passed, kubeadmHop)).To(haveCheck(alertsCheck, report.CheckSkipped, "incomplete: 2m"))
	})
}

func TestAlertsAreCaughtUpWithAfterAnOutageOfTheAPI(t *testing.T) {
	slow(t)
	inMemory(t, func(f *fixture) {
		p := f.runPrometheus()
		go func() {
			f.intoHop(2*time.Minute + 10*time.Second)
			f.cluster.Break(scripted.Faults{Unreachable: true})
			p.fire(model.Metric{"alertname": "Brief"}, 14*time.Second)
			f.cluster.Sleep(45 * time.Second)
			f.cluster.Break(scripted.Faults{})
		}()

		result := f.run(report.Passed, kubeadmHop)

		f.Expect(result).To(And(haveCheck(alertsCheck, report.CheckFlaked, "fired for 15s"),
			Not(haveCheck(alertsCheck, report.CheckFlaked, "incomplete"))))
	})
}

func TestAlertsSurviveAResume(t *testing.T) {
	slow(t)
	for name, test := range map[string]struct {
		beforeKill, whileStopped func(*prometheus)
		verdict                  report.Verdict
		status                   report.Status
		message                  string
	}{
		"one from before the kill, which Prometheus forgets": {
			func(p *prometheus) { p.fire(model.Metric{"alertname": "Early"}, time.Minute) }, (*prometheus).restart,
			report.Failed, report.CheckFailed, "Alert/Early: fired for 1m",
		},
		"one while hopcheck is stopped": {
			func(*prometheus) {}, func(p *prometheus) { p.fire(model.Metric{"alertname": "Unseen"}, time.Minute) },
			report.Failed, report.CheckFailed, "Alert/Unseen: fired for 1m",
		},
		"none, and Prometheus remembers": {func(*prometheus) {}, func(*prometheus) {}, report.Passed, report.CheckPassed, "Watchdog fired"},
		"none, and Prometheus forgets": {
			func(*prometheus) {}, (*prometheus).restart, report.Passed, report.CheckSkipped, "incomplete: 2m",
		},
	} {
		t.Run(name, func(t *testing.T) {
			inMemory(t, func(f *fixture) {
				p := f.runPrometheus()
				go func() {
					f.intoHop(time.Minute)
					test.beforeKill(p)
					f.cluster.Sleep(2*time.Minute - time.Second)
					f.kill()
				}()
				f.runOnly(strictAlerts)
				f.revive()
				time.Sleep(2 * time.Minute)
				test.whileStopped(p)
				time.Sleep(2 * time.Minute)

				f.Expect(f.run(test.verdict, strictAlerts)).To(haveCheck(alertsCheck, test.status, test.message))
			})
		})
	}
}
