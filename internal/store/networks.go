package store

import (
	"context"
	"database/sql/driver"
	"encoding/json"
	"fmt"

	"muster/internal/node"
	"muster/internal/run"
)

// Attachment is a node's place on one network. Its ID marks its ports in Neutron. It goes
// one way, from held to released, so whoever finds it released may remove those ports.
type Attachment struct {
	ID         string   `db:"id"`
	NodeUUID   string   `db:"node_uuid"`
	RunID      string   `db:"run_id"`  // of the inspection that holds it, if one does
	Network    string   `db:"network"` // inspection, provisioning, cleaning or tenant
	VIFs       VIFs     `db:"vifs"`    // of a tenant
	ReleasedAt run.Time `db:"released_at"`
	Cleared    bool     `db:"cleared"` // since the release, Neutron was seen to have none of its ports
}

var selectAttachments = selectFrom("attachments", Attachment{})

// Held reports whether the node is meant to be on the network.
func (a Attachment) Held() bool { return a.ReleasedAt == 0 }

// VIFs gives the ID of a tenant's Neutron port for each MAC of a node.
type VIFs map[string]string

// Value implements driver.Valuer.
func (v VIFs) Value() (driver.Value, error) {
	text, err := json.Marshal(v)
	return string(text), err
}

// Scan implements sql.Scanner.
func (v *VIFs) Scan(column any) error { return json.Unmarshal(fmt.Appendf(nil, "%s", column), v) }

// AddAttachment stores an attachment. The caller has locked the node's row.
func (s *Store) AddAttachment(ctx context.Context, a Attachment) error {
	return s.insertOrRace(ctx, "attachments", a)
}

// Attachments returns a node's attachments, the released ones too. At most one is held.
func (s *Store) Attachments(ctx context.Context, nodeUUID string) (all []Attachment, err error) {
	err = s.list(ctx, &all, selectAttachments+" WHERE node_uuid = ? ORDER BY released_at", nodeUUID)
	return all, err
}

// ReleaseAttachment says that an attachment's ports are to go.
func (s *Store) ReleaseAttachment(ctx context.Context, id string) error {
	return s.do(ctx, "UPDATE attachments SET released_at = ? WHERE id = ? AND released_at = 0", run.Now(), id)
}

// MarkCleared records that a released attachment's ports have gone. It reports false if that was known.
func (s *Store) MarkCleared(ctx context.Context, id string) (bool, error) {
	marked, err := s.exec(ctx, "UPDATE attachments SET cleared = TRUE WHERE id = ? AND NOT cleared", id)
	return marked == 1, err
}

// ReleaseOrphans releases the attachments whose node has been deleted or whose run has ended.
func (s *Store) ReleaseOrphans(ctx context.Context) error {
	return s.do(ctx, `UPDATE attachments SET released_at = ? WHERE released_at = 0 AND (
		NOT EXISTS (SELECT 1 FROM nodes WHERE uuid = attachments.node_uuid) OR
		run_id <> '' AND NOT EXISTS (SELECT 1 FROM runs WHERE runs.id = attachments.run_id AND finished_at = 0))`, run.Now())
}

// Leftovers returns the released attachments that are not cleared, and all that were released before a time.
func (s *Store) Leftovers(ctx context.Context, before run.Time) (all []Attachment, err error) {
	err = s.list(ctx, &all, selectAttachments+" WHERE released_at <> 0 AND (NOT cleared OR released_at < ?) ORDER BY cleared, released_at", before)
	return all, err
}

// ForgetAttachment removes an attachment's row.
func (s *Store) ForgetAttachment(ctx context.Context, id string) error {
	return s.do(ctx, "DELETE FROM attachments WHERE id = ?", id)
}

// NetworkChange is one attempt to put a node on a network or to take it off.
type NetworkChange struct {
	ID           string              `db:"id"`
	NodeUUID     string              `db:"node_uuid"`
	RunID        string              `db:"run_id"` // of the inspection that it is part of, if any
	Action       string              `db:"action"`
	AttachmentID string              `db:"attachment_id"`
	ResumeState  node.ProvisionState `db:"resume_state"` // where a failed teardown leaves the node
	Detail       string              `db:"detail"`       // what Neutron last said
	Error        string              `db:"error"`
	StartedAt    run.Time            `db:"started_at"`
	FinishedAt   run.Time            `db:"finished_at"`
}

var selectNetworkChanges = selectFrom("network_changes", NetworkChange{})

// Open reports whether the change has yet to end.
func (c NetworkChange) Open() bool { return c.FinishedAt == 0 }

const networkChangesKept = 20

// AddNetworkChange stores a change, and drops the node's oldest. The caller has locked the node's row.
func (s *Store) AddNetworkChange(ctx context.Context, c NetworkChange) error {
	if _, err := s.insert(ctx, "network_changes", c); err != nil {
		return err
	}
	return s.do(ctx, `DELETE FROM network_changes WHERE node_uuid = ? AND finished_at <> 0 AND id NOT IN
		(SELECT id FROM network_changes WHERE node_uuid = ? ORDER BY started_at DESC LIMIT ?)`, c.NodeUUID, c.NodeUUID, networkChangesKept)
}

// NetworkChange finds a change by its ID.
func (s *Store) NetworkChange(ctx context.Context, id string) (c NetworkChange, err error) {
	err = s.get(ctx, &c, selectNetworkChanges+" WHERE id = ?", id)
	return c, missing(err, "network change %s was not found", id)
}

// NetworkChanges returns a node's recent changes, newest first.
func (s *Store) NetworkChanges(ctx context.Context, nodeUUID string) (all []NetworkChange, err error) {
	err = s.list(ctx, &all, selectNetworkChanges+" WHERE node_uuid = ? ORDER BY started_at DESC", nodeUUID)
	return all, err
}

// NoteNetworkChange records how an open change stands.
func (s *Store) NoteNetworkChange(ctx context.Context, id, detail string) error {
	return s.do(ctx, "UPDATE network_changes SET detail = ? WHERE id = ? AND finished_at = 0", detail, id)
}

// FinishNetworkChange shows a change's end. It reports false if the change had already ended.
func (s *Store) FinishNetworkChange(ctx context.Context, id, failure string) (bool, error) {
	ended, err := s.exec(ctx, "UPDATE network_changes SET error = ?, finished_at = ? WHERE id = ? AND finished_at = 0", failure, run.Now(), id)
	return ended == 1, err
}
