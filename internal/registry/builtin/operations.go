package builtin

import (
	"context"
	"errors"
	"slices"

	"muster/internal/bmc"
	"muster/internal/network"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/platform/fence"
	"muster/internal/run"
	"muster/internal/store"
)

var powerTargets = []node.PowerState{node.PowerOn, node.PowerOff, node.SoftPowerOff, node.Reboot, node.SoftReboot}

// firstHalves gives the power-off with which each kind of reboot begins.
var firstHalves = map[node.PowerState]node.PowerState{node.Reboot: node.PowerOff, node.SoftReboot: node.SoftPowerOff}

// RequestPower commits a power change, which a workflow then makes.
func (r *Registry) RequestPower(ctx context.Context, ident string, target node.PowerState) (node.Node, error) {
	return r.requestPower(ctx, ident, target, anyNode)
}

// RequestPowerIf is RequestPower for a node that passes a check, which is made while the node is locked.
func (r *Registry) RequestPowerIf(ctx context.Context, ident string, target node.PowerState, check func(node.Node) error) error {
	_, err := r.requestPower(ctx, ident, target, check)
	return err
}

func anyNode(node.Node) error { return nil }

func (r *Registry) requestPower(ctx context.Context, ident string, target node.PowerState, check func(node.Node) error) (node.Node, error) {
	if !slices.Contains(powerTargets, target) {
		return node.Node{}, fault.Invalid.Errorf("%.64q is no power target; use power on, power off, rebooting, soft power off or soft rebooting", target)
	}
	n, err := r.update(ctx, ident, func(tx *store.Store, n *node.Node) error {
		if err := check(*n); err != nil {
			return err
		}
		if err := checkMayReach(*n, target); err != nil {
			return err
		}
		if err := r.CheckPower(ctx, *n); err != nil {
			return err
		}
		n.TargetPowerState = endState(target)
		n.LastError = ""
		_, err := tx.BeginOperation(ctx, n.UUID, run.PowerWorkflow, string(target))
		return err
	})
	if err != nil {
		return n, err
	}
	r.Outbox.SendOperation(n.UUID)
	return n, nil
}

// verbs are the provision verbs that only move the state. Inspect and abort belong to the inspection service.
var verbs = map[string]struct {
	from []node.ProvisionState
	to   node.ProvisionState
}{
	"manage":  {from: []node.ProvisionState{node.Enroll, node.Available, node.InspectFailed}, to: node.Manageable},
	"provide": {from: []node.ProvisionState{node.Manageable}, to: node.Available},
	"adopt":   {from: []node.ProvisionState{node.Manageable}, to: node.Active},
	"deleted": {from: []node.ProvisionState{node.Active}, to: node.Available},
}

// Provision applies a verb. Managing a new node first verifies that its BMC answers, and a
// node that leaves service first leaves its tenant's networks.
func (r *Registry) Provision(ctx context.Context, ident, name string) error {
	return r.ProvisionIf(ctx, ident, name, anyNode)
}

// ProvisionIf is Provision for a node that passes a check, which is made while the node is locked.
func (r *Registry) ProvisionIf(ctx context.Context, ident, name string, check func(node.Node) error) error {
	verb, ok := verbs[name]
	if !ok {
		return fault.Invalid.Errorf("Muster inspects nodes, and does not deploy, clean, rescue or service them: "+
			"%.64q is not one of manage, inspect, abort, provide, adopt and deleted", name)
	}
	n, err := r.update(ctx, ident, func(tx *store.Store, n *node.Node) error {
		if err := check(*n); err != nil {
			return err
		}
		if !slices.Contains(verb.from, n.ProvisionState) {
			return fault.Invalid.Errorf("cannot %s node %s while it is %q", name, n.Label(), n.ProvisionState)
		}
		if name == "provide" && n.Other["retired"] == true {
			return fault.Invalid.Errorf("cannot provide node %s while it is retired", n.Label())
		}
		if n.ProvisionState == node.Active {
			if err := checkUnprotected(*n); err != nil {
				return err
			}
			begun, err := network.BeginTeardown(ctx, tx, n, verb.to)
			if err != nil {
				return err
			}
			if begun {
				return nil // The teardown moves the node on when it ends.
			}
		}
		now := run.Now().Time()
		n.LastError = ""
		hasNewBMC := n.ProvisionState == node.Enroll && n.Driver != "fake-hardware"
		if !hasNewBMC {
			n.MoveTo(verb.to, "", now)
			return nil
		}
		n.MoveTo(node.Verifying, verb.to, now)
		_, err := tx.BeginOperation(ctx, n.UUID, run.VerifyWorkflow, "")
		return err
	})
	if err != nil {
		return err
	}
	if n.ProvisionState == node.Verifying || n.ProvisionState == node.DeleteWait {
		r.Outbox.SendOperation(n.UUID)
	}
	return nil
}

