package store

import (
	"context"
	"errors"

	"muster/internal/node"
	"muster/internal/platform/fault"
)

type portName struct {
	PortUUID string `db:"port_uuid"`
	Name     string `db:"name"`
}

// portIsNamed is a condition on the table ports.
const portIsNamed = "uuid IN (SELECT port_uuid FROM port_names WHERE name = ?)"

// checkPortNameFree comes before any write, so that a Conflict leaves the transaction as it was.
func (s *Store) checkPortNameFree(ctx context.Context, p node.Port) error {
	if p.Name == "" {
		return nil
	}
	var holder string
	err := s.get(ctx, &holder, "SELECT port_uuid FROM port_names WHERE name = ? AND port_uuid <> ?", p.Name, p.UUID)
	if errors.Is(err, fault.NotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	return fault.Conflict.Errorf("a port named %s already exists, with UUID %s", p.Name, holder)
}

func (s *Store) addPortName(ctx context.Context, p node.Port) error {
	if p.Name == "" {
		return nil
	}
	return s.insertOrRace(ctx, "port_names", portName{PortUUID: p.UUID, Name: p.Name})
}

func (s *Store) replacePortName(ctx context.Context, p node.Port) error {
	if err := s.do(ctx, "DELETE FROM port_names WHERE port_uuid = ?", p.UUID); err != nil {
		return err
	}
	return s.addPortName(ctx, p)
}
