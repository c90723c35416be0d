package report

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/maruel/natural"

	"muster/internal/node/finding"
	"muster/internal/node/selection"
	"muster/internal/node/summary"
	"muster/internal/run"
)

// Fleet is every node's verdict at one time. It never changes, so any number of reports can be made from it.
type Fleet struct {
	madeAt   time.Time
	revision string
	warnings []string
	rows     []summary.Row    // in the order of a selection
	nodes    map[string]*Node // by UUID
}

// Fleet judges every node by what is in force now.
func (s Service) Fleet(ctx context.Context) (*Fleet, error) {
	judged, err := s.Verdicts.Fleet(ctx)
	if err != nil {
		return nil, err
	}
	f := &Fleet{madeAt: run.Now().Time(), revision: judged.Revision, rows: judged.Rows(), nodes: make(map[string]*Node, len(judged.Nodes))}
	// A person waits for this, so the two halves run side by side.
	var sorting sync.WaitGroup
	defer sorting.Wait()
	sorting.Go(func() {
		slices.SortFunc(f.rows, func(a, b summary.Row) int { return natural.Compare(a.Label(), b.Label()) })
		f.warnings = append([]string{}, judged.Expectations.Unmatched(f.rows)...)
	})
	records := map[string]finding.Record{}
	for _, n := range judged.Nodes {
		if len(n.Record.Groups) > 0 {
			records[n.Label()] = n.Record
		}
	}
	findingsOf := func(label string) []finding.Finding { return records[label].Findings() }
	for _, n := range judged.Nodes {
		f.nodes[n.UUID] = new(nodeOf(n.Row, n.Record, findingsOf))
	}
	return f, nil
}

// Size counts the nodes.
func (f *Fleet) Size() int { return len(f.rows) }

// Report returns the report of some of the nodes.
func (f *Fleet) Report(req Request) (Report, error) {
	selected, err := selection.Parse(req.Request)
	if err != nil {
		return Report{}, err
	}
	rows := f.rows
	if !req.Empty() {
		rows, err = selected.Apply(f.rows)
		if err != nil {
			return Report{}, err
		}
	}
	r := Report{MadeAt: f.madeAt, Selection: req.String(), Revision: f.revision, Warnings: f.warnings, Nodes: make([]Node, 0, len(rows))}
	if req.Cause != "" {
		r.Selection += ", with the cause " + req.Cause
	}
	isAsked := func(c Cause) bool { return strings.EqualFold(c.Cause, req.Cause) }
	for _, row := range rows {
		if n := f.nodes[row.UUID]; req.Cause == "" || slices.ContainsFunc(n.Causes(), isAsked) {
			r.Nodes = append(r.Nodes, *n)
			r.Totals.Add(n.Verdict)
		}
	}
	r.Racks = racksOf(r.Nodes)
	r.Causes = causesOf(r.Nodes)
	if req.ForVendor {
		return r.OnlyVendors(), nil
	}
	return r, nil
}
