package dev

import (
	"os"
	"runtime/debug"

	"go.temporal.io/sdk/worker"
)

const (
	// Workflows beyond these replay their short histories at each step.
	cachedWorkflows = 2048
	// With the caches full, about half of this is in use. It is a soft limit: nothing fails beyond it.
	memoryLimit = 384 << 20
)

// boundMemory trades CPU for memory in a burst of thousands, and costs a smaller one nothing.
// It must come before Temporal starts, whose own workers share the cache.
func boundMemory() {
	worker.SetStickyWorkflowCacheSize(cachedWorkflows)
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(memoryLimit)
	}
}
