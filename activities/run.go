package activities

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"muster/internal/config"
	"muster/internal/inspection/history"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/run"
	"muster/internal/store"
)

// RunStore holds the runs.
type RunStore interface {
	Timelines
	Operations
	MediaStore
	UpgradeComplete(ctx context.Context) (bool, error)
	history.TimeoutEvidence
	Run(ctx context.Context, id string) (run.Run, error)
	CountOpenRuns(ctx context.Context, nodeUUID string, before run.Time) (int, error)
	NetworkChanges(ctx context.Context, nodeUUID string) ([]store.NetworkChange, error)
	TakeTurn(ctx context.Context, gap time.Duration) (run.Time, error)
	MarkWaiting(ctx context.Context, id string, timeout time.Duration, event run.Event) (run.Run, error)
	Decide(ctx context.Context, id string, outcome run.Outcome, reason string) (run.Run, error)
	Tests(ctx context.Context, runID string) (run.Testing, error)
	TimeOutAt(ctx context.Context, id string, deadline run.Time, reason string) (run.Run, error)
	Finish(ctx context.Context, id, failure string) (r run.Run, first bool, err error)
}

// NetworkNeeds is the registry's word on whether a node joins the inspection network.
type NetworkNeeds interface {
	LocalNode(ctx context.Context, uuid string) (n node.Node, isLocal bool, err error)
	NeedsInspectionNetwork(n node.Node, manageBoot bool) bool
}

// Runs are the activities that read and change a run's row.
type Runs struct {
	Store    RunStore
	Registry NetworkNeeds
	Config   config.Config
	Log      *slog.Logger
	// ServesBootFiles tells a timeout that a missing fetch means something.
	ServesBootFiles bool
	// ProcessesLocally says that processing calls no other service, so that it may be tried in a local activity.
	ProcessesLocally bool
}

// Status is as much of a run as its workflow needs.
type Status struct {
	State    run.State   `json:"state"`
	Outcome  run.Outcome `json:"outcome,omitempty"`
	Error    string      `json:"error,omitempty"`
	Deadline time.Time   `json:"deadline,omitzero"`
	// Processed says that the activity which stored the report has processed it too, with success.
	Processed bool `json:"processed,omitempty"`
}

// Decided reports whether the run's wait has ended.
func (s Status) Decided() bool { return s.Outcome != run.Undecided }

// statusOf takes a store method's results as they come.
func statusOf(r run.Run, err error) (Status, error) {
	return Status{State: r.State, Outcome: r.Outcome, Error: r.Error, Deadline: r.Deadline.Time()}, err
}

// Steps says which steps a run takes. Workflows cannot read settings, which may change before a replay.
type Steps struct {
	AwaitEarlier bool `json:"await_earlier,omitempty"` // a run that this one replaces, or an operation, has yet to end
	Network      bool `json:"network,omitempty"`
	Filter       bool `json:"filter,omitempty"`
	Boot         bool `json:"boot,omitempty"`
	Throttle     bool `json:"throttle,omitempty"` // power-ons are kept apart
	KeepOn       bool `json:"keep_on,omitempty"`  // after a success

	// A worker of the first release would replay a workflow without the steps below. So they are
	// set only once the upgrade is complete, and a workflow that began before keeps to the old ones.

	// PowerOff is for a run whose caller boots the machine, after one that Muster had booted.
	// It applies unless the run succeeds.
	PowerOff bool `json:"power_off,omitempty"`
	// OutlastOutages repeats a step that failed because of our own database, workers or Temporal.
	OutlastOutages bool `json:"outlast_outages,omitempty"`
	// ReadBMC takes the place of the boot and the wait.
	ReadBMC bool `json:"read_bmc,omitempty"`
	// TestGrace is set for a run with tests, whose deadline moves. It is how long to wait past a deadline.
	TestGrace time.Duration `json:"test_grace,omitempty"`
	// Eject is for a run that boots by virtual media, and for one that follows a run whose ISO is still inserted.
	Eject bool `json:"eject,omitempty"`
	// TryProcess comes before Process, and mostly spares it.
	TryProcess bool `json:"try_process,omitempty"`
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
	if err != nil {
		return Begun{}, err
	}
	upgraded, err := a.Store.UpgradeComplete(ctx)
	if err != nil {
		return Begun{}, err
	}
	if r.Kind == run.OutOfBand {
		return Begun{Status: status, Steps: Steps{OutlastOutages: upgraded, ReadBMC: true}}, nil
	}
	tryProcess := upgraded && a.ProcessesLocally
	if r.Kind != run.Inspection {
		// It boots nothing.
		return Begun{Status: status, Steps: Steps{OutlastOutages: upgraded, TryProcess: tryProcess}}, nil
	}
	usesNetwork, err := a.usesInspectionNetwork(ctx, r)
	if err != nil {
		return Begun{}, err
	}
	isClear, err := a.isClear(ctx, r)
	if err != nil {
		return Begun{}, err
	}
	testGrace, err := a.testGrace(ctx, r)
	if err != nil {
		return Begun{}, err
	}
	media, err := a.Store.Media(ctx, r.ID)
	if err != nil {
		return Begun{}, err
	}
	inserted, err := a.Store.MediaToEject(ctx, r.NodeUUID)
	if err != nil {
		return Begun{}, err
	}
	return Begun{Status: status, Steps: Steps{
		AwaitEarlier: !isClear,
		Network:      usesNetwork,
		Filter:       a.Config.PXEFilter.Enabled() && !media.Exists(),
		Boot:         r.ManageBoot,
		Throttle:     a.Config.Inspection.PowerOnDelay > 0,
		KeepOn:       !a.Config.Inspection.PowerOff,

		PowerOff:       upgraded && r.LeftOn,
		OutlastOutages: upgraded,
		TestGrace:      testGrace,
		TryProcess:     tryProcess,
		Eject:          media.Exists() || len(inserted) > 0, // No run has an ISO until the upgrade is complete.
	}}, nil
}

