package pxefilter

import (
	"context"
	"slices"
	"sync"
	"time"

	"muster/internal/node"
	"muster/internal/store"
)

// Store is the part of the database that the filter uses.
type Store interface {
	ClaimFilterLease(ctx context.Context, holder string, duration time.Duration) (bool, error)
	ReleaseFilterLease(ctx context.Context, holder string) error
	Booting(ctx context.Context) ([]store.Booting, error)
	PortAddresses(ctx context.Context) (macs []string, err error)
}

// Registry lists the ports of all nodes.
type Registry interface {
	AllPorts(ctx context.Context) ([]node.Port, error)
}

// States is another service's word on which nodes may not be rebooted.
type States interface {
	NotInspectable(ctx context.Context) (uuids []string, err error)
}

// Records implements Lease and Machines on the service's database and registry.
type Records struct {
	Store Store
	// Registry is nil if the ports are in Store and their client IDs are not needed, which is far cheaper.
	Registry Registry
	// Holder identifies this process in the lease. No two processes may share it.
	Holder string
	// States is nil if the nodes are in Store.
	States States

	mu        sync.Mutex
	inService map[string]bool // by the ID of the node's run, as States last showed
}

// Claim implements Lease.
func (r *Records) Claim(ctx context.Context, duration time.Duration) (bool, error) {
	return r.Store.ClaimFilterLease(ctx, r.Holder, duration)
}

// Release implements Lease.
func (r *Records) Release(ctx context.Context) error {
	return r.Store.ReleaseFilterLease(ctx, r.Holder)
}

// Inspections implements Machines. A node that has gone into service during its run is left out.
func (r *Records) Inspections(ctx context.Context) (Inspections, error) {
	booting, err := r.Store.Booting(ctx)
	if err != nil {
		return Inspections{}, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	var inspections Inspections
	for _, machine := range booting {
		knownHere := machine.State != ""
		if knownHere && !machine.State.Inspectable() || r.inService[machine.RunID] {
			continue
		}
		inspections.Open = true
		if machine.MAC != "" {
			inspections.MACs = append(inspections.MACs, machine.MAC)
		}
	}
	return inspections, nil
}

// readStates learns which of the booting nodes another service has put into service. That is
// kept by run, so an old listing cannot keep a node from booting in a later one.
func (r *Records) readStates(ctx context.Context) error {
	booting, err := r.Store.Booting(ctx)
	if err != nil {
		return err
	}
	inService := map[string]bool{}
	if len(booting) > 0 {
		uuids, err := r.States.NotInspectable(ctx)
		if err != nil {
			return err
		}
		slices.Sort(uuids)
		for _, machine := range booting {
			_, inService[machine.RunID] = slices.BinarySearch(uuids, machine.NodeUUID)
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.inService = inService
	return nil
}

// KnownPorts implements Machines.
func (r *Records) KnownPorts(ctx context.Context) (known []Port, err error) {
	if r.States != nil {
		if err := r.readStates(ctx); err != nil {
			return nil, err
		}
	}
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
