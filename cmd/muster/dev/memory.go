package dev

import (
	"os"
	"runtime/debug"

	"go.temporal.io/sdk/worker"

	"muster/internal/platform/heap"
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
	heap.KeepMinimum(minHeap)
}
