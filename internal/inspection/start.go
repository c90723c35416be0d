package inspection

import (
	"context"
	"fmt"
	"time"

	"muster/internal/node"
	"muster/internal/platform/fault"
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
func (s *Service) Start(ctx context.Context, req Start) (store.Run, error) {
	defer s.Announce(ctx, req.Node)()
	n, err := s.Registry.Node(ctx, req.Node)
	if err != nil {
		return store.Run{}, err
	}
	if err := s.checkStart(ctx, n, req); err != nil {
		return store.Run{}, err
	}
	keys, warnings, err := s.lookupKeys(ctx, n)
	if err != nil {
		return store.Run{}, err
	}
	run := newRun(n, store.Inspection, store.Starting)
	run.ManageBoot, run.ByVerb = req.ManageBoot, req.ByVerb
	events := append([]store.Event{{Step: "start", Message: "inspection started; a report is recognised by " + DescribeKeys(keys)}}, warnings...)
	// A name that does not resolve is only a warning.
	if len(keys) == 0 && len(warnings) == 0 && !req.ByVerb && !s.Config.AutoDiscovery.Enabled {
		run.Outcome = store.Failed
		run.Error = fmt.Sprintf("node %s has no port and no usable BMC address, so its report could not be recognised; add a port with the MAC it boots from", n.Label())
		if !req.ManageBoot {
			return store.Run{}, fault.Invalid.Errorf("%s", run.Error)
		}
	}
	if run, err = s.commitStart(ctx, run, keys, events); err != nil || run.ManageBoot {
		return run, err
	}
	if s.attaches(n, req) {
		return s.awaitAttached(ctx, run)
	}
	return s.awaitReady(ctx, run)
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
func (s *Service) commitStart(ctx context.Context, wanted store.Run, keys []store.LookupKey, events []store.Event) (run store.Run, err error) {
	var last store.Run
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
			run, err = s.replace(ctx, tx, wanted, last, keys, events)
		} else if run = last; wanted.ByVerb {
			run, err = tx.Follow(ctx, last.ID)
		}
		return err
	})
	if err != nil || run.ID == last.ID {
		return run, err
	}
	if isOpen(last) {
		s.Courier.Send(last.ID)
	}
	s.Courier.Send(run.ID)
	s.Log.Info("inspection started", "node", run.Label(), "run", run.ID)
	return run, nil
}

func isOpen(run store.Run) bool { return run.ID != "" && run.Open() }

func joins(wanted, last store.Run) bool {
	if !isOpen(last) || last.Outcome != store.Undecided || last.ManageBoot != wanted.ManageBoot {
		return false
	}
	return last.State == store.Starting || store.Now().Sub(last.WaitingAt) < joinWindow
}

func (s *Service) replace(ctx context.Context, tx *store.Store, run, last store.Run, keys []store.LookupKey, events []store.Event) (store.Run, error) {
	run.StartedAt = max(store.Now(), last.StartedAt+1) // other hosts have other clocks
	if isOpen(last) {
		if last.Outcome == store.Reported {
			return run, fault.Invalid.Errorf("node %s is still %s its last report; start again when that has finished", run.Label(), last.State)
		}
		if _, err := tx.Decide(ctx, last.ID, store.Superseded, "Superseded by a newer inspection"); err != nil {
			return run, err
		}
		// The replaced run may no longer touch the node, so its duties pass on.
		run.LeftOn, run.ByVerb = last.OwesPowerOff(), run.ByVerb || last.ByVerb
	}
	run, err := tx.AddRun(ctx, run, last, keys)
	if err == nil {
		err = tx.Record(ctx, run.ID, events...)
	}
	if err != nil || run.ManageBoot || isOpen(last) || s.preparesNetwork() {
		return run, err
	}
	return tx.MarkWaiting(ctx, run.ID, s.Config.Inspection.Timeout, CallerBoots)
}

// CallerBoots is the event that ends a start with manage_boot=false.
var CallerBoots = store.Event{Step: "waiting", Message: "waiting for the ramdisk; the caller boots the machine"}

func (s *Service) preparesNetwork() bool {
	return s.Config.PXEFilter.Enabled() || s.ownsNodes() && s.Config.Neutron.InspectionNetwork != ""
}

// awaitReady gives the workflow time to open the filter, since the caller powers on as soon as we answer.
func (s *Service) awaitReady(ctx context.Context, run store.Run) (store.Run, error) {
	id := run.ID
	ready, err := await(ctx, readyWait, func() (done bool, err error) {
		if run.State == store.Starting {
			run, err = s.Store.Run(ctx, id)
		}
		return run.State != store.Starting, err
	})
	if ready || err != nil {
		return run, err
	}
	return s.Store.MarkWaiting(ctx, id, s.Config.Inspection.Timeout, store.Event{
		Level: store.Warning, Step: "waiting",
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
		now := store.Now().Time()
		n.MoveTo(node.Inspecting, node.Manageable, now)
		n.InspectionStartedAt, n.InspectionFinishedAt, n.LastError = now, time.Time{}, ""
		return nil
	})
	return err
}
