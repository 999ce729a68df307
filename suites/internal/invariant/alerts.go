package invariant

import (
	"time"

	"github.com/hopcheck/hopcheck/suites/internal/timeline"
)

func (h Hop) alerts() Verdict {
	if h.NoAlerts != "" {
		return Skip("%s", h.NoAlerts)
	}
	// Prometheus saw the gaps too. An alert that was firing before is not the hop's doing.
	firing := sum(h.Begun(timeline.Alert), func(alert timeline.Interval) time.Duration { return h.Clip(alert).Length() })
	return judge(h.Limits.CriticalAlerts, h.byEvidence(0, 5), h.byEvidence(10*time.Minute, 10), "fired for %v", firing)
}
