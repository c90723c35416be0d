package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"muster/internal/node"
	"muster/internal/node/audit"
	"muster/internal/platform/fault"
	"muster/internal/run"
)

// auditHead is the first row of an entry.
type auditHead struct {
	ID           string        `db:"id"`
	Position     int           `db:"position"`
	NodeUUID     string        `db:"node_uuid"`
	NodeName     string        `db:"node_name"`
	NodeWhat     string        `db:"node_what"`
	At           run.Time      `db:"at"`
	User         string        `db:"user_name"`
	Auth         string        `db:"auth"`
	UserID       string        `db:"user_id"`
	Project      string        `db:"project"`
	ProjectID    string        `db:"project_id"`
	From         string        `db:"from_address"`
	ForwardedFor string        `db:"forwarded_for"`
	Request      string        `db:"request"`
	Outcome      audit.Outcome `db:"outcome"`
	What         string        `db:"what"`
	NodeCount    int           `db:"node_count"`
}

// auditNode is what any row says of its node.
type auditNode struct {
	ID       string `db:"id"`
	Position int    `db:"position"`
	UUID     string `db:"node_uuid"`
	Name     string `db:"node_name"`
	What     string `db:"node_what"`
}

var (
	selectAuditHeads = selectFrom("audit", auditHead{})
	selectAuditNodes = selectFrom("audit", auditNode{})
)

// auditIDAt sorts after the IDs of all earlier entries, and before all others.
func auditIDAt(at run.Time) string { return fmt.Sprintf("%016x", int64(max(at, 0))) }

// newAuditID has a random part, as two processes may write in the same microsecond.
func newAuditID(at run.Time) string { return fmt.Sprintf("%s%08x", auditIDAt(at), rand.Uint32()) }

func (s *Store) addAuditEntry(ctx context.Context, e audit.Entry) error {
	head := auditHead{
		ID: e.ID, At: run.At(e.At), Outcome: e.Outcome, What: e.What, NodeCount: len(e.Nodes),
		User: e.User, Auth: e.Auth, UserID: e.UserID, Project: e.Project, ProjectID: e.ProjectID,
		From: e.From, ForwardedFor: e.ForwardedFor, Request: e.Request,
	}
	var others []auditNode
	for i, n := range e.Nodes {
		if i == 0 {
			head.NodeUUID, head.NodeName, head.NodeWhat = n.UUID, n.Name, n.What
			continue
		}
		others = append(others, auditNode{ID: e.ID, Position: i, UUID: n.UUID, Name: n.Name, What: n.What})
	}
	if err := insertAll(ctx, s, "audit", []auditHead{head}); err != nil {
		return err
	}
	return insertAll(ctx, s, "audit", others)
}

// AuditOutside records a change that send makes in another system, which can share no transaction with us. The entry is
// committed first, with the outcome unknown, so nothing is sent unrecorded. Without an origin in ctx it only calls send.
func (s *Store) AuditOutside(ctx context.Context, changed audit.Node, send func() error) error {
	origin, audited := audit.OriginOf(ctx)
	if !audited {
		return send()
	}
	now := run.Now()
	entry := audit.Entry{ID: newAuditID(now), At: now.Time(), Origin: origin, Outcome: audit.Unknown, Nodes: []audit.Node{changed}}
	if err := s.Atomically(ctx, func(tx *Store) error { return tx.addAuditEntry(ctx, entry) }); err != nil {
		return err
	}
	sendErr := send()
	if outcome := outcomeOf(sendErr); outcome != audit.Unknown {
		// If this fails the outcome stays unknown, which is no reason to tell the caller that the change has failed.
		_ = s.do(context.WithoutCancel(ctx), "UPDATE audit SET outcome = ? WHERE id = ? AND position = 0", outcome, entry.ID)
	}
	return sendErr
}

func outcomeOf(err error) audit.Outcome {
	switch {
	case err == nil:
		return audit.Done
	case errors.Is(err, fault.Unavailable), fault.KindOf(err) == fault.Internal:
		return audit.Unknown
	}
	return audit.Failed
}

// auditPageNodes bounds the memory of a page. It ends with the entry that takes it past this many nodes.
const auditPageNodes = 10_000

