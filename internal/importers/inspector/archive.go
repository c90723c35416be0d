package inspector

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"

	"muster/internal/hardware/fleet"
	"muster/internal/hardware/identifier"
	"muster/internal/hardware/inventory"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/processing/hooks"
	"muster/internal/run"
	"muster/internal/store"
)

// Result is what became of a rule or a record.
type Result string

// The results.
const (
	Copied    Result = "copied"
	Unchanged Result = "unchanged"
	Skipped   Result = "skipped"
	Failed    Result = "failed"
)

// Outcome is a Result, with the reason for one that is skipped or failed.
type Outcome struct {
	UUID   string `json:"uuid"`
	Result Result `json:"result"`
	Reason string `json:"reason,omitempty"`
}

// Store is the part of the database that an Archive uses.
type Store interface {
	Run(ctx context.Context, id string) (run.Run, error)
	ImportRun(ctx context.Context, imported store.Imported) (added bool, err error)
}

// Registry is where an Archive reads nodes and their ports.
type Registry interface {
	Node(ctx context.Context, ident string) (node.Node, error)
	Ports(ctx context.Context, nodeUUID string) ([]node.Port, error)
}

// Archive keeps ironic-inspector's records as finished runs. It never changes a node.
type Archive struct {
	Store    Store
	Hooks    *hooks.Pipeline
	Registry Registry
}

// Add stores a record, unless it is there already or Muster has inspected the node since.
func (a Archive) Add(ctx context.Context, record Record) (Outcome, error) {
	r, err := runOf(record.Status)
	if err != nil {
		return Outcome{}, err
	}
	unchanged := Outcome{UUID: r.NodeUUID, Result: Unchanged}
	_, err = a.Store.Run(ctx, r.ID)
	if err == nil {
		return unchanged, nil // An earlier import has copied it.
	}
	if !errors.Is(err, fault.NotFound) {
		return Outcome{}, err
	}

	n, err := a.Registry.Node(ctx, r.NodeUUID)
	if errors.Is(err, fault.NotFound) {
		return Outcome{UUID: r.NodeUUID, Result: Skipped, Reason: err.Error()}, nil
	}
	if err != nil {
		return Outcome{}, err
	}
	r.NodeName = n.Name
	imported := store.Imported{Run: r, Event: run.Event{Step: "import", Message: "copied from ironic-inspector"}}
	if err := a.addData(ctx, &imported, n, record); err != nil {
		return Outcome{}, err
	}

	added, err := a.Store.ImportRun(ctx, imported)
	switch {
	case errors.Is(err, fault.Conflict):
		return Outcome{UUID: r.NodeUUID, Result: Skipped, Reason: err.Error()}, nil
	case err != nil:
		return Outcome{}, err
	case !added:
		return unchanged, nil
	}
	return Outcome{UUID: r.NodeUUID, Result: Copied}, nil
}

// runOf gives the same status the same run ID each time, which is what makes an import repeatable.
func runOf(status Status) (run.Run, error) {
	nodeUUID, isUUID := node.ParseUUID(status.UUID)
	started, startErr := parseTime(status.StartedAt)
	finished, finishErr := parseTime(status.FinishedAt)
	if !isUUID || !status.Ended() || startErr != nil || finishErr != nil {
		return run.Run{}, fault.Invalid.Errorf("status needs a uuid, the state finished or error, and started_at and finished_at in ISO 8601")
	}
	r := run.Run{
		ID:         uuid.NewSHA1(uuid.MustParse(nodeUUID), []byte(status.StartedAt+" "+status.FinishedAt)).String(),
		NodeUUID:   nodeUUID,
		Kind:       run.Inspection,
		State:      run.State(status.State),
		Outcome:    run.Failed,
		Error:      status.Error,
		StartedAt:  started,
		FinishedAt: finished,
	}
	switch {
	case r.State == run.Finished:
		r.Outcome = run.Reported
	case r.Error == run.AbortedText:
		r.Outcome = run.Aborted
	case r.Error == run.TimeoutText:
		r.Outcome = run.TimedOut
	}
	return r, nil
}

// parseTime reads an ISO 8601 time. One without a zone is in UTC.
func parseTime(text string) (run.Time, error) {
	at, err := time.Parse("2006-01-02T15:04:05", text)
	if err != nil {
		at, err = time.Parse(time.RFC3339, text)
	}
	if err == nil && at.UnixMicro() <= 0 {
		err = errors.New("too long ago")
	}
	return run.Time(at.UnixMicro()), err
}

// addData adds the record's report and processed data to the run, unchanged. It also runs
// Muster's hooks on the report, because policies and the fleet commands read their results.
func (a Archive) addData(ctx context.Context, imported *store.Imported, n node.Node, record Record) error {
	body := record.Unprocessed
	if body == nil {
		body = record.Data // The processed data is the report with keys added.
	}
	if body == nil {
		return nil
	}
	body, logs, err := inventory.SplitLogs(body)
	if err != nil {
		return err
	}
	imported.Report = &run.Report{Digest: "imported/" + imported.Run.ID, Body: body, Logs: logs}
	if record.Data == nil {
		return nil
	}
	report, reportErr := inventory.Parse(body)
	processed, dataErr := inventory.Parse(record.Data)
	ports, portsErr := a.Registry.Ports(ctx, n.UUID)
	if err := errors.Join(reportErr, dataErr, portsErr); err != nil {
		return err
	}
	discovered := processed.Extras["auto_discovered"] == true
	if discovered {
		imported.Run.Kind = run.Discovery
	}
	hookResult, err := a.Hooks.Run(hooks.Input{Report: report, Node: n, Ports: ports, AutoDiscovered: discovered})
	if err != nil {
		imported.Event.Level = run.Warning
		imported.Event.Message += "; Muster's hooks would have failed the report: " + err.Error()
	}
	imported.Run.Accepted = imported.Run.State == run.Finished
	imported.Result = &store.Result{PluginData: hookResult.PluginData, Facts: fleet.FactsOf(report), Machine: identifier.Of(report)}
	imported.Parsed = report
	imported.Document = record.Data
	return nil
}
