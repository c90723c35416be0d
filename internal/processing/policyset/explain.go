package policyset

import (
	"context"
	"encoding/json"
	"time"

	"muster/policies"
)

// Explanation is the trace of a node's last judged run.
type Explanation struct {
	UUID      string    `json:"uuid"`
	Run       string    `json:"run"`
	StartedAt time.Time `json:"started_at"`
	// Applied is false while the run is under way, and if the registry refused its changes.
	Applied bool   `json:"applied"`
	Error   string `json:"error,omitempty"`
	policies.Trace
}

// Explain says which policy or rule did what to a node.
func (e *Engine) Explain(ctx context.Context, nodeUUID string) (Explanation, error) {
	run, err := e.store.LastProcessed(ctx, nodeUUID)
	if err != nil {
		return Explanation{}, err
	}
	result, err := e.store.Result(ctx, run.ID)
	if err != nil {
		return Explanation{}, err
	}
	x := Explanation{UUID: nodeUUID, Run: run.ID, StartedAt: run.StartedAt.Time(), Applied: run.Applied, Error: run.Error}
	err = json.Unmarshal(result.Trace, &x.Trace)
	return x, err
}
