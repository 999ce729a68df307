package health

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/hopcheck/hopcheck/internal/platform"
)

var (
	// An object that someone has turned off, or that has run to its end, is not ready and is not at fault.
	meantToRest = regexp.MustCompile(`(?i)paused|suspend|stopped|halted|hibernat|disabled|unmanaged|removed|completed|succeeded|notexists`)
	soundsWrong = regexp.MustCompile(`(?i)error|fail|degraded|unhealthy|invalid`)
	negation    = regexp.MustCompile(`^(No|Not)[A-Z]`)
)

func conditionsOf(object *unstructured.Unstructured) (conditions []platform.Condition) {
	field, _, _ := unstructured.NestedFieldNoCopy(object.Object, "status", "conditions")
	listed, _ := field.([]any)
	for _, item := range listed {
		// Operators' types differ in all but these names, so no one Go type decodes them.
		fields, _ := item.(map[string]any)
		text := func(name string) string {
			value, _ := fields[name].(string)
			return value
		}
		since, _ := time.Parse(time.RFC3339, text("lastTransitionTime")) // many leave it out
		conditions = append(conditions, platform.Condition{
			Type: text("type"), Status: text("status"), Reason: text("reason"), Message: text("message"), Since: since,
		})
	}
	return conditions
}

// Condition finds one of an object's conditions.
func Condition(object *unstructured.Unstructured, name string) platform.Condition {
	return named(conditionsOf(object), name)
}

func named(conditions []platform.Condition, name string) platform.Condition {
	if i := slices.IndexFunc(conditions, func(c platform.Condition) bool { return c.Type == name }); i >= 0 {
		return conditions[i]
	}
	return platform.Condition{Type: name}
}

func lastChange(object *unstructured.Unstructured) (last time.Time) {
	for _, condition := range conditionsOf(object) {
		if condition.Since.After(last) {
			last = condition.Since
		}
	}
	return last
}

// gravest gives the worst of the conditions whose meaning kstatus and OpenShift's operators agree on.
func gravest(conditions []platform.Condition) (platform.Condition, bool) {
	for _, state := range []string{
		"Stalled=True", "Synchronized=False", "Degraded=True", "Available=False", "Ready=False", "Reconciling=True", "Progressing=True",
	} {
		name, status, _ := strings.Cut(state, "=")
		if condition := named(conditions, name); condition.Status == status && !meantToRest.MatchString(condition.Reason) {
			return condition, true
		}
	}
	return platform.Condition{}, false
}

func byConvention(object *unstructured.Unstructured) Health {
	conditions := conditionsOf(object)
	serving := named(conditions, "Available").True() || named(conditions, "Ready").True()
	complaint, complains := gravest(conditions)
	health := Health{State: Working, Message: complaint.String(), Since: complaint.Since, Grace: platform.SlowOperator}
	observed, tracked, _ := unstructured.NestedInt64(object.Object, "status", "observedGeneration")
	switch {
	case complaint.Type == "Stalled":
		health.State = Failed
		health.Grace = platform.ProgressDeadline
		return health
	case complaint.Type == "Synchronized":
		health.State = Doubtful
		return health
	// Deployments taught many operators to leave Progressing true when they are done.
	case complains && (complaint.Type != "Progressing" || !serving):
		return health
	case tracked && observed > 0 && observed < object.GetGeneration():
		// Nothing records when the spec changed.
		message := fmt.Sprintf("its operator has seen generation %d of its spec, not %d", observed, object.GetGeneration())
		return Health{State: Working, Message: message, Grace: platform.SlowOperator}
	}
	if doubt := doubtAbout(object, conditions); doubt != "" {
		return Health{State: Doubtful, Message: doubt}
	}
	if serving {
		return Health{State: Healthy}
	}
	return Health{}
}

func doubtAbout(object *unstructured.Unstructured, conditions []platform.Condition) string {
	for _, condition := range conditions {
		if condition.True() && soundsWrong.MatchString(condition.Type) && !negation.MatchString(condition.Type) {
			return condition.String()
		}
	}
	for _, field := range []string{"phase", "state", "health"} {
		if value, _, _ := unstructured.NestedString(object.Object, "status", field); soundsWrong.MatchString(value) {
			return field + " " + value
		}
	}
	return ""
}
