package probe

import (
	"slices"
	"time"

	"github.com/hopcheck/hopcheck/e2e/scenario"
	"github.com/hopcheck/hopcheck/suites/internal/timeline"
)

// Subject is a backend as a scenario has it.
type Subject struct {
	Name  string
	Limit scenario.Limit[time.Duration]
	// InCluster is true if the agents sample it.
	InCluster bool
	// own is set for one of the user's URLs.
	own *scenario.URL
}

// Subjects lists the built-in backends, and then the user's. One of the user's replaces a built-in one of its name.
func Subjects(settings scenario.Disruption) []Subject {
	subjects := []Subject{
		{Name: timeline.API, Limit: settings.API},
		{Name: timeline.Workload, Limit: settings.Workload},
		{Name: timeline.OpenShiftAPI, Limit: settings.OpenShiftAPI},
		{Name: timeline.OAuthAPI, Limit: settings.OAuthAPI},
		{Name: timeline.Console, Limit: settings.Console},
		{Name: timeline.OAuthRoute, Limit: settings.OAuthRoute},
		{Name: timeline.ImageRegistry, Limit: settings.ImageRegistry},
		{Name: timeline.MetricsAPI, Limit: settings.MetricsAPI},
		{Name: timeline.LoadBalancer, Limit: settings.LoadBalancer},
		{Name: timeline.PodNetwork, Limit: settings.PodNetwork, InCluster: true},
		{Name: timeline.DNS, Limit: settings.DNS, InCluster: true},
	}
	for _, own := range settings.URLs {
		subjects = slices.DeleteFunc(subjects, func(builtIn Subject) bool { return builtIn.Name == own.Name })
		subjects = append(subjects, Subject{Name: own.Name, Limit: own.Budget, own: &own})
	}
	return subjects
}
