package worker

import (
	"context"
	"time"

	sdk "go.temporal.io/sdk/worker"
)

const cacheLife = 5 * time.Minute

// ExpireCache empties the process's cache of workflows now and then, until ctx ends. A workflow that has gone on to
// another worker, as after a stall, would stay there with its goroutines until 10,000 others pushed it out.
// One that is still ours replays its short history.
func ExpireCache(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(cacheLife):
			// The SDK asks for stopped workers here, but has no other way to evict. In version 1.49 this does to each
			// workflow what a full cache does, under the workflow's lock. Run `make soak` after updating the SDK.
			sdk.PurgeStickyWorkflowCache()
		}
	}
}
