package cli

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	// Go's default would double a heap that is mostly one snapshot. The reading of a capture makes the largest.
	gcPercent        = 60
	readingGCPercent = 30
	// spareHeap counts as live memory, so that a small heap may grow by a share of it between collections.
	// It is never touched, so it takes no memory.
	spareHeap = 192 << 20
	spareLife = 1500 * time.Millisecond
	// hugeHeap is where the tighter setting would take nearly half of the processor's time.
	hugeHeap = 200 << 20
)

// limitGarbage leaves the collector alone if the user has set it.
func limitGarbage() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
}

// tuneForReading spares a small cluster the collections that would be a quarter of its time.
// It holds a large one tightly, until the reading is done or the heap is huge.
func tuneForReading() (done func()) {
	if os.Getenv("GOGC") != "" {
		return func() {}
	}
	debug.SetGCPercent(readingGCPercent)
	spare := make([]byte, spareHeap)
	reading, done := context.WithCancel(context.Background())
	time.AfterFunc(spareLife, func() {
		runtime.KeepAlive(spare)
		spare = nil
		debug.FreeOSMemory()
		_ = wait.PollUntilContextCancel(reading, time.Second, false, heapIsHuge) // either ending relaxes the collector
		debug.SetGCPercent(gcPercent)
	})
	return done
}

func heapIsHuge(context.Context) (bool, error) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	return live[0].Value.Uint64() > hugeHeap, nil
}
