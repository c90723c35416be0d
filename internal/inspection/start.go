package inspection

import (
	"context"
	"fmt"
	"time"

	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/run"
	"muster/internal/store"
)

const (
	// joinWindow is how long a waiting run absorbs repeated starts.
	joinWindow = 30 * time.Second
	// readyWait bounds how long a caller that boots the node itself is kept waiting.
	readyWait = 10 * time.Second
)

// Start is a request to inspect a node.
type Start struct {
	Node       string // UUID or name
	ManageBoot bool   // false: the caller powers the machine on and off
	ByVerb     bool   // the Bare Metal API's inspect verb, which moves the provision state too
}

// Start begins an inspection, or joins one that has just begun. It writes nothing to
// Ironic, which may hold the node's lock until we answer.
func (s *Service) Start(ctx context.Context, req Start) (run.Run, error) {
	defer s.Announce(ctx, req.Node)()
	n, err := s.Registry.Node(ctx, req.Node)
	if err != nil {
		return run.Run{}, err
	}
	if err := s.checkStart(ctx, n, req); err != nil {
		return run.Run{}, err
	}
	keys, warnings, err := s.lookupKeys(ctx, n)
	if err != nil {
		return run.Run{}, err
	}
	r := newRun(n, run.Inspection, run.Starting)
	r.ManageBoot, r.ByVerb = req.ManageBoot, req.ByVerb
	events := append([]run.Event{{Step: "start", Message: "inspection started; a report is recognised by " + DescribeKeys(keys)}}, warnings...)
	// A name that does not resolve is only a warning.
	if len(keys) == 0 && len(warnings) == 0 && !req.ByVerb && !s.Config.AutoDiscovery.Enabled {
		r.Outcome = run.Failed
		r.Error = fmt.Sprintf("node %s has no port and no usable BMC address, so its report could not be recognised; add a port with the MAC it boots from", n.Label())
		if !req.ManageBoot {
			return run.Run{}, fault.Invalid.Errorf("%s", r.Error)
		}
	}
	if r, err = s.commitStart(ctx, r, keys, events); err != nil || r.ManageBoot {
		return r, err
	}
	if s.attaches(n, req) {
		return s.awaitAttached(ctx, r)
	}
	return s.awaitReady(ctx, r)
}

func (s *Service) checkStart(ctx context.Context, n node.Node, req Start) error {
	onlyListens := !req.ManageBoot && s.Config.Inspection.PermitActive && n.ProvisionState.InService()
	if !n.ProvisionState.Inspectable() && !onlyListens {
		return fault.Invalid.Errorf("Invalid provision state for introspection: node %s is %q; make it manageable first", n.Label(), n.ProvisionState)
	}
	if _, err := s.Config.Neutron.Network("inspection"); err != nil && s.attaches(n, req) {
		return fault.Invalid.Errorf("node %s has network_interface=neutron, but %w", n.Label(), err)
	}
	if !req.ManageBoot {
		return nil
	}
	return s.Registry.CheckPower(ctx, n)
}

// commitStart stores the new run, or returns the one it joins.
func (s *Service) commitStart(ctx context.Context, wanted run.Run, keys []run.LookupKey, events []run.Event) (r run.Run, err error) {
	var last run.Run
	err = s.Store.Atomically(ctx, func(tx *store.Store) error {
		if last, err = tx.LockLatestRun(ctx, wanted.NodeUUID); err != nil {
			return err
		}
		if s.ownsNodes() { // a deletion must see the run, or the start must see the deletion
			if _, err := tx.LockNode(ctx, wanted.NodeUUID); err != nil {
				return err
			}
		}
		if wanted.ByVerb {
			if err := enterInspecting(ctx, tx, wanted.NodeUUID); err != nil {
				return err
			}
		}
		if !joins(wanted, last) {
			r, err = s.replace(ctx, tx, wanted, last, keys, events)
		} else if r = last; wanted.ByVerb {
			r, err = tx.Follow(ctx, last.ID)
		}
		return err
	})
	if err != nil || r.ID == last.ID {
		return r, err
	}
	if isOpen(last) {
		s.Courier.Send(last.ID)
	}
	s.Courier.Send(r.ID)
	s.Log.Info("inspection started", "node", r.Label(), "run", r.ID)
	return r, nil
}

func isOpen(r run.Run) bool { return r.ID != "" && r.Open() }

func joins(wanted, last run.Run) bool {
	if !isOpen(last) || last.Outcome != run.Undecided || last.ManageBoot != wanted.ManageBoot {
		return false
	}
	return last.State == run.Starting || run.Now().Sub(last.WaitingAt) < joinWindow
}

func (s *Service) replace(ctx context.Context, tx *store.Store, r, last run.Run, keys []run.LookupKey, events []run.Event) (run.Run, error) {
	r.StartedAt = max(run.Now(), last.StartedAt+1) // other hosts have other clocks
	if isOpen(last) {
		if last.Outcome == run.Reported {
			return r, fault.Invalid.Errorf("node %s is still %s its last report; start again when that has finished", r.Label(), last.State)
		}
		if _, err := tx.Decide(ctx, last.ID, run.Superseded, "Superseded by a newer inspection"); err != nil {
			return r, err
		}
		// The replaced run may no longer touch the node, so its duties pass on.
		r.LeftOn, r.ByVerb = last.OwesPowerOff(), r.ByVerb || last.ByVerb
	}
	r, err := tx.AddRun(ctx, r, last, keys)
	if err == nil {
		err = tx.Record(ctx, r.ID, events...)
	}
	if err != nil || r.ManageBoot || isOpen(last) || s.preparesNetwork() {
		return r, err
	}
	return tx.MarkWaiting(ctx, r.ID, s.Config.Inspection.Timeout, CallerBoots)
}

// CallerBoots is the event that ends a start with manage_boot=false.
var CallerBoots = run.Event{Step: "waiting", Message: "waiting for the ramdisk; the caller boots the machine"}

func (s *Service) preparesNetwork() bool {
	return s.Config.PXEFilter.Enabled() || s.ownsNodes() && s.Config.Neutron.InspectionNetwork != ""
}

// awaitReady gives the workflow time to open the filter, since the caller powers on as soon as we answer.
func (s *Service) awaitReady(ctx context.Context, r run.Run) (run.Run, error) {
	id := r.ID
	ready, err := await(ctx, readyWait, func() (done bool, err error) {
		if r.State == run.Starting {
			r, err = s.Store.Run(ctx, id)
		}
		return r.State != run.Starting, err
	})
	if ready || err != nil {
		return r, err
	}
	return s.Store.MarkWaiting(ctx, id, s.Config.Inspection.Timeout, run.Event{
		Level: run.Warning, Step: "waiting",
		Message: fmt.Sprintf("the network was not ready after %s; the caller boots the machine all the same", readyWait),
	})
}

func enterInspecting(ctx context.Context, tx *store.Store, nodeUUID string) error {
	_, err := tx.UpdateNode(ctx, nodeUUID, func(n *node.Node) error {
		if err := tx.CheckIdle(ctx, nodeUUID); err != nil {
			return err
		}
		if n.ProvisionState != node.Manageable && n.ProvisionState != node.InspectFailed {
			return fault.Invalid.Errorf("node %s is %q; inspect needs it manageable or inspect failed", n.Label(), n.ProvisionState)
		}
		now := run.Now().Time()
		n.MoveTo(node.Inspecting, node.Manageable, now)
		n.InspectionStartedAt, n.InspectionFinishedAt, n.LastError = now, time.Time{}, ""
		return nil
	})
	return err
}
