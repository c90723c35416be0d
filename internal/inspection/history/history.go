package history

import (
	"context"
	"errors"
	"time"

	"muster/internal/hardware/inventory"
	"muster/internal/platform/fault"
	"muster/internal/processing/reportmemory"
	"muster/internal/run"
)

// History lists a node's runs, newest first.
type History struct {
	Node string    `json:"uuid"`
	Runs []PastRun `json:"runs"`
}

// PastRun is one run, with what changed since the last accepted inventory from the same source.
type PastRun struct {
	Run          string             `json:"run"`
	Kind         run.Kind           `json:"kind"`
	Source       run.Source         `json:"source"`
	State        run.State          `json:"state"`
	Error        *string            `json:"error"`
	StartedAt    time.Time          `json:"started_at"`
	FinishedAt   *time.Time         `json:"finished_at"`
	HasInventory bool               `json:"has_inventory"`
	Accepted     bool               `json:"accepted"`      // no hook or policy failed the node
	ComparedWith *string            `json:"compared_with"` // a run, or null if there was nothing to compare
	Changes      []inventory.Change `json:"changes"`
}

// Diff is what changed between two runs.
type Diff struct {
	Source  run.Source         `json:"source"` // of both runs
	From    *DiffEnd           `json:"from"`   // null if no inventory was accepted before To
	To      DiffEnd            `json:"to"`
	Changes []inventory.Change `json:"changes"`
}

// DiffEnd is one of the two runs of a Diff.
type DiffEnd struct {
	Run        string    `json:"run"`
	ReportedAt time.Time `json:"reported_at"`
}

// History returns up to limit runs of a node.
func (s *Service) History(ctx context.Context, ident string, limit int) (History, error) {
	reader, err := s.readerOf(ctx, ident)
	if err != nil {
		return History{}, err
	}
	release, err := reportmemory.Reading.ReserveReports(ctx, s.Store, reader.runs...)
	if err != nil {
		return History{}, err
	}
	defer release()
	history := History{Node: reader.runs[0].NodeUUID}
	for _, r := range reader.runs[:min(limit, len(reader.runs))] {
		entry := PastRun{Run: r.ID, Kind: r.Kind, Source: r.Source(), State: r.State, StartedAt: r.StartedAt.Time(), Accepted: r.Accepted, Changes: []inventory.Change{}}
		if !r.Open() {
			entry.FinishedAt = new(r.FinishedAt.Time())
		}
		if r.State == run.Errored {
			entry.Error = &r.Error
		}
		switch diff, err := reader.sinceAccepted(ctx, r); {
		case errors.Is(err, fault.NotFound): // it has no inventory
		case err != nil:
			return History{}, err
		case diff.From == nil:
			entry.HasInventory = true
		default:
			entry.HasInventory = true
			entry.ComparedWith = &diff.From.Run
			entry.Changes = diff.Changes
		}
		history.Runs = append(history.Runs, entry)
	}
	return history, nil
}

// DiffQuery names two runs of one source, each by its ID or the start of it. Any field may be empty.
type DiffQuery struct {
	From   string     // by default the last accepted inventory before To, as policies have it
	To     string     // by default the newest inventory of From's source, or of Source
	Source run.Source // by default either
}

// Diff compares two runs of a node.
func (s *Service) Diff(ctx context.Context, ident string, query DiffQuery) (Diff, error) {
	reader, err := s.readerOf(ctx, ident)
	if err != nil {
		return Diff{}, err
	}
	release, err := reportmemory.Reading.ReserveReports(ctx, s.Store, reader.runs...)
	if err != nil {
		return Diff{}, err
	}
	defer release()
	if query.From == "" {
		later, err := reader.find(ctx, query.To, query.Source)
		if err != nil {
			return Diff{}, err
		}
		return reader.sinceAccepted(ctx, later)
	}
	earlier, err := reader.find(ctx, query.From, query.Source)
	if err != nil {
		return Diff{}, err
	}
	later, err := reader.find(ctx, query.To, earlier.Source())
	if err != nil {
		return Diff{}, err
	}
	return reader.compare(ctx, &earlier, later)
}
