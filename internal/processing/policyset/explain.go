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
	r, err := e.store.LastProcessed(ctx, nodeUUID)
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
		StartedAt: r.StartedAt.Time(),
		Applied:   r.Applied,
		Error:     r.Error,
	}
	err = json.Unmarshal(result.Trace, &explanation.Trace)
	return explanation, err
}
