package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"time"
)

const (
	// Go's default would double a heap that is mostly one snapshot. The reading of a capture makes the largest.
	gcPercent        = 60
	readingGCPercent = 30
	// spareHeap counts as live memory, so that a small heap may grow by a share of it between collections.
	// It is never touched, so it takes no memory.
	spareHeap = 192 << 20
	spareLife = 1500 * time.Millisecond
)

// limitGarbage leaves the collector alone if the user has set it.
func limitGarbage() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
}

// tuneForReading spares a small cluster the collections that would be a quarter of its time, and holds a large one tightly.
// The spare heap is gone long before a large cluster has been read.
func tuneForReading() (done func()) {
	if os.Getenv("GOGC") != "" {
		return func() {}
	}
	debug.SetGCPercent(readingGCPercent)
	spare := make([]byte, spareHeap)
	time.AfterFunc(spareLife, func() {
		runtime.KeepAlive(spare)
		spare = nil
		debug.FreeOSMemory()
	})
	return func() { debug.SetGCPercent(gcPercent) }
}
