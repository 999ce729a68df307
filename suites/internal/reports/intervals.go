package reports

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hopcheck/hopcheck/e2e/report"
	"github.com/hopcheck/hopcheck/suites/internal/timeline"
)

var intervalsFile = regexp.MustCompile(`^e2e-(events|timelines_spyglass)_\d{8}-\d{6}\.json$`)

// sippyInterval is an interval as openshift/origin writes it, and Sippy reads it.
type sippyInterval struct {
	Level   string `json:"level"`
	Source  string `json:"source"`
	Display bool   `json:"display"`
	Locator struct {
		Type string            `json:"type"`
		Keys map[string]string `json:"keys"`
	} `json:"locator"`
	Message struct {
		Reason      string            `json:"reason"`
		Cause       string            `json:"cause"`
		Human       string            `json:"humanMessage"`
		Annotations map[string]string `json:"annotations"`
	} `json:"message"`
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
}

type sippyFile struct {
	Items []sippyInterval `json:"items"`
}

// level gives "Error" for what is bad even for a moment.
func level(kind timeline.Kind) string {
	switch kind {
	case timeline.Unavailable, timeline.Degraded, timeline.TooManyDown, timeline.Outage, timeline.Alert,
		timeline.Crashes, timeline.InstallerFailed, timeline.TargetChanged:
		return "Error"
	case timeline.Unready, timeline.Troubled, timeline.Warnings, timeline.Gap, timeline.Blind, timeline.Missed, timeline.Unsampled:
		return "Warning"
	}
	return "Info"
}

func toSippy(interval timeline.Interval) sippyInterval {
	item := sippyInterval{Level: level(interval.Kind), Display: true, From: interval.From, To: interval.To}
	item.Message.Reason, item.Message.Human = string(interval.Kind), interval.Message
	item.Message.Annotations = map[string]string{}
	locate := func(source, kind string, keys map[string]string) {
		item.Source, item.Locator.Type, item.Locator.Keys = source, kind, keys
	}
	switch object := interval.Object; {
	case interval.Kind == timeline.Warnings || object.Kind == "Run":
		locate("KubeEvent", "Kind", map[string]string{"namespace": object.Namespace, strings.ToLower(object.Kind): object.Name})
		item.Display = interval.Kind != timeline.Warnings
		item.Message.Annotations["count"] = strconv.Itoa(interval.Count)
	case object.Kind == "ClusterOperator":
		locate("OperatorState", object.Kind, map[string]string{"clusteroperator": object.Name})
		condition := map[timeline.Kind][2]string{
			timeline.Unavailable: {"Available", "False"},
			timeline.Degraded:    {"Degraded", "True"},
			timeline.Updating:    {"Progressing", "True"},
			timeline.Progressing: {"Progressing", "True"},
		}[interval.Kind]
		item.Message.Annotations["condition"] = condition[0]
		item.Message.Annotations["status"] = condition[1]
	case object.Kind == "Node":
		locate("NodeState", object.Kind, map[string]string{"node": object.Name})
		item.Message.Reason = cmp.Or(map[timeline.Kind]string{timeline.Unready: "NotReady", timeline.Updating: "NodeUpdate"}[interval.Kind],
			item.Message.Reason)
	case object.Kind == "Pod":
		locate("PodState", object.Kind, map[string]string{"namespace": object.Namespace, "pod": object.Name})
		item.Display = interval.Kind != timeline.Unready
	case object.Kind == "Alert":
		locate("Alert", object.Kind, map[string]string{"alert": object.Name})
		item.Message.Annotations["severity"] = "critical"
		item.Message.Annotations["alertstate"] = "firing"
	case object.Kind == "Backend":
		locate("Disruption", "Disruption", map[string]string{
			"backend-disruption-name": object.Name + "-" + interval.Detail + "-connections",
			"connection":              interval.Detail,
		})
		item.Message.Reason = map[timeline.Kind]string{
			timeline.Outage: "DisruptionBegan", timeline.Unsampled: "DisruptionSamplerOutageBegan",
		}[interval.Kind]
	case object.Kind == "MachineConfigPool":
		locate("NodeState", "Kind", map[string]string{"machineconfigpool": object.Name})
	default:
		locate("KubeEvent", "Kind", map[string]string{"clusterversion": "cluster"})
		if interval.Detail == timeline.Rollback {
			item.Message.Reason = "UpgradeRollback"
		}
	}
	return item
}

// markers gives the instants by which Sippy finds the upgrade.
func markers(r *report.Result, hop timeline.Interval) []sippyInterval {
	mark := func(reason string, at time.Time) sippyInterval {
		item := toSippy(hop)
		item.Message.Reason, item.From, item.To = reason, at, at
		return item
	}
	last := "UpgradeFailed"
	if number, _ := strconv.Atoi(hop.Object.Name); number > 0 && number <= len(r.Hops) && r.Hops[number-1].Ending == report.Reached {
		last = "UpgradeComplete"
	}
	return []sippyInterval{mark("UpgradeStarted", hop.From), mark(last, hop.To)}
}

// sippy gives all intervals, and those that Sippy shows first.
func sippy(r *report.Result, intervals []timeline.Interval) (all, shown sippyFile) {
	all.Items = []sippyInterval{}
	for _, interval := range intervals {
		switch interval.Kind {
		case timeline.Boot, timeline.Sampled:
		case timeline.Hop:
			all.Items = append(all.Items, markers(r, interval)...)
		default:
			all.Items = append(all.Items, toSippy(interval))
		}
	}
	slices.SortStableFunc(all.Items, func(a, b sippyInterval) int { return a.From.Compare(b.From) })
	return all, sippyFile{slices.DeleteFunc(slices.Clone(all.Items), func(item sippyInterval) bool { return !item.Display })}
}
