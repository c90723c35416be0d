package history

import (
	"context"
	"errors"
	"slices"
	"strings"

	"muster/internal/hardware/inventory"
	"muster/internal/platform/fault"
	"muster/internal/processing/baseline"
	"muster/internal/registry"
	"muster/internal/run"
)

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

// isFrom reports whether a run has the source that a query asks for, if it asks for one.
func isFrom(r run.Run, source run.Source) bool { return source == "" || r.Source() == source }

func (p *runReader) find(ctx context.Context, prefix string, source run.Source) (run.Run, error) {
	if prefix == "" {
		return p.newestWithInventory(ctx, source)
	}
	r, err := p.withPrefix(prefix)
	if err != nil {
		return run.Run{}, err
	}
	if !isFrom(r, source) {
		return run.Run{}, fault.Invalid.Errorf("run %.8s has the source %s, not %s; the two see a machine differently, so only runs of one source can be compared", r.ID, r.Source(), source)
	}
	return r, nil
}

func (p *runReader) withPrefix(prefix string) (run.Run, error) {
	matches := slices.DeleteFunc(slices.Clone(p.runs), func(r run.Run) bool { return !strings.HasPrefix(r.ID, strings.ToLower(prefix)) })
	switch len(matches) {
	case 0:
		return run.Run{}, fault.NotFound.Errorf("node %s has no run %.64q; its history lists them", p.runs[0].Label(), prefix)
	case 1:
		return matches[0], nil
	}
	return run.Run{}, fault.Invalid.Errorf("%d runs begin with %q; give more of the ID", len(matches), prefix)
}

func (p *runReader) newestWithInventory(ctx context.Context, source run.Source) (run.Run, error) {
	for _, r := range p.runs {
		if !isFrom(r, source) {
			continue
		}
		if _, err := p.report(ctx, r); !errors.Is(err, fault.NotFound) {
			return r, err
		}
	}
	if source != "" {
		return run.Run{}, fault.NotFound.Errorf("no inventory with the source %s is stored for node %s", source, p.runs[0].Label())
	}
	return run.Run{}, fault.NotFound.Errorf("no inventory is stored for node %s", p.runs[0].Label())
}

func (p *runReader) sinceAccepted(ctx context.Context, r run.Run) (Diff, error) {
	accepted, err := p.store.LastAccepted(ctx, r.NodeUUID, r.Source(), r.ReportedAt)
	switch {
	case errors.Is(err, fault.NotFound):
		return p.compare(ctx, nil, r)
	case err != nil:
		return Diff{}, err
	}
	return p.compare(ctx, &accepted, r)
}

func (p *runReader) compare(ctx context.Context, from *run.Run, to run.Run) (Diff, error) {
	diff := Diff{Source: to.Source(), To: DiffEnd{Run: to.ID, ReportedAt: to.ReportedAt.Time()}}
	var before *inventory.Report
	after, err := p.report(ctx, to)
	if err == nil && from != nil {
		diff.From = &DiffEnd{Run: from.ID, ReportedAt: from.ReportedAt.Time()}
		before, err = p.completeReport(ctx, *from)
	}
	diff.Changes = inventory.Diff(before, after)
	return diff, err
}

func (p *runReader) completeReport(ctx context.Context, r run.Run) (*inventory.Report, error) {
	report, err := p.report(ctx, r)
	if err != nil {
		return nil, err
	}
	return baseline.Complete(ctx, p.store, r, report)
}

// report returns fault.NotFound for a run without an inventory.
func (p *runReader) report(ctx context.Context, r run.Run) (*inventory.Report, error) {
	if r.ReportID != "" && r.ReportID != p.lastID {
		report, err := baseline.ReportOf(ctx, p.store, r)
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
