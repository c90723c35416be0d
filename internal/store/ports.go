package store

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"muster/internal/node"
	"muster/internal/node/audit"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/run"
)

type portRow struct {
	UUID       string   `db:"uuid"`
	NodeUUID   string   `db:"node_uuid"`
	Address    string   `db:"address"`
	PXEEnabled bool     `db:"pxe_enabled"`
	CreatedAt  run.Time `db:"created_at"`
	UpdatedAt  run.Time `db:"updated_at"`
	Document   string   `db:"document"`
}

var portColumns = []string{"uuid", "node_uuid", "address", "pxe_enabled", "created_at", "updated_at"}

func portToRow(p node.Port) (portRow, error) {
	document, err := json.Marshal(p)
	return portRow{
		UUID: p.UUID, NodeUUID: p.NodeUUID, Address: p.Address, PXEEnabled: p.PXEEnabled,
		CreatedAt: run.At(p.CreatedAt), UpdatedAt: run.At(p.UpdatedAt), Document: string(document),
	}, err
}

func portFrom(document string) (node.Port, error) {
	p := node.Port{}.Clone()
	err := jsondoc.Decode([]byte(document), &p)
	return p, err
}

// AddPort stores a new port. The caller holds its node's lock. A Conflict leaves the transaction usable.
func (s *Store) AddPort(ctx context.Context, p node.Port) (node.Port, error) {
	p.CreatedAt = run.Now().Time()
	row, err := portToRow(p)
	if err != nil {
		return p, err
	}
	added, err := s.insert(ctx, "ports", row)
	if err != nil {
		return p, err
	}
	if added {
		return p, s.noteOn(ctx, p.NodeUUID, "port "+p.Address+" added")
	}
	holders, err := s.PortsByAddress(ctx, []string{p.Address})
	if err != nil {
		return p, err
	}
	if len(holders) == 0 {
		return p, fault.Conflict.Errorf("a port with UUID %s already exists", p.UUID)
	}
	owner, err := s.Node(ctx, holders[0].NodeUUID)
	if err != nil {
		return p, err
	}
	return p, fault.Conflict.Errorf("a port with MAC %s already exists, on node %s", p.Address, owner.Label())
}

// SavePort overwrites a port. The caller holds its node's lock.
func (s *Store) SavePort(ctx context.Context, p node.Port) (node.Port, error) {
	p.UpdatedAt = run.Now().Time()
	row, err := portToRow(p)
	if err != nil {
		return p, err
	}
	if err := s.notePortChanges(ctx, p); err != nil {
		return p, err
	}
	err = s.replace(ctx, "ports", row)
	if errors.Is(err, fault.Conflict) {
		err = fault.Conflict.Errorf("a port with MAC %s already exists", p.Address)
	}
	return p, err
}

// notePortChanges tells the audit trail how a port differs from the stored one. A port that moves concerns two nodes.
func (s *Store) notePortChanges(ctx context.Context, p node.Port) error {
	if s.notes == nil {
		return nil
	}
	stored, err := s.Port(ctx, p.UUID)
	if err != nil {
		return err
	}
	differences := audit.Differences(audit.PortFields(stored), audit.PortFields(p))
	if differences == "" {
		return nil
	}
	what := "port " + stored.Address + " changed (" + differences + ")"
	if stored.NodeUUID != p.NodeUUID {
		if err := s.noteOn(ctx, stored.NodeUUID, what); err != nil {
			return err
		}
	}
	return s.noteOn(ctx, p.NodeUUID, what)
}

// DeletePort removes a port, if it is there. The caller holds its node's lock.
func (s *Store) DeletePort(ctx context.Context, uuid string) error {
	if s.notes != nil {
		stored, err := s.Port(ctx, uuid)
		if err == nil {
			err = s.noteOn(ctx, stored.NodeUUID, "port "+stored.Address+" deleted")
		}
		if err != nil && !errors.Is(err, fault.NotFound) {
			return err
		}
	}
	return s.do(ctx, "DELETE FROM ports WHERE uuid = ?", uuid)
}

// Port finds a port by UUID.
func (s *Store) Port(ctx context.Context, uuid string) (node.Port, error) {
	var document string
	if err := s.get(ctx, &document, "SELECT document FROM ports WHERE uuid = ?", strings.ToLower(uuid)); err != nil {
		return node.Port{}, missing(err, "port %.255s was not found", uuid)
	}
	return portFrom(document)
}

// PortsOf returns a node's ports, oldest first.
func (s *Store) PortsOf(ctx context.Context, nodeUUID string) ([]node.Port, error) {
	return s.readPorts(ctx, "node_uuid = ? ORDER BY created_at", nodeUUID)
}

// PortsByAddress returns the ports that have one of these MACs.
func (s *Store) PortsByAddress(ctx context.Context, macs []string) ([]node.Port, error) {
	if len(macs) == 0 {
		return nil, nil
	}
	return s.readPorts(ctx, "address IN "+placeholders(len(macs)), asArgs(macs)...)
}

// AllPorts returns every port of every node.
func (s *Store) AllPorts(ctx context.Context) ([]node.Port, error) {
	return s.readPorts(ctx, "TRUE")
}

func (s *Store) readPorts(ctx context.Context, condition string, args ...any) ([]node.Port, error) {
	var documents []string
	if err := s.list(ctx, &documents, "SELECT document FROM ports WHERE "+condition, args...); err != nil {
		return nil, err
	}
	return convert(documents, portFrom)
}

// PortFilter narrows a list of ports. An empty field matches all.
type PortFilter struct{ NodeUUID, Address string }

// Ports returns one page of the ports that match.
func (s *Store) Ports(ctx context.Context, filter PortFilter, page Page) ([]node.Port, error) {
	var w where
	if filter.NodeUUID != "" {
		w.and("node_uuid = ?", filter.NodeUUID)
	}
	if filter.Address != "" {
		w.and("address = ?", filter.Address)
	}
	var documents []string
	if err := s.page(ctx, &documents, "ports", "document", portColumns, w, page); err != nil {
		return nil, err
	}
	return convert(documents, portFrom)
}
