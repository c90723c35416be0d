package verdicts

import (
	"context"
	"log/slog"
	"time"
)

// Watcher keeps the verdicts in the nodes' summaries up to date, for selections and webhooks.
type Watcher struct {
	Service *Service
	// Period is the least time between two passes that nothing asked for.
	Period time.Duration
	// Changed delivers a value when another policy revision has come into force.
	Changed <-chan struct{}
	Log     *slog.Logger
}

// restFactor keeps the passes over a large fleet to a fiftieth of the time.
const restFactor = 50

// Run ends with its context.
func (w Watcher) Run(ctx context.Context) {
	pause := w.Period
	for {
		select {
		case <-ctx.Done():
			return
		case <-w.Changed:
		case <-time.After(pause):
		}
		if w.Service.CheckUpgraded(ctx) != nil {
			continue
		}
		began := time.Now()
		_, err := w.Service.Fleet(ctx)
		if err != nil && ctx.Err() == nil {
			w.Log.Warn("cannot bring the verdicts up to date", "error", err)
		}
		pause = min(max(w.Period, restFactor*time.Since(began)), 10*w.Period)
	}
}
