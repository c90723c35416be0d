package network

import (
	"context"
	"maps"
	"math"
	"slices"

	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/run"
	"muster/internal/store"
)

// Request asks for a node's network to be changed.
type Request struct {
	Action string `json:"action"`
	VIFs   []VIF  `json:"vifs,omitempty"` // for configure_tenant_networks
}

// VIF names a tenant's port in Neutron.
type VIF struct {
	ID  string `json:"id"`
	MAC string `json:"mac,omitempty"` // of the node's port to bind it to; by default the first that is free
}

// Request commits a change, which a workflow then makes. The node is locked meanwhile.
func (s *Service) Request(ctx context.Context, ident string, req Request) (Change, error) {
	action, err := findAction(req.Action)
	if err != nil {
		return Change{}, err
	}
	if len(req.VIFs) > 0 && action.goal != allActive {
		return Change{}, fault.Invalid.Errorf("%s takes no vifs", action.Name)
	}
	var change store.NetworkChange
	err = editNode(ctx, s.Store, ident, func(tx *store.Store, n *node.Node) (err error) {
		if err := s.checkUsable(action, *n); err != nil {
			return err
		}
		change, err = beginOperation(ctx, tx, n, action, req.VIFs, n.ProvisionState)
		return err
	})
	if err != nil {
		return Change{}, err
	}
	s.Outbox.SendOperation(change.NodeUUID)
	return showChange(change), nil
}

func (s *Service) checkUsable(action Action, n node.Node) error {
	switch {
	case action.Attaches() && n.NetworkInterface != node.NeutronInterface:
		return fault.Invalid.Errorf("the network_interface of node %s is not neutron; set it to that first", n.Label())
	case action.goal == oneActive:
		_, err := s.Config.Network(action.Network)
		return fault.Invalid.Wrap(err)
	case s.Neutron == nil:
		return errNoNeutron
	}
	return nil
}

// BeginTeardown takes a node that leaves service off its tenant's networks, and moves it to
// next once that is done. It reports false, and does nothing, if the node is on none.
// The caller holds the node's row, and saves n.
func BeginTeardown(ctx context.Context, tx *store.Store, n *node.Node, next node.ProvisionState) (bool, error) {
	attachments, err := tx.Attachments(ctx, n.UUID)
	if err != nil {
		return false, err
	}
	if !slices.ContainsFunc(attachments, func(a store.Attachment) bool { return a.Network == Tenant && !a.Cleared }) {
		return false, nil
	}
	if _, err := beginOperation(ctx, tx, n, removalOf(Tenant), nil, next); err != nil {
		return false, err
	}
	return true, showWaiting(ctx, tx, n)
}

// CheckDeletable keeps the deletion of a node from cutting off its tenant. Repair removes any other ports it has.
func CheckDeletable(ctx context.Context, tx *store.Store, n node.Node) error {
	held, err := heldBy(ctx, tx, n.UUID)
	if err == nil && held.Network == Tenant {
		err = stillOn(n, Tenant)
	}
	return err
}

func stillOn(n node.Node, network string) error {
	return fault.Conflict.Errorf("node %s is on the %s network; run %s first", n.Label(), network, removalOf(network).Name)
}

// beginOperation locks the node for a change. Next is its provision state after a teardown.
func beginOperation(ctx context.Context, tx *store.Store, n *node.Node, action Action, vifs []VIF, next node.ProvisionState) (store.NetworkChange, error) {
	var change store.NetworkChange
	open, err := tx.CountOpenRuns(ctx, n.UUID, math.MaxInt64)
	if err != nil {
		return change, err
	}
	if open > 0 {
		return change, fault.Locked.Errorf("node %s is being inspected; try again when that has ended", n.Label())
	}
	op, err := tx.BeginOperation(ctx, n.UUID, run.NetworkWorkflow, action.Name)
	if err != nil {
		return change, err
	}
	change = store.NetworkChange{ID: op.ID, NodeUUID: n.UUID, Action: action.Name, StartedAt: run.Now()}
	change.AttachmentID, err = setAttachment(ctx, tx, *n, action, op.ID, vifs)
	if err != nil {
		return change, err
	}
	n.LastError = ""
	if action.Name == unconfigureTenant {
		change.ResumeState = n.ProvisionState
		n.MoveTo(node.DeleteWait, next, run.Now().Time())
	}
	return change, tx.AddNetworkChange(ctx, change)
}

