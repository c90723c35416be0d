package activities

import (
	"context"
	"time"

	"muster/internal/run"
)

// A regular activity, with the workflow task that follows it, costs Temporal more than most reports cost to process.
// So the workflow's own worker tries first, in a local activity. That has no heartbeats, holds one of the worker's
// slots for workflow tasks, and is repeated without end if it kills the worker. These limits make up for that.
const (
	// TryLimit is how long a try may take.
	TryLimit = 3 * time.Second
	// MaxTries is how many may be under way in a process. It is a fifth of the worker's slots.
	MaxTries = 200
	// freshReport is the age up to which a report is tried. Temporal takes 10 s to notice a dead worker, so that is three tries.
	freshReport = 30 * time.Second
)

// TryProcess reports whether it has processed the report, and the node has passed. In every other
// case Process follows, which goes on from what was stored, meets any error again, and shows it.
func (a *Reports) TryProcess(ctx context.Context, req run.Request) (bool, error) {
	underWay := a.tries.Add(1)
	defer a.tries.Add(-1)
	if underWay > MaxTries {
		return false, nil
	}
	ctx, cancel := context.WithTimeout(ctx, TryLimit)
	defer cancel()
	r, err := a.Store.Run(ctx, req.Run)
	if err != nil {
		return false, err
	}
	if run.Now().Sub(r.ProcessingSince()) > freshReport {
		return false, nil
	}
	return a.process(ctx, r) == nil, nil
}
