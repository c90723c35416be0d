package pxefilter

import (
	"context"
	"time"

	"muster/internal/node"
)

// Store is the part of the database that the filter uses.
type Store interface {
	ClaimFilterLease(ctx context.Context, holder string, duration time.Duration) (bool, error)
	ReleaseFilterLease(ctx context.Context, holder string) error
	BootingMACs(ctx context.Context) (macs []string, expected bool, err error)
	PortAddresses(ctx context.Context) (macs []string, err error)
}

// Registry lists the ports of all nodes.
type Registry interface {
	AllPorts(ctx context.Context) ([]node.Port, error)
}

// Records implements Lease and Machines on the service's database and registry.
type Records struct {
	Store Store
	// Registry is nil if the ports are in Store and their client IDs are not needed, which is far cheaper.
	Registry Registry
	// Holder identifies this process in the lease. No two processes may share it.
	Holder string
}

// Claim implements Lease.
func (r Records) Claim(ctx context.Context, duration time.Duration) (bool, error) {
	return r.Store.ClaimFilterLease(ctx, r.Holder, duration)
}

// Release implements Lease.
func (r Records) Release(ctx context.Context) error { return r.Store.ReleaseFilterLease(ctx, r.Holder) }

// Inspections implements Machines.
func (r Records) Inspections(ctx context.Context) (Inspections, error) {
	macs, open, err := r.Store.BootingMACs(ctx)
	return Inspections{Open: open, MACs: macs}, err
}

// KnownPorts implements Machines.
func (r Records) KnownPorts(ctx context.Context) (known []Port, err error) {
	if r.Registry == nil {
		macs, err := r.Store.PortAddresses(ctx)
		for _, mac := range macs {
			known = append(known, Port{MAC: mac})
		}
		return known, err
	}
	ports, err := r.Registry.AllPorts(ctx)
	for _, port := range ports {
		clientID, _ := port.Extra["client-id"].(string)
		known = append(known, Port{MAC: port.Address, ClientID: clientID})
	}
	return known, err
}