// setAttachment records what the node is to be on, and returns the attachment concerned. Asking
// again for what a node has keeps its ports.
func setAttachment(ctx context.Context, tx *store.Store, n node.Node, action Action, newID string, vifs []VIF) (string, error) {
	held, err := heldBy(ctx, tx, n.UUID)
	switch {
	case err != nil:
		return "", err
	case !action.Attaches() && held.Network != action.Network:
		return "", nil // It is not on that network.
	case !action.Attaches():
		return held.ID, tx.ReleaseAttachment(ctx, held.ID)
	case held.ID != "" && held.Network != action.Network:
		return "", stillOn(n, held.Network)
	case held.ID != "" && len(vifs) == 0:
		return held.ID, nil
	}
	nics, err := tx.PortsOf(ctx, n.UUID)
	if err != nil {
		return "", err
	}
	wanted := store.Attachment{ID: newID, NodeUUID: n.UUID, Network: action.Network}
	if action.Network == Tenant {
		wanted.VIFs, err = assign(n, nics, vifs)
	} else {
		_, err = bootNICs(nics)
	}
	switch {
	case err != nil:
		return "", err
	case held.ID == "":
		return newID, tx.AddAttachment(ctx, wanted)
	case !maps.Equal(held.VIFs, wanted.VIFs):
		return "", stillOn(n, Tenant)
	}
	return held.ID, nil
}

// assign gives each VIF a port of the node: the one it names, or else the first that is free.
func assign(n node.Node, nics []node.Port, vifs []VIF) (store.VIFs, error) {
	if len(vifs) == 0 || len(vifs) > len(nics) {
		return nil, fault.Invalid.Errorf("name at least one VIF, and at most one for each port: %d are named, and node %s has %d ports", len(vifs), n.Label(), len(nics))
	}
	assigned, seen := store.VIFs{}, map[string]bool{}
	var unplaced []string
	for _, vif := range vifs {
		id, isUUID := node.ParseUUID(vif.ID)
		mac, _ := node.ParseMAC(vif.MAC)
		switch {
		case !isUUID:
			return nil, fault.Invalid.Errorf("VIF %.64q is not the UUID of a Neutron port", vif.ID)
		case seen[id]:
			return nil, fault.Invalid.Errorf("VIF %s is named twice", id)
		case vif.MAC == "":
			unplaced = append(unplaced, id)
		case !slices.ContainsFunc(nics, func(nic node.Port) bool { return nic.Address == mac }):
			return nil, fault.Invalid.Errorf("node %s has no port %.64q", n.Label(), vif.MAC)
		case assigned[mac] != "":
			return nil, fault.Invalid.Errorf("port %s is named twice", mac)
		default:
			assigned[mac] = id
		}
		seen[id] = true
	}
	for _, nic := range nics {
		if len(unplaced) > 0 && assigned[nic.Address] == "" {
			assigned[nic.Address] = unplaced[0]
			unplaced = unplaced[1:]
		}
	}
	return assigned, nil
}

// bootNICs are those that join any network but a tenant's.
func bootNICs(nics []node.Port) ([]node.Port, error) {
	nics = slices.DeleteFunc(slices.Clone(nics), func(nic node.Port) bool { return !nic.PXEEnabled })
	if len(nics) == 0 {
		return nil, fault.Invalid.Errorf("the node has no port with pxe_enabled; add one with the MAC it boots from")
	}
	return nics, nil
}
