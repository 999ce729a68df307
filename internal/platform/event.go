package platform

import (
	"time"

	corev1 "k8s.io/api/core/v1"
)

// LastSeen gives when an event last occurred, whichever events API wrote it.
func LastSeen(event *corev1.Event) time.Time {
	switch {
	case event.Series != nil:
		return event.Series.LastObservedTime.Time
	case !event.LastTimestamp.IsZero():
		return event.LastTimestamp.Time
	case !event.EventTime.IsZero():
		return event.EventTime.Time
	}
	return event.CreationTimestamp.Time
}

// The kubelet announces each boot but its first with a Warning of this reason, whose message ends in the boot's ID.
const (
	RebootedReason = "Rebooted"
	BootIDPrefix   = "boot id: "
)
