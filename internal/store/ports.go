package store

import (
	"context"
	"encoding/json"
	"errors"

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
	p.Name = "" // It is kept in port_names.
	document, err := json.Marshal(p)
	return portRow{
		UUID: p.UUID, NodeUUID: p.NodeUUID, Address: p.Address, PXEEnabled: p.PXEEnabled,
		CreatedAt: run.At(p.CreatedAt), UpdatedAt: run.At(p.UpdatedAt), Document: string(document),
	}, err
}

// storedPort is what storedPortFields reads from the table ports.
type storedPort struct {
	Document string `db:"document"`
	Name     string `db:"name"`
}

const storedPortFields = "document, COALESCE((SELECT name FROM port_names WHERE port_uuid = ports.uuid), '') AS name"

func portFrom(stored storedPort) (node.Port, error) {
	p := node.Port{Name: stored.Name}.Clone()
	err := jsondoc.Decode([]byte(stored.Document), &p)
	return p, err
}

// AddPort stores a new port. The caller holds its node's lock. A Conflict leaves the transaction usable.
func (s *Store) AddPort(ctx context.Context, p node.Port) (node.Port, error) {
	p.CreatedAt = run.Now().Time()
	row, err := portToRow(p)
	if err != nil {
		return p, err
	}
	if err := s.checkPortNameFree(ctx, p); err != nil {
		return p, err
	}
	added, err := s.insert(ctx, "ports", row)
	if err != nil {
		return p, err
	}
	if added {
		if err := s.addPortName(ctx, p); err != nil {
			return p, err
		}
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
	if err := s.checkPortNameFree(ctx, p); err != nil {
		return p, err
	}
	if err := s.notePortChanges(ctx, p); err != nil {
		return p, err
	}
	err = s.replace(ctx, "ports", row)
	if errors.Is(err, fault.Conflict) {
		return p, fault.Conflict.Errorf("a port with MAC %s already exists", p.Address)
	}
	if err != nil {
		return p, err
	}
	return p, s.replacePortName(ctx, p)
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

// Port finds a port by UUID or name.
func (s *Store) Port(ctx context.Context, ident string) (node.Port, error) {
	id, isUUID := node.ParseUUID(ident)
	condition, key := "uuid = ?", id
	if !isUUID {
		condition, key = portIsNamed, ident
	}
	var stored storedPort
	if err := s.get(ctx, &stored, "SELECT "+storedPortFields+" FROM ports WHERE "+condition, key); err != nil {
		return node.Port{}, missing(err, "port %.255s was not found", ident)
	}
	return portFrom(stored)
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
	return s.forFleet().readPorts(ctx, "TRUE")
}

func (s *Store) readPorts(ctx context.Context, condition string, args ...any) ([]node.Port, error) {
	var stored []storedPort
	if err := s.list(ctx, &stored, "SELECT "+storedPortFields+" FROM ports WHERE "+condition, args...); err != nil {
		return nil, err
	}
	return convert(stored, portFrom)
}

// PortFilter narrows a list of ports. An empty field matches all.
type PortFilter struct {
	NodeUUID, Address, Name string
	Shards                  []string // of the port's node
}

// Ports returns one page of the ports that match.
func (s *Store) Ports(ctx context.Context, filter PortFilter, page Page) ([]node.Port, error) {
	var w where
	if filter.NodeUUID != "" {
		w.and("node_uuid = ?", filter.NodeUUID)
	}
	if filter.Address != "" {
		w.and("address = ?", filter.Address)
	}
	if filter.Name != "" {
		w.and(portIsNamed, filter.Name)
	}
	if len(filter.Shards) > 0 {
		w.and("node_uuid IN (SELECT uuid FROM nodes WHERE shard IN "+placeholders(len(filter.Shards))+")", asArgs(filter.Shards)...)
	}
	var stored []storedPort
	if err := s.page(ctx, &stored, "ports", storedPortFields, portColumns, w, page); err != nil {
		return nil, err
	}
	return convert(stored, portFrom)
}
