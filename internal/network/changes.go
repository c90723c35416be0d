package network

import (
	"context"
	"errors"
	"slices"

	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/run"
	"muster/internal/store"
)

// BeginForRun commits an inspection's AddInspection or RemoveInspection, and returns the
// input of its workflow: the zero Operation if there is nothing to do.
func (s *Service) BeginForRun(ctx context.Context, req run.Request, action string) (op run.Operation, err error) {
	change := store.NetworkChange{
		ID: req.Run + "/" + action, NodeUUID: req.Node, RunID: req.Run, Action: action,
		AttachmentID: req.Run, StartedAt: run.Now(),
	}
	err = editNode(ctx, s.Store, req.Node, func(tx *store.Store, n *node.Node) error {
		op = operation(change)
		if _, err := tx.NetworkChange(ctx, change.ID); !errors.Is(err, fault.NotFound) {
			return err // nil if an earlier attempt began it
		}
		prepare := releaseForRun
		if action == AddInspection {
			prepare = s.holdForRun
		}
		needed, err := prepare(ctx, tx, *n, req.Run)
		if err != nil {
			return err
		}
		if !needed {
			op = run.Operation{}
			return nil
		}
		return tx.AddNetworkChange(ctx, change)
	})
	return op, err
}

// holdForRun gives the run an attachment of its own, so that no other run can remove its ports.
func (s *Service) holdForRun(ctx context.Context, tx *store.Store, n node.Node, runID string) (bool, error) {
	r, err := tx.Run(ctx, runID)
	if err != nil {
		return false, err
	}
	if r.Decided() {
		return false, nil // Its machine will not boot any more.
	}
	if err := n.CheckInspectable(); err != nil {
		return false, err
	}
	if _, err := s.Config.Network(Inspection); err != nil {
		return false, fault.Invalid.Wrap(err)
	}
	if err := tx.CheckIdle(ctx, n.UUID); err != nil {
		return false, err
	}
	held, err := heldBy(ctx, tx, n.UUID)
	if err != nil {
		return false, err
	}
	if held.ID != "" && held.Network != Inspection {
		return false, stillOn(n, held.Network)
	}
	if err := tx.ReleaseAttachment(ctx, held.ID); err != nil {
		return false, err
	}
	return true, tx.AddAttachment(ctx, store.Attachment{ID: runID, NodeUUID: n.UUID, RunID: runID, Network: Inspection})
}

func releaseForRun(ctx context.Context, tx *store.Store, n node.Node, runID string) (bool, error) {
	// The attach is still open only if its workflow was terminated.
	if _, err := tx.FinishNetworkChange(ctx, runID+"/"+AddInspection, "the inspection ended first"); err != nil {
		return false, err
	}
	if err := tx.ReleaseAttachment(ctx, runID); err != nil {
		return false, err
	}
	attachments, err := tx.Attachments(ctx, n.UUID)
	return slices.ContainsFunc(attachments, func(a store.Attachment) bool { return a.ID == runID && !a.Cleared }), err
}

// End shows a change's result, and unlocks the node.
func (s *Service) End(ctx context.Context, op run.Operation, failure string) error {
	err := editNode(ctx, s.Store, op.NodeUUID, func(tx *store.Store, n *node.Node) error {
		first, err := tx.FinishNetworkChange(ctx, op.ID, failure)
		if err != nil {
			return err
		}
		if !first {
			return nil
		}
		change, err := tx.NetworkChange(ctx, op.ID)
		if err != nil {
			return err
		}
		next := n.TargetProvisionState
		if failure != "" {
			if err := tx.ReleaseAttachment(ctx, madeBy(change)); err != nil {
				return err
			}
			next = change.ResumeState
			if change.RunID == "" {
				n.LastError = change.Action + " failed: " + failure
			}
		}
		if change.ResumeState != "" {
			n.MoveTo(next, "", run.Now().Time())
		}
		_, err = tx.EndOperation(ctx, op.ID)
		return err
	})
	if errors.Is(err, fault.NotFound) {
		return nil // the change ended earlier, and the node has since been deleted
	}
	return err
}

// madeBy is the ID that an attachment has if this change made it. A failure undoes only that.
func madeBy(c store.NetworkChange) string {
	if c.RunID != "" {
		return c.RunID
	}
	return c.ID
}

// editNode runs edit under the node's lock, and then has the node show what it is waiting for.
func editNode(ctx context.Context, db Store, ident string, edit func(tx *store.Store, n *node.Node) error) error {
	return db.Atomically(ctx, func(tx *store.Store) error {
		_, err := tx.UpdateNode(ctx, ident, func(n *node.Node) error {
			if err := edit(tx, n); err != nil {
				return err
			}
			return showWaiting(ctx, tx, n)
		})
		return err
	})
}

const waitingKey = "waiting_for"

func showWaiting(ctx context.Context, tx *store.Store, n *node.Node) error {
	changes, err := tx.NetworkChanges(ctx, n.UUID)
	delete(n.DriverInternalInfo, waitingKey)
	if awaited := waitingFor(changes); len(awaited) > 0 {
		n.DriverInternalInfo[waitingKey] = awaited
	}
	return err
}

func waitingFor(changes []store.NetworkChange) []string {
	awaited := []string{}
	for _, change := range changes {
		if change.Open() {
			awaited = append(awaited, "network."+change.Action)
		}
	}
	return awaited
}

// heldBy returns what a node is meant to be on: the zero Attachment if nothing.
func heldBy(ctx context.Context, db Store, nodeUUID string) (store.Attachment, error) {
	attachments, err := db.Attachments(ctx, nodeUUID)
	if i := slices.IndexFunc(attachments, store.Attachment.Held); i >= 0 {
		return attachments[i], err
	}
	return store.Attachment{}, err
}
