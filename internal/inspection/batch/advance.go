package batch

import (
	"context"
	"errors"
	"time"

	"muster/internal/inspection"
	"muster/internal/platform/fault"
	"muster/internal/run"
	"muster/internal/store"
)

// Progress is what a batch's workflow learns from one Advance.
type Progress struct {
	State  run.BatchState `json:"state"`
	Counts run.Counts     `json:"counts"`
	Ended  bool           `json:"ended,omitempty"`
	// Changed says that a member has started or ended, so that another may soon.
	Changed bool `json:"changed,omitempty"`
}

// startingLimit is how long one Advance goes on starting runs, before it looks for ended ones again.
const startingLimit = 5 * time.Second

// Advance notes the runs that have ended, and starts those that there is room for. Several may work on one batch at once.
func (s *Service) Advance(ctx context.Context, id string) (Progress, error) {
	st, err := s.settle(ctx, id)
	if err != nil {
		return Progress{}, err
	}
	progress := Progress{State: st.batch.State, Counts: st.counts, Ended: !st.batch.Open(), Changed: st.changed}
	switch st.batch.State {
	case run.BatchAborted:
		err = s.abortRuns(ctx, st.undecided)
	case run.BatchRunning:
		var moved bool
		moved, err = s.startMore(ctx, st)
		progress.Changed = progress.Changed || moved
	}
	return progress, err
}

// settled is a batch once its members are in line with their runs.
type settled struct {
	batch     run.Batch
	counts    run.Counts
	changed   bool
	byRack    map[string]int // running members
	undecided []string       // their runs that can still be aborted
}

func (s *Service) settle(ctx context.Context, id string) (st settled, err error) {
	b, err := s.Store.ChangeBatch(ctx, id, func(tx *store.Store, b *run.Batch) error {
		st = settled{byRack: map[string]int{}}
		if err := st.endMembers(ctx, tx, id); err != nil {
			return err
		}
		return follow(ctx, tx, b, &st.counts)
	})
	st.batch = b
	return st, err
}

func follow(ctx context.Context, tx *store.Store, b *run.Batch, counts *run.Counts) (err error) {
	*counts, err = tx.CountMembers(ctx, b.ID)
	if err == nil {
		b.Follow(*counts)
	}
	return err
}

