package store

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"muster/internal/node/audit"
	"muster/internal/run"
)

// A transaction whose context has an audit.Origin takes notes of what it changes, and saves them
// as one entry just before its commit. So the entry is rolled back, or run again, with the change.

// auditNotes are those of one attempt at a transaction. They are nil if it is not audited, and the methods then do nothing.
type auditNotes struct {
	what   []string
	nodes  []audit.Node
	places map[string]int // in nodes, by UUID
	tables []string       // that were written to
}

// add notes a change to something other than a node.
func (a *auditNotes) add(format string, args ...any) {
	if a != nil {
		a.what = append(a.what, fmt.Sprintf(format, args...))
	}
}

// addNode notes a change to a node. The node keeps the name of its first note.
func (a *auditNotes) addNode(uuid, name, what string) {
	if a == nil {
		return
	}
	place, isKnown := a.places[uuid]
	if isKnown {
		a.nodes[place].What = strings.TrimPrefix(a.nodes[place].What+"; "+what, "; ")
		return
	}
	a.places[uuid] = len(a.nodes)
	a.nodes = append(a.nodes, audit.Node{UUID: uuid, Name: name, What: what})
}

// noteOn is addNode for a node of our database whose name is not at hand.
func (s *Store) noteOn(ctx context.Context, nodeUUID, what string) error {
	if s.notes == nil {
		return nil
	}
	var name string
	if _, isKnown := s.notes.places[nodeUUID]; !isKnown {
		if err := s.get(ctx, &name, "SELECT COALESCE(MAX(name), '') FROM nodes WHERE uuid = ?", nodeUUID); err != nil {
			return err
		}
	}
	s.notes.addNode(nodeUUID, name, what)
	return nil
}

// addRun notes the start of a run, and what ends its wait. Before is the zero Run for a new one.
func (a *auditNotes) addRun(before, after run.Run) {
	if a == nil || before.Exists() && before.Outcome == after.Outcome {
		return
	}
	what := "inspection started"
	switch {
	case !before.Exists() && !after.Open():
		what = "inspection imported"
	case after.Kind == run.Reapply:
		what = "reapply started"
	case after.Kind == run.Discovery:
		what = "report of an unknown machine accepted"
	case after.Outcome == run.Reported:
		what = "report accepted"
	case before.Exists():
		what = "inspection " + string(after.Outcome)
	case after.Kind == run.OutOfBand:
		what = "inspection of the BMC started"
	}
	a.addNode(after.NodeUUID, after.NodeName, fmt.Sprintf("%s (run %.8s)", what, after.ID))
}

// quietTables can be written to by a request that changes nothing, or only reports progress. Their real changes
// have notes. A write to any other table makes an entry even without a note, so that new code cannot go unrecorded.
var quietTables = []string{
	"nodes", "ports", "port_names", "runs", "run_tests", "events", "summaries", "summary_terms", "findings", "schedules", "policy_state", "policy_files",
	"announced_starts", "refused_reports", "audit",
}

var writtenTable = regexp.MustCompile(`(?:INSERT INTO|UPDATE|DELETE FROM)\s+(\w+)`)

// auditedTable returns the table that a statement writes to, if that alone calls for an entry.
func auditedTable(ctx context.Context, statement string) (table string, audited bool) {
	if _, audited := audit.OriginOf(ctx); !audited {
		return "", false
	}
	if match := writtenTable.FindStringSubmatch(statement); match != nil {
		table = match[1]
	}
	return cmp.Or(table, "the database"), !slices.Contains(quietTables, table)
}

func (a *auditNotes) addTable(table string) {
	if a != nil && !slices.Contains(a.tables, table) {
		a.tables = append(a.tables, table)
	}
}

// withAudit returns work that also saves its entry, if ctx has an origin.
func withAudit(ctx context.Context, work func(tx *Store) error) func(tx *Store) error {
	origin, audited := audit.OriginOf(ctx)
	if !audited {
		return work
	}
	var lastID string // of an earlier attempt's entry
	return func(tx *Store) error {
		notes := &auditNotes{places: map[string]int{}}
		tx.notes = notes
		if err := work(tx); err != nil {
			return err
		}
		what := strings.Join(notes.what, "; ")
		if what == "" && len(notes.nodes) == 0 {
			if len(notes.tables) == 0 {
				return nil
			}
			what = "changed " + strings.Join(notes.tables, ", ")
		}
		if tx.mayBeSaved {
			var saved bool
			if err := tx.get(ctx, &saved, "SELECT COUNT(*) > 0 FROM audit WHERE id = ?", lastID); err != nil {
				return err
			}
			if saved {
				return nil
			}
		}
		now := run.Now()
		lastID = newAuditID(now)
		return tx.addAuditEntry(ctx, audit.Entry{ID: lastID, At: now.Time(), Origin: origin, Outcome: audit.Done, What: what, Nodes: notes.nodes})
	}
}
