package history

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"muster/internal/hardware/inventory"
	"muster/internal/platform/fault"
	"muster/internal/processing/reportmemory"
	"muster/internal/registry"
	"muster/internal/run"
)

// History lists a node's runs, newest first.
type History struct {
	Node string    `json:"uuid"`
	Runs []PastRun `json:"runs"`
}

// PastRun is one run, with what changed since the last accepted inventory before it.
type PastRun struct {
	Run          string             `json:"run"`
	Kind         run.Kind           `json:"kind"`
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
	From    *DiffEnd           `json:"from"` // null if no inventory was accepted before To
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
		entry := PastRun{Run: r.ID, Kind: r.Kind, State: r.State, StartedAt: r.StartedAt.Time(), Accepted: r.Accepted, Changes: []inventory.Change{}}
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

// Diff compares two runs of a node, each given by its ID or the start of it. Without to it
// takes the newest inventory. Without from it takes the last accepted one before, as policies do.
func (s *Service) Diff(ctx context.Context, ident, from, to string) (Diff, error) {
	reader, err := s.readerOf(ctx, ident)
	if err != nil {
		return Diff{}, err
	}
	release, err := reportmemory.Reading.ReserveReports(ctx, s.Store, reader.runs...)
	if err != nil {
		return Diff{}, err
	}
	defer release()
	later, err := reader.find(ctx, to)
	if err != nil {
		return Diff{}, err
	}
	if from == "" {
		return reader.sinceAccepted(ctx, later)
	}
	earlier, err := reader.find(ctx, from)
	if err != nil {
		return Diff{}, err
	}
	return reader.compare(ctx, &earlier, later)
}

// runReader reads one node's runs and reports.
type runReader struct {
	store Store
	runs  []run.Run // newest first; never empty

	// The last report read is kept. Going back through the runs, it is the next one to be wanted.
	lastID string
	last   *inventory.Report
}

func (s *Service) readerOf(ctx context.Context, ident string) (*runReader, error) {
	uuid, err := registry.UUIDOf(ctx, s.Nodes, ident)
	if err != nil {
		return nil, err
	}
	runs, err := s.Store.RunsOf(ctx, uuid)
	if err != nil {
		return nil, err
	}
	if len(runs) == 0 {
		return nil, fault.NotFound.Errorf("node %s has never been inspected", ident)
	}
	return &runReader{store: s.Store, runs: runs}, nil
}

func (p *runReader) find(ctx context.Context, prefix string) (run.Run, error) {
	if prefix == "" {
		return p.newestWithInventory(ctx)
	}
	matches := slices.DeleteFunc(slices.Clone(p.runs), func(r run.Run) bool { return !strings.HasPrefix(r.ID, strings.ToLower(prefix)) })
	switch len(matches) {
	case 0:
		return run.Run{}, fault.NotFound.Errorf("node %s has no run %.64q; its history lists them", p.runs[0].Label(), prefix)
	case 1:
		return matches[0], nil
	}
	return run.Run{}, fault.Invalid.Errorf("%d runs begin with %q; give more of the ID", len(matches), prefix)
}

func (p *runReader) newestWithInventory(ctx context.Context) (run.Run, error) {
	for _, r := range p.runs {
		if _, err := p.report(ctx, r); !errors.Is(err, fault.NotFound) {
			return r, err
		}
	}
	return run.Run{}, fault.NotFound.Errorf("no inventory is stored for node %s", p.runs[0].Label())
}

func (p *runReader) sinceAccepted(ctx context.Context, r run.Run) (Diff, error) {
	accepted, err := p.store.LastAccepted(ctx, r.NodeUUID, r.ReportedAt)
	switch {
	case errors.Is(err, fault.NotFound):
		return p.compare(ctx, nil, r)
	case err != nil:
		return Diff{}, err
	}
	return p.compare(ctx, &accepted, r)
}

func (p *runReader) compare(ctx context.Context, from *run.Run, to run.Run) (Diff, error) {
	diff := Diff{To: DiffEnd{Run: to.ID, ReportedAt: to.ReportedAt.Time()}}
	var before *inventory.Report
	after, err := p.report(ctx, to)
	if err == nil && from != nil {
		diff.From = &DiffEnd{Run: from.ID, ReportedAt: from.ReportedAt.Time()}
		before, err = p.report(ctx, *from)
	}
	diff.Changes = inventory.Diff(before, after)
	return diff, err
}

// report returns fault.NotFound for a run without an inventory.
func (p *runReader) report(ctx context.Context, r run.Run) (*inventory.Report, error) {
	if r.ReportID != "" && r.ReportID != p.lastID {
		body, err := p.store.ReportBody(ctx, r.ReportID)
		if err != nil {
			return nil, err
		}
		report, err := inventory.Parse(body)
		if err != nil {
			return nil, err
		}
		p.lastID = r.ReportID
		p.last = report
	}
	if r.ReportID == "" || p.last.RawInventory == nil {
		return nil, fault.NotFound.Errorf("run %.8s has no inventory", r.ID)
	}
	return p.last, nil
}
