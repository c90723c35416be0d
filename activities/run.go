package activities

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"muster/internal/config"
	"muster/internal/inspection"
	"muster/internal/platform/fault"
	"muster/internal/run"
	"muster/internal/store"
)

// Runs are the steps that read and change a run's row.
type Runs struct {
	Store  *store.Store
	Config config.Config
	Log    *slog.Logger
	// ServesBootFiles tells a timeout that a missing fetch means something.
	ServesBootFiles bool
}

// Status is as much of a run as its workflow needs.
type Status struct {
	State    run.State   `json:"state"`
	Outcome  run.Outcome `json:"outcome,omitempty"`
	Error    string      `json:"error,omitempty"`
	Deadline time.Time   `json:"deadline,omitzero"`
}

func statusOf(r run.Run, err error) (Status, error) {
	return Status{State: r.State, Outcome: r.Outcome, Error: r.Error, Deadline: r.Deadline.Time()}, err
}

// Steps says which steps a run takes. Workflows cannot read settings, which may change before a replay.
type Steps struct {
	AwaitEarlier bool `json:"await_earlier,omitempty"`
	Network      bool `json:"network,omitempty"`
	Filter       bool `json:"filter,omitempty"`
	Boot         bool `json:"boot,omitempty"`
	Throttle     bool `json:"throttle,omitempty"`
	KeepOn       bool `json:"keep_on,omitempty"` // after a success
}

// Begun is what a workflow starts from.
type Begun struct {
	Status
	Steps Steps `json:"steps"`
}

// Begin reads where the run stands. A workflow that replaces a lost one goes on from there.
func (a *Runs) Begin(ctx context.Context, req run.Request) (Begun, error) {
	r, err := a.Store.Run(ctx, req.Run)
	status, err := statusOf(r, err)
	if err != nil || r.Kind != run.Inspection {
		return Begun{Status: status}, err
	}
	attaches, err := a.attaches(ctx, r)
	if err != nil {
		return Begun{}, err
	}
	earlier, err := a.Store.CountOpenRuns(ctx, r.NodeUUID, r.StartedAt)
	return Begun{status, Steps{
		AwaitEarlier: earlier > 0,
		Network:      attaches,
		Filter:       a.Config.PXEFilter.Enabled(),
		Boot:         r.ManageBoot,
		Throttle:     a.Config.Inspection.PowerOnDelay > 0,
		KeepOn:       !a.Config.Inspection.PowerOff,
	}}, err
}

// attaches reports whether a run joins the inspection network, or did under a lost workflow.
func (a *Runs) attaches(ctx context.Context, r run.Run) (bool, error) {
	if a.Config.Ironic.URL != "" {
		return false, nil
	}
	if r.Outcome != run.Undecided {
		changes, err := a.Store.NetworkChanges(ctx, r.NodeUUID)
		return slices.ContainsFunc(changes, func(c store.NetworkChange) bool { return c.RunID == r.ID }), err
	}
	n, err := a.Store.Node(ctx, r.NodeUUID)
	if errors.Is(err, fault.NotFound) {
		return false, nil // the boot says so, and the run still ends
	}
	return inspection.Attaches(n, r.ManageBoot), err
}

// Check reads what a signal announced.
func (a *Runs) Check(ctx context.Context, req run.Request) (Status, error) {
	return statusOf(a.Store.Run(ctx, req.Run))
}

// Decide ends the run's wait, unless something else already has. It returns the winner.
func (a *Runs) Decide(ctx context.Context, req run.Request, outcome run.Outcome, reason string) (Status, error) {
	return statusOf(a.Store.Decide(ctx, req.Run, outcome, reason))
}

// TimeOut is Decide with an account of how far the machine got.
func (a *Runs) TimeOut(ctx context.Context, req run.Request) (Status, error) {
	r, err := a.Store.Run(ctx, req.Run)
	if err != nil {
		return Status{}, err
	}
	reason, err := inspection.ExplainTimeout(ctx, a.Store, r, a.ServesBootFiles)
	if err != nil {
		return Status{}, err
	}
	return a.Decide(ctx, req, run.TimedOut, reason)
}

// CheckClear reports whether the runs that this one replaced have all settled.
func (a *Runs) CheckClear(ctx context.Context, req run.Request) (bool, error) {
	r, err := a.Store.Run(ctx, req.Run)
	if err != nil {
		return false, err
	}
	earlier, err := a.Store.CountOpenRuns(ctx, r.NodeUUID, r.StartedAt)
	return earlier == 0, err
}

// TakeTurn returns how long the run should sleep before it tries to power on.
func (a *Runs) TakeTurn(ctx context.Context, req run.Request) (time.Duration, error) {
	turn, err := a.Store.TakeTurn(ctx, a.Config.Inspection.PowerOnDelay)
	wait := turn.Sub(run.Now())
	if err != nil || wait <= 0 {
		return 0, err
	}
	return wait, a.Store.Record(ctx, req.Run, run.Event{Step: "queued", Message: "queued to power on in " + wait.Round(100*time.Millisecond).String()})
}

// MarkWaiting ends the start of a run whose caller boots the machine.
func (a *Runs) MarkWaiting(ctx context.Context, req run.Request) (Status, error) {
	return statusOf(a.Store.MarkWaiting(ctx, req.Run, a.Config.Inspection.Timeout, inspection.CallerBoots))
}

// Warn notes in the timeline that a step failed for good.
func (a *Runs) Warn(ctx context.Context, req run.Request, step, message string) error {
	a.Log.Warn(message, "node", req.Node, "run", req.Run)
	return a.Store.Record(ctx, req.Run, run.Event{Level: run.Warning, Step: step, Message: message})
}

// Finish shows the run as finished, or as failed for the reason given.
func (a *Runs) Finish(ctx context.Context, req run.Request, failure string) (Status, error) {
	r, first, err := a.Store.Finish(ctx, req.Run, failure)
	if err == nil && first {
		observe(r)
		if r.Error == "" {
			a.Log.Info("inspection finished", "node", r.Label(), "run", r.ID)
		} else {
			a.Log.Warn("inspection failed", "node", r.Label(), "run", r.ID, "error", r.Error)
		}
	}
	return statusOf(r, err)
}
