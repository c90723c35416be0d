package network

import (
	"context"
	"errors"
	"time"

	"muster/internal/network/neutron"
	"muster/internal/platform/fault"
	"muster/internal/run"
	"muster/internal/store"
)

// Neutron is what we ask of it. See neutron.Client.
type Neutron interface {
	NetworkID(ctx context.Context, ident string) (string, error)
	Named(ctx context.Context, name string) ([]neutron.Port, error)
	WithIDs(ctx context.Context, ids []string) ([]neutron.Port, error)
	Create(ctx context.Context, networkID, name string, binding neutron.Binding, dhcpOptions []string) error
	Delete(ctx context.Context, p neutron.Port) error
	Bind(ctx context.Context, p neutron.Port, binding neutron.Binding) error
	Unbind(ctx context.Context, p neutron.Port) error
	Reset(ctx context.Context, p neutron.Port) error
}

// Progress is how a change stands. It carries the settings that its workflow cannot read.
type Progress struct {
	Done       bool          `json:"done,omitempty"`
	Detail     string        `json:"detail"`
	Timeout    time.Duration `json:"timeout"`
	PollPeriod time.Duration `json:"poll_period"`
}

// Advance asks Neutron for whatever a change still lacks, and says how the change then stands.
// A retryable failure in Neutron is no error here: the change goes on until its time is up.
func (s *Service) Advance(ctx context.Context, op run.Operation) (Progress, error) {
	progress := Progress{Timeout: s.Config.Timeout, PollPeriod: s.Config.PollPeriod}
	change, err := s.Store.NetworkChange(ctx, op.ID)
	if err != nil {
		return progress, err
	}
	if change.Error != "" {
		return progress, fault.Invalid.Errorf("%s", change.Error)
	}
	if !change.Open() {
		progress.Done = true
		return progress, nil
	}
	event := run.Event{Step: run.StepNetwork}
	progress.Done, progress.Detail, err = s.advance(ctx, change)
	if err != nil {
		if !fault.KindOf(err).Retryable() || ctx.Err() != nil {
			return progress, err
		}
		progress.Done = false
		progress.Detail = err.Error()
		event.Level = run.Retry
	}
	if progress.Detail == change.Detail {
		return progress, nil
	}
	event.Message = change.Action + ": " + progress.Detail
	s.Log.Info("changing a network", "node", change.NodeUUID, "action", change.Action, "detail", progress.Detail)
	return progress, s.Store.Atomically(ctx, func(tx *store.Store) error {
		if err := tx.NoteNetworkChange(ctx, change.ID, progress.Detail); err != nil {
			return err
		}
		if change.RunID == "" {
			return nil // Only an inspection has a timeline.
		}
		return tx.Record(ctx, change.RunID, event)
	})
}

func (s *Service) advance(ctx context.Context, change store.NetworkChange) (done bool, detail string, err error) {
	action, err := findAction(change.Action)
	if err != nil {
		return false, "", err
	}
	// Before a node joins a network, it leaves all that it was released from.
	remaining, err := s.clearReleased(ctx, change.NodeUUID, func(a store.Attachment) bool {
		return action.Attaches() || a.Network == action.Network
	})
	if err != nil {
		return false, "", err
	}
	if remaining != "" {
		return false, remaining, nil
	}
	if !action.Attaches() {
		return true, "no port is left", nil
	}
	held, err := heldBy(ctx, s.Store, change.NodeUUID)
	if err != nil {
		return false, "", err
	}
	if held.ID != change.AttachmentID {
		return false, "", fault.Conflict.Errorf("the change was called off")
	}
	links, err := s.attach(ctx, held)
	if err != nil {
		return false, "", err
	}
	return checkGoal(action.goal, links)
}

// Undo removes the ports of a change that has failed.
func (s *Service) Undo(ctx context.Context, op run.Operation) error {
	change, err := s.Store.NetworkChange(ctx, op.ID)
	if err != nil {
		return err
	}
	action, err := findAction(change.Action)
	if err != nil {
		return err
	}
	if !change.Open() || !action.Attaches() {
		return nil
	}
	if err := s.Store.ReleaseAttachment(ctx, madeBy(change)); err != nil {
		return err
	}
	remaining, err := s.clearReleased(ctx, change.NodeUUID, func(a store.Attachment) bool { return a.ID == madeBy(change) })
	if err == nil && remaining != "" {
		err = fault.Locked.Errorf("%s", remaining)
	}
	return err
}

// lateness is how long after we gave up on a request Neutron might still carry it out, in request timeouts.
const lateness = 10

// Repair removes the ports that are no longer wanted, and returns how many attachments it
// cleared. It looks at each once more before it forgets it, in case a port came late.
func (s *Service) Repair(ctx context.Context) (cleared int, err error) {
	if err := s.Store.ReleaseOrphans(ctx); err != nil {
		return 0, err
	}
	settled := run.Now().Add(-lateness * s.Config.RequestTimeout)
	leftovers, err := s.Store.Leftovers(ctx, settled)
	problems := []error{err}
	for _, a := range leftovers {
		remaining, err := s.clear(ctx, a)
		problems = append(problems, err)
		if err != nil || remaining != "" {
			continue
		}
		if !a.Cleared {
			cleared++
			s.Log.Info("removed the ports that were left on a network", "node", a.NodeUUID, "network", a.Network)
		}
		if a.ReleasedAt < settled {
			problems = append(problems, s.Store.ForgetAttachment(ctx, a.ID))
		}
	}
	return cleared, errors.Join(problems...)
}
