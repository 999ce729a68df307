package wait

import (
	"fmt"
	"slices"
	"sync"
	"time"
)

// unannounced is how long a wait may take before it is announced.
const unannounced = time.Second

// Announce tells progress of a wait that is still going on after a moment. Call the result when the wait ends.
func Announce(progress func(step string), limit time.Duration, what string) (ended func()) {
	return (&Announcer{Progress: progress}).Announce(limit, what)
}

// Announcer announces waits that run side by side, so that its last line is always about one that is still going on.
type Announcer struct {
	Progress func(step string)

	mutex sync.Mutex
	// going holds the lines of the waits that have been announced and have not ended, oldest first.
	going []string
}

// Announce tells Progress of a wait that is still going on after a moment. Call the result when the wait ends.
func (a *Announcer) Announce(limit time.Duration, what string) (ended func()) {
	line, over := fmt.Sprintf("waiting up to %v for %s", limit, what), false
	timer := time.AfterFunc(unannounced, func() {
		a.mutex.Lock()
		defer a.mutex.Unlock()
		if !over {
			a.going = append(a.going, line)
			a.Progress(line)
		}
	})
	return func() {
		timer.Stop()
		a.mutex.Lock()
		defer a.mutex.Unlock()
		over = true
		i := slices.Index(a.going, line)
		if i < 0 {
			return
		}
		a.going = slices.Delete(a.going, i, i+1)
		if i > 0 && i == len(a.going) {
			a.Progress("still " + a.going[i-1])
		}
	}
}
