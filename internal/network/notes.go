package network

import (
	"context"
	"errors"

	"muster/internal/network/neutron"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/store"
)

// A port's internal_info shows its Neutron port and that one's status, under Ironic's keys.
const statusKey = "network_status"

func vifKey(network string) string { return network + "_vif_port_id" }

func info(nic node.Port, key string) string {
	text, _ := nic.InternalInfo[key].(string)
	return text
}

// noteLinks shows what Neutron said of a held attachment. It reports whether any port was new.
func (s *Service) noteLinks(ctx context.Context, a store.Attachment, links []link) (anyNew bool, err error) {
	err = editNICs(ctx, s.Store, a.NodeUUID, func(held store.Attachment, nic node.Port) {
		for _, l := range links {
			if held.ID == a.ID && l.nic.UUID == nic.UUID && l.port.ID != "" {
				anyNew = anyNew || info(nic, vifKey(a.Network)) != l.port.ID
				nic.InternalInfo[vifKey(a.Network)] = l.port.ID
				nic.InternalInfo[statusKey] = l.port.Status
			}
		}
	})
	return anyNew, err
}

// noteCleared shows that a released attachment's ports have gone.
func (s *Service) noteCleared(ctx context.Context, a store.Attachment) error {
	status := neutron.Deleted
	if a.Network == Tenant {
		status = neutron.Down
	}
	// A later attachment notes nothing until this one is cleared, so the keys are this one's.
	return s.Store.Atomically(ctx, func(tx *store.Store) error {
		first, err := tx.MarkCleared(ctx, a.ID)
		if err != nil {
			return err
		}
		if !first {
			return nil
		}
		err = editNICs(ctx, tx, a.NodeUUID, func(_ store.Attachment, nic node.Port) {
			if info(nic, vifKey(a.Network)) != "" {
				delete(nic.InternalInfo, vifKey(a.Network))
				nic.InternalInfo[statusKey] = status
			}
		})
		if errors.Is(err, fault.NotFound) {
			return nil // the node has been deleted
		}
		return err
	})
}

// editNICs lets edit change the internal_info of each port of a node, under the node's lock.
func editNICs(ctx context.Context, db Store, nodeUUID string, edit func(held store.Attachment, nic node.Port)) error {
	return db.Atomically(ctx, func(tx *store.Store) error {
		if _, err := tx.LockNode(ctx, nodeUUID); err != nil {
			return err
		}
		held, heldErr := heldBy(ctx, tx, nodeUUID)
		nics, err := tx.PortsOf(ctx, nodeUUID)
		if err := errors.Join(heldErr, err); err != nil {
			return err
		}
		for _, nic := range nics {
			edited := nic.Clone()
			edit(held, edited)
			if jsondoc.Equal(nic.InternalInfo, edited.InternalInfo) {
				continue
			}
			if _, err := tx.SavePort(ctx, edited); err != nil {
				return err
			}
		}
		return nil
	})
}