// AuditEntries returns a page of the trail. Holder is the UUID of the node that now has the name q.Node, if any does.
func (s *Store) AuditEntries(ctx context.Context, q audit.Query, holder string) (audit.Page, error) {
	nodeUUIDs, err := s.auditedAs(ctx, q.Node, holder)
	if err != nil {
		return audit.Page{}, err
	}
	w := auditFilter(q, nodeUUIDs)
	var heads []auditHead
	if err := s.list(ctx, &heads, selectAuditHeads+w.String()+" ORDER BY id DESC LIMIT ?", append(w.args, q.Limit+1)...); err != nil {
		return audit.Page{}, err
	}
	page := audit.Page{Entries: []audit.Entry{}}
	nodesRead := 0
	for i, head := range heads {
		if i == q.Limit || nodesRead >= auditPageNodes {
			page.Next = heads[i-1].ID
			break
		}
		entry := head.entry()
		entry.Nodes, err = s.auditNodes(ctx, head, nodeUUIDs, q.MaxNodes)
		if err != nil {
			return audit.Page{}, err
		}
		nodesRead += len(entry.Nodes)
		page.Entries = append(page.Entries, entry)
	}
	return page, nil
}

// auditedAs returns the UUIDs of the nodes that a UUID or a name has stood for. It is nil for no name.
func (s *Store) auditedAs(ctx context.Context, ident, holder string) (uuids []string, err error) {
	if ident == "" {
		return nil, nil
	}
	if uuid, isUUID := node.ParseUUID(ident); isUUID {
		return []string{uuid}, nil
	}
	if err := s.list(ctx, &uuids, "SELECT DISTINCT node_uuid FROM audit WHERE node_name = ?", ident); err != nil {
		return nil, err
	}
	if holder != "" {
		uuids = append(uuids, holder)
	}
	if len(uuids) == 0 {
		return nil, fault.NotFound.Errorf("no node is named %.255s, and none was in the audit trail", ident)
	}
	return uuids, nil
}

func auditFilter(q audit.Query, nodeUUIDs []string) *where {
	var w where
	w.and("position = 0")
	if nodeUUIDs != nil {
		w.and("id IN (SELECT id FROM audit WHERE node_uuid IN "+placeholders(len(nodeUUIDs))+")", asArgs(nodeUUIDs)...)
	}
	if q.User != "" {
		w.and("(user_name = ? OR user_id = ?)", q.User, q.User)
	}
	if !q.Since.IsZero() {
		w.and("id > ?", auditIDAt(run.At(q.Since)))
	}
	if !q.Until.IsZero() {
		w.and("id < ?", auditIDAt(run.At(q.Until)))
	}
	if q.Marker != "" {
		w.and("id < ?", q.Marker)
	}
	return &w
}

func (h auditHead) entry() audit.Entry {
	ofNodes := h.NodeWhat
	if h.NodeCount > 1 {
		ofNodes = fmt.Sprintf("%d nodes changed", h.NodeCount)
	}
	return audit.Entry{
		ID: h.ID, At: h.At.Time(), Outcome: h.Outcome, What: cmp.Or(h.What, ofNodes), NodeCount: h.NodeCount,
		Origin: audit.Origin{
			Actor: audit.Actor{User: h.User, Auth: h.Auth, UserID: h.UserID, Project: h.Project, ProjectID: h.ProjectID},
			From:  h.From, ForwardedFor: h.ForwardedFor, Request: h.Request,
		},
	}
}

// auditNodes reads an entry's nodes: those among some UUIDs, or else the first few, or with a limit of 0 all.
func (s *Store) auditNodes(ctx context.Context, head auditHead, among []string, limit int) ([]audit.Node, error) {
	if head.NodeCount <= 1 {
		return slices.Repeat([]audit.Node{{UUID: head.NodeUUID, Name: head.NodeName, What: head.NodeWhat}}, head.NodeCount), nil
	}
	var w where
	w.and("id = ?", head.ID)
	if among != nil {
		w.and("node_uuid IN "+placeholders(len(among)), asArgs(among)...)
	} else if limit > 0 {
		w.and("position < ?", limit)
	}
	var rows []auditNode
	if err := s.list(ctx, &rows, selectAuditNodes+w.String(), w.args...); err != nil {
		return nil, err
	}
	// With ORDER BY, SQLite would read all of a large entry in place of one node's row.
	slices.SortFunc(rows, func(a, b auditNode) int { return a.Position - b.Position })
	return convert(rows, func(row auditNode) (audit.Node, error) {
		return audit.Node{UUID: row.UUID, Name: row.Name, What: row.What}, nil
	})
}

// PruneAudit removes the entries from before a time, and returns how many.
func (s *Store) PruneAudit(ctx context.Context, before run.Time) (removed int, err error) {
	err = s.forMaintenance().Atomically(ctx, func(tx *Store) error {
		if err := tx.get(ctx, &removed, "SELECT COUNT(*) FROM audit WHERE position = 0 AND id < ?", auditIDAt(before)); err != nil {
			return err
		}
		return tx.do(ctx, "DELETE FROM audit WHERE id < ?", auditIDAt(before))
	})
	return removed, err
}
