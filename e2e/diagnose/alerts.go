package diagnose

import (
	"cmp"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
	"github.com/hopcheck/hopcheck/internal/order"
	"github.com/hopcheck/hopcheck/internal/platform"
	"github.com/hopcheck/hopcheck/internal/redact"
)

// alertLabels gives the labels by which alerts name an object of a kind. The first that an alert has counts.
func alertLabels(kind string) []string {
	switch kind {
	case "Node":
		return []string{"exported_node", "node", "instance"}
	case "ClusterOperator":
		return []string{"name"}
	case "Job":
		return []string{"job_name"}
	case "MachineConfigPool":
		return []string{"pool"}
	}
	return []string{"exported_" + strings.ToLower(kind), strings.ToLower(kind)}
}

func isAbout(alert snapshot.Alert, ref snapshot.Ref) bool {
	if ref.Namespace != "" && cmp.Or(alert.Labels["exported_namespace"], alert.Labels["namespace"]) != ref.Namespace {
		return false
	}
	for _, label := range alertLabels(ref.Kind) {
		if name := alert.Labels[label]; name != "" {
			return name == ref.Name
		}
	}
	return false
}

// alertsWhere gives the alerts that matter and that a test chooses, the critical ones first.
func (w *walk) alertsWhere(chosen func(snapshot.Alert) bool) []snapshot.Alert {
	alerts := slices.DeleteFunc(slices.Clone(w.cluster.Alerts()), func(alert snapshot.Alert) bool {
		return (alert.Severity != "warning" && alert.Severity != "critical") || !chosen(alert)
	})
	slices.SortStableFunc(alerts, func(a, b snapshot.Alert) int {
		return order.TrueFirst(a.Severity == "critical", b.Severity == "critical")
	})
	return alerts
}

// alertOn names an alert about a node itself. Those of Kubernetes about its pods carry its name too.
func (w *walk) alertOn(node *corev1.Node) string {
	alerts := w.alertsWhere(func(alert snapshot.Alert) bool {
		aboutPod := strings.HasPrefix(alert.Name, "KubePod") || strings.HasPrefix(alert.Name, "KubeContainer") || alert.Name == "TargetDown"
		return isAbout(alert, snapshot.RefTo(node)) && !aboutPod
	})
	if len(alerts) == 0 {
		return ""
	}
	return "alert " + alerts[0].Name + " is firing for it"
}

// drainAlerted reports that the machine-config controller has given a node's drain up as failed.
func (w *walk) drainAlerted(node snapshot.Ref) bool {
	return len(w.alertsWhere(func(alert snapshot.Alert) bool {
		return (alert.Name == "MCCDrainError" || alert.Name == "MCDDrainError") && isAbout(alert, node)
	})) > 0
}

// quoteAlerts adds the alerts about each root. An operator that gives no reason also gets those from its namespaces.
func (w *walk) quoteAlerts(causes []Cause) []Cause {
	const quoted = 2
	for i, cause := range causes {
		var namespaces []string
		if operator, ok := w.cluster.Find(cause.Object).(*configv1.ClusterOperator); ok {
			namespaces = namespacesOf(operator)
		} else if cause.Rule == ruleOperandUnfinished {
			namespaces = []string{cause.Object.Namespace}
		}
		alerts := w.alertsWhere(func(alert snapshot.Alert) bool {
			return isAbout(alert, cause.Object) ||
				(alert.Labels["namespace"] != "" && slices.Contains(namespaces, alert.Labels["namespace"]))
		})
		for _, alert := range alerts[:min(len(alerts), quoted)] {
			causes[i].Summary += redact.Line(strings.TrimSuffix("; alert "+alert.Name+" is firing: "+alert.Description, ": "),
				platform.MessageLimit)
		}
	}
	return causes
}

func (w *walk) alertNotes() []string {
	var names []string
	for _, alert := range w.alertsWhere(func(alert snapshot.Alert) bool { return alert.Severity == "critical" }) {
		names = append(names, alert.Name)
	}
	if len(names) == 0 {
		return nil
	}
	slices.Sort(names)
	return []string{redact.Line("critical alerts are firing: "+listFirst(slices.Compact(names), suspectsShown), platform.MessageLimit)}
}
