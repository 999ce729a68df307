package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"time"
)

const (
	gcPercent = 60
	// spareHeap counts as live memory, so that a small heap may grow by gcPercent of it between collections.
	spareHeap = 64 << 20
	spareLife = 1500 * time.Millisecond
)

// limitGarbage collects earlier than Go's default, which would double a heap that is mostly one snapshot.
func limitGarbage() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
}

// collectLessAtFirst spares the reading of a small cluster the collections that would be a quarter of its time.
// The spare heap is never touched, so it takes no memory, and it is gone before a large cluster fills the rest.
func collectLessAtFirst() {
	spare := make([]byte, spareHeap)
	time.AfterFunc(spareLife, func() { runtime.KeepAlive(spare) })
}
