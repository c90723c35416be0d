package dev

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"go.temporal.io/sdk/worker"
)

const (
	// A workflow that does not fit in the cache replays its short history at each step.
	cachedWorkflows = 2048
	// With the caches full, about half of this is in use. It is a soft limit: nothing fails beyond it.
	memoryLimit = 384 << 20
	// minHeap is how far the heap may grow before it is collected, however little of it is live.
	minHeap = memoryLimit / 2
)

// limitMemory saves memory, at some cost in CPU, when thousands of nodes are inspected at once.
// It must come before Temporal starts, whose own workers share the cache.
func limitMemory() {
	worker.SetStickyWorkflowCacheSize(cachedWorkflows)
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(memoryLimit)
	}
	if os.Getenv("GOGC") == "" {
		keepMinHeap()
	}
}

// keepMinHeap sets the collector's pace, now and after each collection. Go would collect whenever
// the heap has doubled, which for a small heap is several times a second in a burst.
func keepMinHeap() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(gcPercent(live[0].Value.Uint64()))
	// The next collection finds this unreachable. It holds a pointer, so that Go batches it with no other small object.
	runtime.AddCleanup(new(*byte), func(struct{}) { keepMinHeap() }, struct{}{})
}

// gcPercent is the growth that takes a live heap to minHeap, between Go's default and five times that.
func gcPercent(live uint64) int {
	toMinHeap := int(100*minHeap/max(live, 1<<20)) - 100
	return min(max(toMinHeap, 100), 500)
}