// usesInspectionNetwork reports whether a run joins that network, or did under a lost workflow.
func (a *Runs) usesInspectionNetwork(ctx context.Context, r run.Run) (bool, error) {
	if r.Decided() {
		changes, err := a.Store.NetworkChanges(ctx, r.NodeUUID)
		return slices.ContainsFunc(changes, func(c store.NetworkChange) bool { return c.RunID == r.ID }), err
	}
	n, isLocal, err := a.Registry.LocalNode(ctx, r.NodeUUID)
	if errors.Is(err, fault.NotFound) {
		return false, nil // The boot will report the missing node, and the run still ends.
	}
	if err != nil {
		return false, err
	}
	return isLocal && a.Registry.NeedsInspectionNetwork(n, r.ManageBoot), nil
}

// Check reads the run's status, after a signal.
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
	reason, err := history.ExplainTimeout(ctx, a.Store, r, a.served())
	if err != nil {
		return Status{}, err
	}
	return a.Decide(ctx, req, run.TimedOut, reason)
}

func (a *Runs) served() history.Served {
	return history.Served{BootFiles: a.ServesBootFiles, DHCP: a.Config.PXEFilter.IsNetboot()}
}

// CheckClear reports whether the node is free of what came before the run: the runs that it replaced, and any operation.
func (a *Runs) CheckClear(ctx context.Context, req run.Request) (bool, error) {
	r, err := a.Store.Run(ctx, req.Run)
	if err != nil {
		return false, err
	}
	return a.isClear(ctx, r)
}

func (a *Runs) isClear(ctx context.Context, r run.Run) (bool, error) {
	// A run that has itself been replaced switches nothing, so it need not wait. If it did, a
	// row of aborted runs would end one after another, each after a pause.
	if !r.Latest {
		return true, nil
	}
	earlier, err := a.Store.CountOpenRuns(ctx, r.NodeUUID, r.StartedAt)
	if err != nil {
		return false, err
	}
	if earlier > 0 {
		return false, nil
	}
	if r.Decided() {
		return true, nil
	}
	busy, err := a.Store.HasOperation(ctx, r.NodeUUID)
	return !busy, err
}

// TakeTurn returns how long the run should sleep before it tries to power on.
func (a *Runs) TakeTurn(ctx context.Context, req run.Request) (time.Duration, error) {
	turn, err := a.Store.TakeTurn(ctx, a.Config.Inspection.PowerOnDelay)
	if err != nil {
		return 0, err
	}
	wait := turn.Sub(run.Now())
	if wait <= 0 {
		return 0, nil
	}
	queued := run.Event{Step: run.StepQueued, Message: "queued to power on in " + wait.Round(100*time.Millisecond).String()}
	return wait, a.Store.Record(ctx, req.Run, queued)
}

// MarkWaiting ends the start of a run whose caller boots the machine.
func (a *Runs) MarkWaiting(ctx context.Context, req run.Request) (Status, error) {
	return statusOf(a.Store.MarkWaiting(ctx, req.Run, a.Config.Inspection.Timeout, run.CallerBoots))
}

// Warn notes in the timeline that a step failed for good.
func (a *Runs) Warn(ctx context.Context, req run.Request, step, message string) error {
	a.Log.Warn(message, "node", req.Node, "run", req.Run)
	return a.Store.Record(ctx, req.Run, run.Event{Level: run.Warning, Step: step, Message: message})
}

// Finish shows the run as finished, or as failed for the reason given.
func (a *Runs) Finish(ctx context.Context, req run.Request, failure string) (Status, error) {
	r, first, err := a.Store.Finish(ctx, req.Run, failure)
	if err != nil {
		return Status{}, err
	}
	if first {
		a.reportEnd(r)
	}
	return statusOf(r, nil)
}

func (a *Runs) reportEnd(r run.Run) {
	observe(r)
	if r.Error != "" {
		a.Log.Warn("inspection failed", "node", r.Label(), "run", r.ID, "error", r.Error)
		return
	}
	a.Log.Info("inspection finished", "node", r.Label(), "run", r.ID)
}
