package timeline

import (
	"strings"

	"github.com/hopcheck/hopcheck/e2e/snapshot"
)

// The backends that are sampled where a cluster has them.
const (
	OpenShiftAPI  = "openshift-api"
	OAuthAPI      = "oauth-api"
	Console       = "console"
	OAuthRoute    = "oauth-route"
	ImageRegistry = "image-registry"
	MetricsAPI    = "metrics-api"
	LoadBalancer  = "load-balancer"
	// PodNetwork and DNS are sampled from inside the cluster, on new connections only.
	PodNetwork = "pod-network"
	DNS        = "dns"
)

// Unanswered is a time in which an agent's requests on a Link failed. It is an outage only if both ends were meant to be up.
const Unanswered Kind = "unanswered"

// Watchdog gives the alert that always fires. Its Sampled intervals are the times for which Prometheus knew its alerts.
func Watchdog() snapshot.Ref { return snapshot.Ref{Kind: "Alert", Name: "Watchdog"} }

// Link is what the agent on a node sampled: the agent with another address or, without one, DNS.
type Link struct {
	Node     string
	From, To string
}

// Detail gives the Detail of the link's intervals.
func (l Link) Detail() string { return strings.TrimSpace(l.Node + " " + l.From + " " + l.To) }

// LinkOf reads the Detail of an interval. It reports false for one that is not about a link.
func LinkOf(interval Interval) (Link, bool) {
	fields := strings.Fields(interval.Detail)
	if len(fields) < 2 || interval.Object != Backend(interval.Object.Name) {
		return Link{}, false
	}
	return Link{Node: fields[0], From: fields[1], To: strings.Join(fields[2:], "")}, true
}
