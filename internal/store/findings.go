package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"muster/internal/hardware/acceptance"
	"muster/internal/node/finding"
	"muster/internal/node/summary"
	"muster/internal/platform/fault"
	"muster/internal/run"
)

// A node's row of findings is changed only under the lock of its summary, and with the verdict there.

// Judged is what stands against a node.
type Judged struct {
	NodeUUID string
	// RunID is the run that last wrote the node's hardware.
	RunID string
	// Asked is the digest of what that hardware was judged against. It is empty if it was not.
	Asked  string
	Record finding.Record
}

type findingsRow struct {
	NodeUUID string `db:"node_uuid"`
	RunID    string `db:"run_id"`
	Asked    string `db:"asked"`
	Record   string `db:"record"`
	Hardware string `db:"hardware"`
}

// selectJudged leaves out the hardware, which is most of a row.
const selectJudged = "SELECT node_uuid, run_id, asked, record FROM findings"

func (row findingsRow) judged() (j Judged, err error) {
	j = Judged{NodeUUID: row.NodeUUID, RunID: row.RunID, Asked: row.Asked}
	if row.Record != "" {
		err = json.Unmarshal([]byte(row.Record), &j.Record)
	}
	return j, err
}

func (row findingsRow) known() (known acceptance.Known, err error) {
	if row.Hardware != "" {
		err = json.Unmarshal([]byte(row.Hardware), &known)
	}
	return known, err
}

// AllJudged returns what stands against each node that has had a run.
func (s *Store) AllJudged(ctx context.Context) ([]Judged, error) {
	var rows []findingsRow
	if err := s.forFleet().list(ctx, &rows, selectJudged); err != nil {
		return nil, err
	}
	return convert(rows, findingsRow.judged)
}

// JudgedNode returns what stands against one node, and its hardware. Both are empty if it has had no run.
func (s *Store) JudgedNode(ctx context.Context, nodeUUID string) (Judged, acceptance.Known, error) {
	row := findingsRow{NodeUUID: nodeUUID}
	err := s.get(ctx, &row, selectFrom("findings", row)+" WHERE node_uuid = ?", nodeUUID)
	if err != nil && !errors.Is(err, fault.NotFound) {
		return Judged{}, acceptance.Known{}, err
	}
	judged, recordErr := row.judged()
	known, hardwareErr := row.known()
	return judged, known, errors.Join(recordErr, hardwareErr)
}

// KnownHardware returns the hardware of those of the nodes that have been measured, by their UUIDs.
func (s *Store) KnownHardware(ctx context.Context, uuids []string) (map[string]acceptance.Known, error) {
	rows, err := listIn[findingsRow](ctx, s, "SELECT node_uuid, hardware FROM findings WHERE hardware <> '' AND node_uuid IN ", uuids)
	if err != nil {
		return nil, err
	}
	decoded, err := convert(rows, findingsRow.known)
	byUUID := make(map[string]acceptance.Known, len(rows))
	for i, known := range decoded {
		byUUID[rows[i].NodeUUID] = known
	}
	return byUUID, err
}

// editFindings changes what stands against a node whose summary is locked, and sets the verdict there.
// The hardware stays as it is unless one is given.
func (s *Store) editFindings(ctx context.Context, of *summary.Row, hardware *acceptance.Known, edit func(*Judged) error) (Judged, error) {
	before := findingsRow{NodeUUID: of.UUID}
	err := s.get(ctx, &before, selectJudged+" WHERE node_uuid = ?", of.UUID)
	isNew := errors.Is(err, fault.NotFound)
	if err != nil && !isNew {
		return Judged{}, err
	}
	judged, err := before.judged()
	if err != nil {
		return judged, err
	}
	if err := edit(&judged); err != nil {
		return judged, err
	}
	of.Verdict = judged.Record.Verdict()
	record, err := json.Marshal(judged.Record)
	if err != nil {
		return judged, err
	}
	after := findingsRow{NodeUUID: of.UUID, RunID: judged.RunID, Asked: judged.Asked, Record: string(record)}
	if hardware != nil {
		text, err := json.Marshal(hardware)
		if err != nil {
			return judged, err
		}
		after.Hardware = string(text)
	}
	if isNew {
		return judged, s.insertOrRace(ctx, "findings", after)
	}
	return judged, s.updateLater(ctx, "findings", before, after)
}

// Rejudged is a new judgement of a node's stored hardware.
type Rejudged struct {
	Node run.NoticeNode
	// RunID is that of the Judged which it starts from.
	RunID  string
	Asked  string
	Groups finding.Groups
}

// SaveRejudged stores judgements in one transaction, and returns what then stands against those nodes.
// It drops one whose node a run has measured since, and leaves out a node that has been deleted.
func (s *Store) SaveRejudged(ctx context.Context, changes []Rejudged) (saved []Judged, err error) {
	err = s.Atomically(ctx, func(tx *Store) error {
		saved = nil
		for _, change := range changes {
			judged, err := tx.editFindingsOf(ctx, change.Node, func(j *Judged) error {
				if j.RunID == change.RunID {
					j.Asked = change.Asked
					j.Record = j.Record.With(change.Groups)
				}
				return nil
			})
			if errors.Is(err, fault.NotFound) {
				continue
			}
			if err != nil {
				return err
			}
			saved = append(saved, judged)
		}
		return nil
	})
	return saved, err
}

// editFindingsOf is editFindings outside a run. A node without a summary is fault.NotFound.
func (s *Store) editFindingsOf(ctx context.Context, n run.NoticeNode, edit func(*Judged) error) (judged Judged, err error) {
	var row summary.Row
	if err := s.get(ctx, &row, selectSummaries+" WHERE node_uuid = ?"+s.forUpdate(), n.UUID); err != nil {
		return judged, missing(err, "node %s has never been inspected", n.UUID)
	}
	err = s.changeVerdict(ctx, row, run.NoticeData{Node: &n}, func(row *summary.Row) (err error) {
		judged, err = s.editFindings(ctx, row, nil, edit)
		return err
	})
	return judged, err
}

// Decision changes a record's acceptances, and returns the findings that it concerns.
type Decision func(finding.Record) (finding.Record, []finding.Finding, error)

// DecideOnFindings stores a decision about a node. Verb says what was done, for the audit trail.
func (s *Store) DecideOnFindings(ctx context.Context, n run.NoticeNode, verb string, decide Decision) (judged Judged, changed []finding.Finding, err error) {
	err = s.Atomically(ctx, func(tx *Store) error {
		judged, err = tx.editFindingsOf(ctx, n, func(j *Judged) (err error) {
			j.Record, changed, err = decide(j.Record)
			return err
		})
		if err != nil || len(changed) == 0 {
			return err
		}
		names := make([]string, len(changed))
		for i, f := range changed {
			names[i] = fmt.Sprintf("%s of %s (%s)", f.Check, f.Part, f.ID)
		}
		tx.notes.addNode(n.UUID, n.Name, fmt.Sprintf("%s: %.1000s", verb, strings.Join(names, ", ")))
		return nil
	})
	return judged, changed, err
}
