package diagnose

import (
	"time"

	"github.com/hopcheck/hopcheck/e2e/internal/logline"
	"github.com/hopcheck/hopcheck/internal/platform"
)

// Outlook says what the causes of one moment mean for the clocks of a wait.
type Outlook struct {
	// Allowed is true while some object is within its own deadline, such as that of a startup probe or a slow image pull.
	// That time does not count as a stall.
	Allowed bool
	// Repeating holds the causes that are one error again and again, each by a key that changes when the error does.
	// It is empty while a pod is still starting, since the others may only be waiting for it.
	Repeating map[string]Cause
}

// OutlookOf gives the Outlook for the result of Causes.
func OutlookOf(causes []Cause) Outlook {
	outlook := Outlook{Repeating: map[string]Cause{}}
	starting := false
	for _, cause := range causes {
		outlook.Allowed = outlook.Allowed || cause.allowed != ""
		starting = starting || (cause.Rule == rulePodUnfinished && cause.Certainty == Suspect && cause.sameError == "")
		if cause.sameError != "" {
			outlook.Repeating[cause.sameError] = cause
		}
	}
	if starting {
		clear(outlook.Repeating)
	}
	return outlook
}

// repeating marks a cause as an error that a controller or a kubelet meets on each of its retries.
func (c Cause) repeating(text string) Cause {
	if text != "" {
		c.sameError = c.Object.String() + ": " + logline.Shape(text)
	}
	return c
}

// adviseWaiting replaces the remedies of the suspects, any of which could harm what is only slow.
func (w *walk) adviseWaiting(causes []Cause) []Cause {
	for i := range causes {
		cause := &causes[i]
		switch {
		case cause.Certainty != Suspect || !cause.Blocking:
		case cause.Until.IsZero():
			next := w.cluster.Time().Add(w.grace(platform.ProgressDeadline))
			cause.Remedy = "wait until " + next.UTC().Format(time.RFC3339) + ", and diagnose again; nothing shows that it is stuck"
		default:
			cause.Remedy = "wait until " + cause.Until.Format(time.RFC3339) + ", and diagnose again; until then this delay is normal"
		}
	}
	return causes
}
