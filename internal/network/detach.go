package network

import (
	"context"
	"fmt"

	"muster/internal/network/neutron"
	"muster/internal/store"
)

// clearReleased clears the chosen ones of a node's released attachments. It says what remains, or "".
func (s *Service) clearReleased(ctx context.Context, nodeUUID string, chosen func(store.Attachment) bool) (remaining string, err error) {
	attachments, err := s.Store.Attachments(ctx, nodeUUID)
	if err != nil {
		return "", err
	}
	for _, a := range attachments {
		if a.Held() || !chosen(a) {
			continue
		}
		remaining, err := s.clear(ctx, a)
		if err != nil {
			return "", err
		}
		if remaining != "" {
			return remaining, nil
		}
	}
	return "", nil
}

// clear removes what a released attachment has in Neutron. It says what remains, or "".
func (s *Service) clear(ctx context.Context, a store.Attachment) (remaining string, err error) {
	if a.Network == Tenant {
		remaining, err = s.unbind(ctx, a)
	} else {
		err = s.eachPort(ctx, a, func(port neutron.Port) error { return s.Neutron.Delete(ctx, port) })
	}
	if err != nil {
		return "", err
	}
	if remaining != "" || a.Cleared {
		return remaining, nil
	}
	return "", s.noteCleared(ctx, a)
}

// unbind hands a tenant's ports back. One that has since been bound anew has another mark, and stays.
func (s *Service) unbind(ctx context.Context, a store.Attachment) (remaining string, err error) {
	err = s.eachPort(ctx, a, func(port neutron.Port) error {
		if port.Mark() != a.ID || port.Host != a.NodeUUID {
			return nil
		}
		return s.Neutron.Unbind(ctx, port)
	})
	if err != nil {
		return "", err
	}
	err = s.eachPort(ctx, a, func(port neutron.Port) error {
		switch {
		case port.Mark() != a.ID, port.Host != "" && port.Host != a.NodeUUID: // It is somebody else's now.
		case port.Host != "", port.Status == neutron.Active:
			remaining = fmt.Sprintf("Neutron port %s for %s is still %s", port.ID, port.MAC, port.Status)
		default:
			return s.Neutron.Reset(ctx, port)
		}
		return nil
	})
	return remaining, err
}

func (s *Service) eachPort(ctx context.Context, a store.Attachment, do func(neutron.Port) error) error {
	ports, err := s.ports(ctx, a)
	if err != nil {
		return err
	}
	for _, port := range ports {
		if err := do(port); err != nil {
			return err
		}
	}
	return nil
}
