package policyset

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"muster/internal/platform/fault"
	"muster/internal/run"
	"muster/policies"
)

// Explanation is the trace of a node's last judged run.
type Explanation struct {
	UUID      string     `json:"uuid"`
	Run       string     `json:"run"`
	Source    run.Source `json:"source"`
	StartedAt time.Time  `json:"started_at"`
	// Applied is false while the run is under way, and if the registry refused its changes.
	Applied bool   `json:"applied"`
	Error   string `json:"error,omitempty"`
	policies.Trace
}

// Explain says which policy or rule did what to a node, in its last judged run of a source, or of either.
func (e *Engine) Explain(ctx context.Context, nodeUUID string, source run.Source) (Explanation, error) {
	r, err := e.lastJudged(ctx, nodeUUID, source)
	if err != nil {
		return Explanation{}, err
	}
	result, err := e.store.Result(ctx, r.ID)
	if err != nil {
		return Explanation{}, err
	}
	explanation := Explanation{
		UUID:      nodeUUID,
		Run:       r.ID,
		Source:    r.Source(),
		StartedAt: r.StartedAt.Time(),
		Applied:   r.Applied,
		Error:     r.Error,
	}
	err = json.Unmarshal(result.Trace, &explanation.Trace)
	return explanation, err
}

func (e *Engine) lastJudged(ctx context.Context, nodeUUID string, source run.Source) (run.Run, error) {
	r, err := e.store.LastProcessed(ctx, nodeUUID, source)
	if err != nil || source != run.BestSource {
		return r, err
	}
	// The best source is the ramdisk, but the BMC may have been read since.
	read, err := e.store.LastProcessed(ctx, nodeUUID, run.FromBMC)
	if errors.Is(err, fault.NotFound) {
		return r, nil
	}
	if read.StartedAt > r.StartedAt {
		return read, err
	}
	return r, err
}
