// Package networktest has a Neutron in memory, for the faults and the waits that tests cannot get from a real one.
package networktest

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/google/uuid"

	"muster/internal/network"
	"muster/internal/network/neutron"
	"muster/internal/platform/fault"
)

// Neutron makes, lists and deletes ports. It has none of a tenant's.
type Neutron struct {
	network.Neutron
	// Status is that of a new port; ACTIVE by default.
	Status string
	// After is called after each "create" and "delete" has taken effect. The caller gets its error.
	After func(effect string) error

	mu    sync.Mutex
	ports []neutron.Port
}

// Ports returns them all.
func (n *Neutron) Ports() []neutron.Port {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.ports)
}

// Edit changes the ports, as another client of Neutron would.
func (n *Neutron) Edit(edit func([]neutron.Port) []neutron.Port) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.ports = edit(n.ports)
}

// NetworkID implements network.Neutron.
func (n *Neutron) NetworkID(_ context.Context, ident string) (string, error) { return ident, nil }

// Named implements network.Neutron.
func (n *Neutron) Named(_ context.Context, name string) ([]neutron.Port, error) {
	return slices.DeleteFunc(n.Ports(), func(p neutron.Port) bool { return p.Name != name }), nil
}

// Create implements network.Neutron.
func (n *Neutron) Create(_ context.Context, _, name string, binding neutron.Binding, _ []string) error {
	port := neutron.Port{ID: uuid.NewString(), Name: name, MAC: binding.NIC.Address, Status: cmp.Or(n.Status, neutron.Active)}
	if slices.ContainsFunc(n.Ports(), func(p neutron.Port) bool { return p.MAC == port.MAC }) {
		return fault.Conflict.Errorf("the MAC is in use")
	}
	n.Edit(func(ports []neutron.Port) []neutron.Port { return append(ports, port) })
	return n.After("create")
}

// Delete implements network.Neutron.
func (n *Neutron) Delete(_ context.Context, port neutron.Port) error {
	n.Edit(func(ports []neutron.Port) []neutron.Port {
		return slices.DeleteFunc(ports, func(p neutron.Port) bool { return p.ID == port.ID })
	})
	return n.After("delete")
}