func (st *settled) endMembers(ctx context.Context, tx *store.Store, batchID string) error {
	running, err := tx.Members(ctx, batchID, store.MemberPage{State: run.MemberRunning})
	if err != nil {
		return err
	}
	ids := make([]string, len(running))
	for i, m := range running {
		ids[i] = m.RunID
	}
	runs, err := tx.RunsByID(ctx, ids)
	if err != nil {
		return err
	}
	for _, m := range running {
		r := runs[m.RunID]
		if r.Exists() && r.Open() {
			st.byRack[m.Rack]++
			if !r.Decided() {
				st.undecided = append(st.undecided, r.ID)
			}
			continue
		}
		st.changed = true
		if err := tx.MoveMember(ctx, m.EndedBy(r), run.MemberRunning); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) abortRuns(ctx context.Context, ids []string) error {
	for _, id := range ids {
		_, err := s.Store.Decide(ctx, id, run.Aborted, run.AbortedText)
		if err != nil && !errors.Is(err, fault.NotFound) {
			return err
		}
		s.Outbox.SendRun(id)
	}
	return nil
}

// errNoRoom undoes a start, as the batch has been paused or filled since it was read.
var errNoRoom = errors.New("the batch has no room")

// startMore goes through the pending members in order, past those that must wait for their rack or their node.
func (s *Service) startMore(ctx context.Context, st settled) (moved bool, err error) {
	b := st.batch
	room := b.AtOnce - st.counts.Running
	isFull := func(rack string) bool { return b.PerRack > 0 && st.byRack[rack] >= b.PerRack }
	giveUp := time.Now().Add(startingLimit)
	page := store.MemberPage{State: run.MemberPending}
	for room > 0 {
		page.Limit = room
		page.SkipRacks = nil
		for rack := range st.byRack {
			if isFull(rack) {
				page.SkipRacks = append(page.SkipRacks, rack)
			}
		}
		pending, err := s.Store.Members(ctx, b.ID, page)
		if err != nil || len(pending) == 0 {
			return moved, err
		}
		for _, m := range pending {
			if moved && time.Now().After(giveUp) {
				return true, nil
			}
			page.After = m.Position
			if isFull(m.Rack) {
				break // The next page leaves this rack out.
			}
			state, err := s.takeTurn(ctx, b, m)
			if errors.Is(err, errNoRoom) {
				return moved, nil
			}
			if err != nil {
				return moved, err
			}
			moved = moved || state != run.MemberPending
			if state == run.MemberRunning {
				room--
				st.byRack[m.Rack]++
			}
		}
	}
	return moved, nil
}

// takeTurn checks a member's node again, and starts its run. It returns the member's new state.
func (s *Service) takeTurn(ctx context.Context, b run.Batch, m run.Member) (run.MemberState, error) {
	n, err := s.Registry.Node(ctx, m.NodeUUID)
	if err == nil {
		if reason := WhyLeftOut(n, b.Method); reason != "" {
			return s.endWithoutRun(ctx, ended(m, run.MemberSkipped, reason))
		}
		claim := func(tx *store.Store, added run.Run) error { return claimPlace(ctx, tx, m, added) }
		if b.Method == run.FromBMC {
			_, err = s.Starter.StartOutOfBandOn(ctx, n, claim)
		} else {
			o := optionsOf(b)
			start := inspection.Start{ManageBoot: true, Tests: o.Tests, TestDuration: time.Duration(o.TestSeconds) * time.Second, Claim: claim}
			_, err = s.Starter.StartOn(ctx, n, start)
		}
	}
	switch {
	case err == nil:
		return run.MemberRunning, nil
	case errors.Is(err, inspection.ErrBusy):
		return run.MemberPending, nil // It waits for that run to end, which every run does.
	case errors.Is(err, fault.NotFound):
		return s.endWithoutRun(ctx, ended(m, run.MemberSkipped, "it was deleted"))
	case errors.Is(err, fault.Conflict):
		return s.endWithoutRun(ctx, ended(m, run.MemberSkipped, err.Error()))
	case errors.Is(err, fault.Invalid):
		return s.endWithoutRun(ctx, ended(m, run.MemberFailed, err.Error()))
	}
	return run.MemberPending, err
}

// claimPlace holds the limits under the batch's lock, whatever the caller had read.
func claimPlace(ctx context.Context, tx *store.Store, m run.Member, added run.Run) error {
	_, err := tx.ChangeBatch(ctx, m.BatchID, func(tx *store.Store, b *run.Batch) error {
		running, inRack, err := tx.CountRunning(ctx, b.ID, m.Rack)
		if err != nil {
			return err
		}
		if b.State != run.BatchRunning || running >= b.AtOnce || b.PerRack > 0 && inRack >= b.PerRack {
			return errNoRoom
		}
		m.State = run.MemberRunning
		m.RunID = added.ID
		m.StartedAt = added.StartedAt
		if err := leavePending(ctx, tx, m); err != nil {
			return err
		}
		if err := tx.SetRunBatch(ctx, added.ID, b.ID); err != nil {
			return err
		}
		return tx.Record(ctx, added.ID, run.Event{Step: "start", Message: "started by batch " + b.ID})
	})
	return err
}

// endWithoutRun gives errNoRoom once the batch has stopped running, which a failure may bring about.
func (s *Service) endWithoutRun(ctx context.Context, m run.Member) (run.MemberState, error) {
	_, err := s.Store.ChangeBatch(ctx, m.BatchID, func(tx *store.Store, b *run.Batch) error {
		if b.State != run.BatchRunning {
			return errNoRoom
		}
		if err := leavePending(ctx, tx, m); err != nil || m.State != run.MemberFailed || b.MaxFailures == 0 {
			return err
		}
		return follow(ctx, tx, b, new(run.Counts))
	})
	return m.State, err
}

func leavePending(ctx context.Context, tx *store.Store, m run.Member) error {
	err := tx.MoveMember(ctx, m, run.MemberPending)
	if errors.Is(err, fault.Conflict) {
		return errNoRoom // Another Advance has taken the member.
	}
	return err
}
