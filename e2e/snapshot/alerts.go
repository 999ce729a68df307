package snapshot

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/hopcheck/hopcheck/e2e/internal/layout"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/redact"
)

var alertsFile = layout.NewPattern(`(?:monitoring/(?:[^/]+/)*rules|[^/]*alerts)\.json$`)

// Alert is one that was firing when a capture was made.
type Alert struct {
	Name     string
	Severity string
	// Labels name what it is about, as "namespace", "pod" and "node" do.
	Labels      map[string]string
	Description string
	Since       time.Time
}

// Alerts gives those that a capture holds.
func (s *Snapshot) Alerts() []Alert { return s.alerts }

// listedAlert is an alert as Prometheus or Alertmanager lists it.
type listedAlert struct {
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
	State       string            `json:"state"`
	ActiveAt    time.Time         `json:"activeAt"`
	StartsAt    time.Time         `json:"startsAt"`
}

// readAlerts gives none for a file of another shape: a gather that cannot reach Prometheus saves the error in its place.
func readAlerts(data []byte) (alerts []Alert) {
	var listed []listedAlert
	var answer struct {
		Data struct {
			Alerts []listedAlert `json:"alerts"`
			Groups []struct {
				Rules []struct {
					Alerts []listedAlert `json:"alerts"`
				} `json:"rules"`
			} `json:"groups"`
		} `json:"data"`
	}
	if json.Unmarshal(data, &listed) != nil && json.Unmarshal(data, &answer) != nil {
		return nil
	}
	listed = append(listed, answer.Data.Alerts...)
	for _, group := range answer.Data.Groups {
		for _, rule := range group.Rules {
			listed = append(listed, rule.Alerts...)
		}
	}
	for _, alert := range slices.DeleteFunc(listed, func(alert listedAlert) bool { return alert.State == "pending" }) {
		description := cmp.Or(alert.Annotations["description"], alert.Annotations["message"], alert.Annotations["summary"])
		alerts = append(alerts, Alert{
			Name:        alert.Labels["alertname"],
			Severity:    alert.Labels["severity"],
			Labels:      alert.Labels,
			Description: redact.Line(description, platform.MessageLimit),
			Since:       cmp.Or(alert.ActiveAt, alert.StartsAt),
		})
	}
	return alerts
}
