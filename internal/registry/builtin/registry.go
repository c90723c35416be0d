// Package builtin is Muster's own registry: it keeps nodes and ports in our database
// and drives their BMCs.
package builtin

import (
	"context"
	"errors"
	"time"

	"muster/internal/bmc"
	"muster/internal/config"
	"muster/internal/node"
	"muster/internal/node/audit"
	"muster/internal/node/summary"
	"muster/internal/platform/fault"
	"muster/internal/run"
	"muster/internal/store"
)

// Store holds the nodes and ports. Changes to several rows go through Atomically.
type Store interface {
	Atomically(ctx context.Context, work func(tx *store.Store) error) error

	Node(ctx context.Context, ident string) (node.Node, error)
	Nodes(ctx context.Context, filter store.NodeFilter, page store.Page) ([]node.Node, error)
	NodesOf(ctx context.Context, uuids []string) ([]node.Node, error)
	Summaries(ctx context.Context, columns []string, onlyLocal bool) ([]summary.Row, error)
	AddNode(ctx context.Context, n node.Node) (node.Node, error)
	UpdateNode(ctx context.Context, ident string, change func(*node.Node) error) (node.Node, error)

	PortsOf(ctx context.Context, nodeUUID string) ([]node.Port, error)
	PortsByAddress(ctx context.Context, macs []string) ([]node.Port, error)
	AllPorts(ctx context.Context) ([]node.Port, error)
	SetSheetMACs(ctx context.Context, nodeUUID string, macs []string) error

	LatestRun(ctx context.Context, nodeUUID string) (run.Run, error)
	OperationOn(ctx context.Context, nodeUUID string) (run.Operation, error)
	SetOperationArgument(ctx context.Context, id, argument string) error
	CheckIdle(ctx context.Context, nodeUUID string) error
	AuditOutside(ctx context.Context, changed audit.Node, send func() error) error
}

// Registry serves both the Bare Metal API and inspections.
type Registry struct {
	Store  Store
	BMC    config.BMC
	Outbox interface{ SendOperation(nodeUUID string) }
	// Inspections ends the run of a node that is to be deleted.
	Inspections interface {
		AbortAndSettle(ctx context.Context, nodeUUID string, limit time.Duration) (bool, error)
	}
}

// Node finds a node by UUID or name.
func (r *Registry) Node(ctx context.Context, ident string) (node.Node, error) {
	return r.Store.Node(ctx, ident)
}

// Nodes returns a page of nodes in the order of creation, after the one with the marker's UUID.
func (r *Registry) Nodes(ctx context.Context, marker string, limit int) ([]node.Node, error) {
	return r.Store.Nodes(ctx, store.NodeFilter{}, store.Page{Marker: marker, Limit: limit})
}

// NodesOf implements registry.Records.
func (r *Registry) NodesOf(ctx context.Context, uuids []string) ([]node.Node, error) {
	return r.Store.NodesOf(ctx, uuids)
}

// Summaries implements registry.Records.
func (r *Registry) Summaries(ctx context.Context, columns []string) ([]summary.Row, error) {
	return r.Store.Summaries(ctx, columns, true)
}

// Ports returns a node's ports.
func (r *Registry) Ports(ctx context.Context, nodeUUID string) ([]node.Port, error) {
	return r.Store.PortsOf(ctx, nodeUUID)
}

// PortsByAddress returns the ports that have one of these MACs.
func (r *Registry) PortsByAddress(ctx context.Context, macs []string) ([]node.Port, error) {
	return r.Store.PortsByAddress(ctx, macs)
}

// AllPorts returns every port, for the PXE filter.
func (r *Registry) AllPorts(ctx context.Context) ([]node.Port, error) { return r.Store.AllPorts(ctx) }

// CheckPower reports whether the node's driver_info is complete, without calling the BMC.
func (r *Registry) CheckPower(_ context.Context, n node.Node) error {
	driver, err := bmc.Lookup(n.Driver)
	if err == nil {
		err = driver.Validate(n)
	}
	if err != nil {
		return fault.Invalid.Errorf("the power of node %s cannot be controlled: %w", n.Label(), err)
	}
	return nil
}

// Enroll adds a discovered node, unless it is there already.
func (r *Registry) Enroll(ctx context.Context, n node.Node) error {
	_, err := r.CreateNode(ctx, n)
	if errors.Is(err, fault.Conflict) {
		return nil
	}
	return err
}

// update is Store.UpdateNode for a node that no operation has locked.
func (r *Registry) update(ctx context.Context, ident string, change func(tx *store.Store, n *node.Node) error) (n node.Node, err error) {
	err = r.Store.Atomically(ctx, func(tx *store.Store) error {
		n, err = tx.UpdateNode(ctx, ident, func(n *node.Node) error {
			if err := tx.CheckIdle(ctx, n.UUID); err != nil {
				return err
			}
			return change(tx, n)
		})
		return err
	})
	return n, err
}

func validate(n node.Node) error {
	if err := n.Validate(); err != nil {
		return err
	}
	_, err := bmc.Lookup(n.Driver)
	return err
}
