package inspection

import (
	"context"
	"fmt"
	"time"

	"muster/internal/hardware/health"
	"muster/internal/inspection/lookup"
	"muster/internal/node"
	"muster/internal/node/summary"
	"muster/internal/platform/fault"
	"muster/internal/run"
	"muster/internal/store"
)

// joinWindow is how long a repeated start joins a waiting run. A later one supersedes it.
const joinWindow = 30 * time.Second

// Start is a request to inspect a node.
type Start struct {
	Node       string // UUID or name
	ManageBoot bool   // false: the caller powers the machine on and off
	ByVerb     bool   // the Bare Metal API's inspect verb, which moves the provision state too

	Tests        []health.Test
	TestDuration time.Duration // of each; 0 is health.DefaultDuration

	// Claim makes the start that of a batch.
	Claim Claim
}

// Claim is called in the transaction that adds a run, and undoes it by an error. A start with
// one never joins or supersedes an open run: it gives ErrBusy.
type Claim func(tx *store.Store, added run.Run) error

// ErrBusy says that a node has an inspection already.
var ErrBusy = fault.Conflict.Errorf("the node is being inspected")

// newRun is a run that has yet to be committed, with what is stored beside it.
type newRun struct {
	run.Run
	rack   string
	keys   []run.LookupKey
	events []run.Event
	tests  run.Testing
	media  run.Media
	claim  Claim
}

// runOn returns a run that begins now. Its workflow is named after the node once no old process can be looking for it.
func (s *Service) runOn(ctx context.Context, n node.Node, kind run.Kind, state run.State) (newRun, error) {
	wanted := newRun{Run: run.New(n.UUID, n.Name, kind, state), rack: summary.ExtraOf(n.Extra).Rack()}
	upgraded, err := s.Store.UpgradeComplete(ctx)
	if upgraded {
		wanted.ID = run.NewNamedID()
	}
	return wanted, err
}

// Start begins an inspection, or joins one that has just begun. It writes nothing to
// Ironic, which may hold the node's lock until we answer.
func (s *Service) Start(ctx context.Context, req Start) (run.Run, error) {
	removePending, err := s.notePendingStart(ctx, req.Node)
	if err != nil {
		return run.Run{}, err
	}
	defer removePending()
	n, err := s.Registry.Node(ctx, req.Node)
	if err != nil {
		return run.Run{}, err
	}
	return s.StartOn(ctx, n, req)
}

// StartOn is Start for a node that has just been read.
func (s *Service) StartOn(ctx context.Context, n node.Node, req Start) (run.Run, error) {
	if err := s.checkStart(ctx, n, req); err != nil {
		return run.Run{}, err
	}
	wanted, err := s.prepareRun(ctx, n, req)
	if err != nil {
		return run.Run{}, err
	}
	started, err := s.commitStart(ctx, wanted)
	if err != nil {
		return started, err
	}
	if started.ManageBoot {
		return started, nil
	}
	// The caller powers the machine on as soon as we answer.
	if s.Registry.NeedsInspectionNetwork(n, req.ManageBoot) {
		return s.awaitAttached(ctx, started)
	}
	return s.awaitFilter(ctx, started)
}

// onlyListens reports whether a start waits for the report of a machine that stays in service.
func onlyListens(n node.Node, req Start) bool { return !req.ManageBoot && n.ProvisionState.InService() }

func (s *Service) checkStart(ctx context.Context, n node.Node, req Start) error {
	mayListen := s.Config.Inspection.PermitActive && onlyListens(n, req)
	if !n.ProvisionState.Startable() && !mayListen {
		return fault.Invalid.Errorf("Invalid provision state for introspection: node %s is %q; make it manageable first", n.Label(), n.ProvisionState)
	}
	if err := s.Registry.CheckNotInUse(n); err != nil {
		return err
	}
	if s.Registry.NeedsInspectionNetwork(n, req.ManageBoot) {
		if _, err := s.Config.Neutron.Network("inspection"); err != nil {
			return fault.Invalid.Errorf("node %s has network_interface=neutron, but %w", n.Label(), err)
		}
	}
	if !req.ManageBoot {
		return nil
	}
	return s.Registry.CheckPower(ctx, n)
}

func (s *Service) prepareRun(ctx context.Context, n node.Node, req Start) (newRun, error) {
	keys, warnings, err := s.finder().KeysOf(ctx, n)
	if err != nil {
		return newRun{}, err
	}
	started := run.Event{Step: "start", Message: "inspection started; a report is recognised by " + lookup.DescribeKeys(keys)}
	wanted, err := s.runOn(ctx, n, run.Inspection, run.Starting)
	if err != nil {
		return newRun{}, err
	}
	wanted.keys = keys
	wanted.events = append([]run.Event{started}, warnings...)
	wanted.tests, err = testingOf(n, req)
	if err != nil {
		return newRun{}, err
	}
	if wanted.tests.Tests != "" {
		wanted.events = append(wanted.events, run.Event{Step: run.StepTests, Message: "tests asked for: " + describeTests(wanted.tests)})
	}
	wanted.ManageBoot = req.ManageBoot
	wanted.ByVerb = req.ByVerb
	wanted.claim = req.Claim
	if onlyListens(n, req) {
		wanted.Kind = run.InService // The PXE filter stays closed for this kind.
	}
	if err := s.planMedia(ctx, n, &wanted); err != nil {
		return newRun{}, err
	}

	// A BMC whose name does not resolve gives a warning in place of a key, and does not fail the run.
	recognisable := len(keys) > 0 || len(warnings) > 0 || req.ByVerb || wanted.media.Exists() || s.Config.AutoDiscovery.Enabled
	if recognisable {
		return wanted, nil
	}
	problem := fmt.Sprintf("node %s has no port and no usable BMC address, so its report could not be recognised; add a port with the MAC it boots from, or read its MACs with `muster inspect --method bmc`", n.Label())
	if !req.ManageBoot {
		return newRun{}, fault.Invalid.Errorf("%s", problem)
	}
	wanted.Outcome = run.Failed
	wanted.Error = problem
	return wanted, nil
}