// errOperationMovedOn stops an attempt whose work another one has done.
var errOperationMovedOn = fault.Locked.Errorf("another attempt has taken the operation further")

// Operate does the BMC's part of an operation, unless the operation has ended.
func (r *Registry) Operate(ctx context.Context, op run.Operation) error {
	// The row, and not the workflow's input, says what is left to do.
	current, err := r.Store.OperationOn(ctx, op.NodeUUID)
	if err != nil && !errors.Is(err, fault.NotFound) {
		return err
	}
	if current.ID != op.ID {
		return nil
	}
	n, err := r.Store.Node(ctx, op.NodeUUID)
	if err != nil {
		return err
	}
	if op.Workflow == run.VerifyWorkflow {
		return r.verify(ctx, n)
	}
	if _, isReboot := firstHalves[node.PowerState(current.Argument)]; isReboot {
		if err := r.beginReboot(ctx, current, n); err != nil {
			return err
		}
		// From here on a retry only ensures that the machine is on, so it boots once.
		current.Argument = string(node.PowerOn)
		if err := r.Store.SetOperationArgument(ctx, current.ID, current.Argument); err != nil {
			return err
		}
	}
	return r.whileUnchanged(ctx, current, func(ctx context.Context) error {
		return r.switchPower(ctx, n, node.PowerState(current.Argument))
	})
}

// beginReboot switches the machine off, or restarts one that must stay on.
func (r *Registry) beginReboot(ctx context.Context, op run.Operation, n node.Node) error {
	how := node.PowerState(op.Argument)
	return r.whileUnchanged(ctx, op, func(ctx context.Context) error {
		if n.StaysOn() {
			return r.restart(ctx, n, how)
		}
		return r.switchPower(ctx, n, firstHalves[how])
	})
}

// whileUnchanged lets work write to a BMC for as long as the operation's row stays as it is.
func (r *Registry) whileUnchanged(ctx context.Context, op run.Operation, work func(context.Context) error) error {
	checkUnchanged := func(ctx context.Context) error {
		current, err := r.Store.OperationOn(ctx, op.NodeUUID)
		if err != nil && !errors.Is(err, fault.NotFound) {
			return err
		}
		if current.ID != op.ID || current.Argument != op.Argument {
			return errOperationMovedOn
		}
		return nil
	}
	return fence.Guard(ctx, checkUnchanged, work)
}

func (r *Registry) verify(ctx context.Context, n node.Node) error {
	return r.withBMC(ctx, n, func(conn *bmc.Conn) error {
		state, err := conn.Power(ctx)
		if err != nil {
			return err
		}
		return r.notePower(ctx, n, state)
	})
}

// EndOperation unlocks the node, and shows the operation's result on it.
func (r *Registry) EndOperation(ctx context.Context, op run.Operation, failure string) error {
	return r.Store.Atomically(ctx, func(tx *store.Store) error {
		first, err := tx.EndOperation(ctx, op.ID)
		if err != nil {
			return err
		}
		if !first {
			return nil
		}
		_, err = tx.UpdateNode(ctx, op.NodeUUID, func(n *node.Node) error {
			n.TargetPowerState = ""
			action := "reach " + op.Argument
			if op.Workflow == run.VerifyWorkflow {
				action = "read the power state"
			}
			state := node.Manageable
			if failure != "" {
				n.LastError = "could not " + action + ": " + failure
				state = node.Enroll
			}
			if n.ProvisionState == node.Verifying {
				n.MoveTo(state, "", run.Now().Time())
			}
			return nil
		})
		return err
	})
}
