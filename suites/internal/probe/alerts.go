package probe

import (
	"context"
	"fmt"
	"maps"
	"net"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/common/model"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/suites/internal/timeline"
	"github.com/hopcheck/hopcheck/suites/internal/wait"
)

const (
	// One query gets both, so that Watchdog in an answer shows that the lack of other alerts in it is real.
	alertsQuery = `ALERTS{alertstate="firing",severity="critical"} or ALERTS{alertstate="firing",alertname="Watchdog"}`
	// Prometheus refuses a range of more than 11,000 points.
	maxPoints = 10_000

	alertStep          = 15 * time.Second
	simulatedAlertStep = time.Second
)

// generatedSuffix matches what a Deployment or a DaemonSet adds to its pods' names. Those letters spell no word.
var generatedSuffix = regexp.MustCompile(`(-[bcdfghjklmnpqrstvwxz2456789]{6,10})?-[bcdfghjklmnpqrstvwxz2456789]{5}$`)

// alertReader reads the alerts all through a run, because a Prometheus without a volume forgets them when its pod is replaced.
type alertReader struct {
	snapshot func() *snapshot.Snapshot
	step     time.Duration
	// skew is how far the cluster's clock is ahead of ours.
	skew time.Duration

	mutex   sync.Mutex
	querier querier
	tracks  *tracks
	// next is the first instant, by the cluster's clock, that comes after all those at which Watchdog was seen.
	next time.Time
}

func newAlertReader(cluster Cluster, soFar timeline.Window) *alertReader {
	now := cluster.Snapshot()
	r := &alertReader{
		snapshot: cluster.Snapshot,
		step:     alertStep,
		skew:     time.Until(now.Time()).Round(time.Second),
		querier:  querier{config: cluster.Config},
		tracks:   newTracks(cluster.Timeline, soFar.Intervals),
	}
	if now.Simulated() {
		r.step = simulatedAlertStep
	}
	// The range begins early, so that an alert which was firing already is seen to have been.
	r.next = soFar.From.Add(r.skew - r.step).Truncate(r.step)
	return r
}

// follow reads until ctx ends. A read that fails leaves its time to the next.
func (r *alertReader) follow(ctx context.Context) {
	for wait.Sleep(ctx, r.step) == nil {
		_ = r.read(ctx)
	}
	r.flush()
}

func (r *alertReader) flush() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.tracks.endAll()
}

func (r *alertReader) read(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, sampleLimit)
	defer cancel()
	r.mutex.Lock()
	defer r.mutex.Unlock()
	cluster := r.snapshot()
	end := cluster.Time().Truncate(r.step)
	start := slices.MaxFunc([]time.Time{r.next, end.Add(-maxPoints * r.step)}, time.Time.Compare)
	if start.After(end) {
		return nil
	}
	var matrix model.Matrix
	err := r.querier.connect(ctx, cluster)
	if err == nil {
		matrix, err = r.querier.queryRange(ctx, alertsQuery, start, end, r.step)
	}
	if err != nil {
		r.tracks.endAll()
		return err
	}
	r.write(matrix)
	r.tracks.endBefore(end.Add(r.step - r.skew))
	return nil
}

func (r *alertReader) write(matrix model.Matrix) {
	var parts []timeline.Interval
	for _, series := range matrix {
		part := intervalOf(series.Metric)
		for _, point := range series.Values {
			until := point.Timestamp.Time().Add(r.step)
			part.From, part.To = until.Add(-r.step-r.skew), until.Add(-r.skew)
			parts = append(parts, part)
			if part.Object == timeline.Watchdog() && until.After(r.next) {
				r.next = until
			}
		}
	}
	// Several series may be one alert.
	slices.SortStableFunc(parts, func(a, b timeline.Interval) int { return a.From.Compare(b.From) })
	for _, part := range parts {
		r.tracks.extend(part)
	}
}

func intervalOf(metric model.Metric) timeline.Interval {
	alert := snapshot.Ref{Kind: "Alert", Name: string(metric[model.AlertNameLabel])}
	if alert == timeline.Watchdog() {
		return timeline.Interval{Kind: timeline.Sampled, Object: alert}
	}
	labels := model.LabelSet(metric.Clone())
	for _, name := range []model.LabelName{model.MetricNameLabel, model.AlertNameLabel, "alertstate", "severity", "prometheus"} {
		delete(labels, name)
	}
	var described []string
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		described = append(described, fmt.Sprintf("%s=%s", name, labels[name]))
	}
	return timeline.Interval{Kind: timeline.Alert, Object: alert, Detail: identity(labels), Message: strings.Join(described, " ")}
}

// identity tells one alert from others of its name. It leaves out what any hop changes: the version, and
// the generated name and the address of the pod that the metric came from.
func identity(labels model.LabelSet) string {
	lasting := labels.Clone()
	delete(lasting, "version")
	delete(lasting, "prometheus_replica")
	if pod, fromPod := labels["pod"]; fromPod {
		lasting["pod"] = model.LabelValue(generatedSuffix.ReplaceAllString(string(pod), ""))
		if _, _, err := net.SplitHostPort(string(labels[model.InstanceLabel])); err == nil {
			delete(lasting, model.InstanceLabel)
		}
	}
	return lasting.Fingerprint().String()
}