// commitStart stores the new run, or returns the one that it joins.
func (s *Service) commitStart(ctx context.Context, wanted newRun) (started run.Run, err error) {
	var last run.Run
	err = s.Store.Atomically(ctx, func(tx *store.Store) error {
		last, err = tx.LockLatestRun(ctx, wanted.NodeUUID)
		if err != nil {
			return err
		}
		// Either a deletion sees the new run, or we see the deletion.
		if err := s.Registry.LockNode(ctx, tx, wanted.NodeUUID); err != nil {
			return err
		}
		if wanted.ByVerb {
			if err := enterInspecting(ctx, tx, wanted.NodeUUID); err != nil {
				return err
			}
		}
		if wanted.claim != nil {
			started, err = s.addClaimed(ctx, tx, wanted, last)
			return err
		}
		sameTests, err := hasTests(ctx, tx, last, wanted.tests)
		switch {
		case err != nil:
		case !joins(wanted.Run, last) || !sameTests:
			started, err = s.addAfter(ctx, tx, wanted, last)
		case wanted.ByVerb:
			started, err = tx.MarkByVerb(ctx, last.ID)
		default:
			started = last
		}
		return err
	})
	if err != nil {
		return started, err
	}
	if joined := started.ID == last.ID; joined {
		return started, nil
	}
	if isOpen(last) {
		s.Outbox.SendRun(last.ID)
	}
	if started.ManageBoot {
		s.Outbox.SendBoot(started.ID)
	} else {
		s.Outbox.SendRun(started.ID)
	}
	s.Log.Info("inspection started", "node", started.Label(), "run", started.ID)
	return started, nil
}

func (s *Service) addClaimed(ctx context.Context, tx *store.Store, wanted newRun, last run.Run) (run.Run, error) {
	if isOpen(last) {
		return run.Run{}, ErrBusy
	}
	added, err := s.addAfter(ctx, tx, wanted, last)
	if err != nil {
		return added, err
	}
	return added, wanted.claim(tx, added)
}

func joins(wanted, last run.Run) bool {
	if !isOpen(last) || last.Decided() || last.ManageBoot != wanted.ManageBoot || last.Kind != wanted.Kind {
		return false
	}
	return last.State == run.Starting || run.Now().Sub(last.WaitingAt) < joinWindow
}

// hasTests reports whether a run makes the tests that a start asks for, if that asks for any.
func hasTests(ctx context.Context, tx *store.Store, r run.Run, wanted run.Testing) (bool, error) {
	if wanted.Tests == "" {
		return true, nil
	}
	t, err := tx.Tests(ctx, r.ID)
	return t.Tests == wanted.Tests && t.Seconds == wanted.Seconds, err
}

// addAfter stores a new run, and supersedes the last one if that is open.
func (s *Service) addAfter(ctx context.Context, tx *store.Store, wanted newRun, last run.Run) (run.Run, error) {
	wanted.StartedAt = startTimeAfter(last)
	if isOpen(last) {
		if wanted.Kind == run.OutOfBand {
			// It must not cut a boot short, and could not take over the duty to power off.
			return run.Run{}, errStillOpen(wanted.Run, last)
		}
		if last.Outcome == run.Reported {
			return run.Run{}, fault.Invalid.Errorf("node %s is still %s its last report; start again when that has finished", wanted.Label(), last.State)
		}
		if _, err := tx.Decide(ctx, last.ID, run.Superseded, "Superseded by a newer inspection"); err != nil {
			return run.Run{}, err
		}
		// The superseded run may no longer touch the node, so its duties pass to the new one.
		wanted.LeftOn = last.OwesPowerOff()
		wanted.ByVerb = wanted.ByVerb || last.ByVerb
	}
	added, err := tx.AddRun(ctx, wanted.Run, last, wanted.keys)
	if err != nil {
		return added, err
	}
	if err := tx.SetRunRack(ctx, added.ID, wanted.rack); err != nil {
		return added, err
	}
	if err := tx.Record(ctx, added.ID, wanted.events...); err != nil {
		return added, err
	}
	if wanted.tests.Tests != "" {
		wanted.tests.RunID = added.ID
		if err := tx.AddTests(ctx, wanted.tests); err != nil {
			return added, err
		}
	}
	if wanted.media.Exists() {
		wanted.media.RunID = added.ID
		if err := tx.AddMedia(ctx, wanted.media); err != nil {
			return added, err
		}
	}
	needsWorkflow := added.ManageBoot || isOpen(last) || s.PreparesNetwork
	if needsWorkflow && added.Kind == run.Inspection || added.Kind == run.OutOfBand {
		return added, nil
	}
	// The workflow has nothing to do before the machine boots, so the caller need not wait for it.
	return tx.MarkWaiting(ctx, added.ID, s.Config.Inspection.Timeout, run.CallerBoots)
}

func enterInspecting(ctx context.Context, tx *store.Store, nodeUUID string) error {
	_, err := tx.UpdateNode(ctx, nodeUUID, func(n *node.Node) error {
		if err := tx.CheckIdle(ctx, nodeUUID); err != nil {
			return err
		}
		return n.BeginInspection(run.Now().Time())
	})
	return err
}
