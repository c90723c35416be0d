package network

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"muster/internal/network/neutron"
	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/store"
)

// link is one network interface of a node, and how its port stands in Neutron.
type link struct {
	nic     node.Port
	port    neutron.Port // zero if it has none of ours
	refusal string       // why Neutron would not make or bind one
}

// portName lets an attachment's ports be found in Neutron, whatever became of the call that made them.
func portName(a store.Attachment) string { return "muster-" + a.Network + "-" + a.ID }

// ports returns the ports that we made for an attachment, or those that its tenant named.
func (s *Service) ports(ctx context.Context, a store.Attachment) ([]neutron.Port, error) {
	switch {
	case s.Neutron == nil:
		return nil, errNoNeutron
	case a.Network == Tenant:
		return s.Neutron.WithIDs(ctx, slices.Sorted(maps.Values(a.VIFs)))
	}
	return s.Neutron.Named(ctx, portName(a))
}

// attach makes or binds the ports that an attachment lacks.
func (s *Service) attach(ctx context.Context, a store.Attachment) ([]link, error) {
	links, err := s.wantedLinks(ctx, a)
	if err != nil {
		return nil, err
	}
	ports, err := s.ports(ctx, a)
	if err != nil {
		return nil, err
	}
	portsAreStale := false
	for i, l := range links {
		if portOf(a, l.nic, ports).ID != "" {
			continue
		}
		portsAreStale = true
		err := s.connect(ctx, a, l.nic, ports)
		if err == nil {
			continue
		}
		if fault.KindOf(err).Retryable() {
			return nil, err
		}
		links[i].refusal = err.Error()
	}
	// Events about a port are ignored until its ID is noted, so Neutron is asked once more after that.
	for {
		if portsAreStale {
			ports, err = s.ports(ctx, a)
			if err != nil {
				return nil, err
			}
		}
		for i, l := range links {
			links[i].port = portOf(a, l.nic, ports)
		}
		anyNew, err := s.noteLinks(ctx, a, links)
		if err != nil {
			return nil, err
		}
		if !anyNew {
			return links, nil
		}
		portsAreStale = true
	}
}

func (s *Service) wantedLinks(ctx context.Context, a store.Attachment) (links []link, err error) {
	nics, err := s.Store.PortsOf(ctx, a.NodeUUID)
	if err != nil {
		return nil, err
	}
	if a.Network != Tenant {
		nics, err = bootNICs(nics)
	} else {
		nics, err = tenantNICs(nics, a.VIFs)
	}
	for _, nic := range nics {
		links = append(links, link{nic: nic})
	}
	return links, err
}

// tenantNICs are those that have one of a tenant's VIFs.
func tenantNICs(nics []node.Port, vifs store.VIFs) ([]node.Port, error) {
	nics = slices.DeleteFunc(nics, func(nic node.Port) bool { return vifs[nic.Address] == "" })
	if len(nics) < len(vifs) {
		return nil, fault.Invalid.Errorf("a port that has a VIF has been deleted; run %s first", unconfigureTenant)
	}
	return nics, nil
}

// portOf returns the port that the attachment has on a network interface, or the zero Port.
func portOf(a store.Attachment, nic node.Port, ports []neutron.Port) neutron.Port {
	for _, port := range ports {
		if port.MAC == nic.Address && (a.Network != Tenant || port.Mark() == a.ID && port.Host == a.NodeUUID) {
			return port
		}
	}
	return neutron.Port{}
}

func (s *Service) connect(ctx context.Context, a store.Attachment, nic node.Port, ports []neutron.Port) error {
	binding := neutron.Binding{NIC: nic, Mark: a.ID}
	if a.Network == Tenant {
		switch i := slices.IndexFunc(ports, func(p neutron.Port) bool { return p.ID == a.VIFs[nic.Address] }); {
		case i < 0:
			return fault.Invalid.Errorf("Neutron has no port %s", a.VIFs[nic.Address])
		case ports[i].Host != "" && ports[i].Host != a.NodeUUID:
			return fault.Conflict.Errorf("Neutron port %s is in use on host %s", ports[i].ID, ports[i].Host)
		default:
			return s.Neutron.Bind(ctx, ports[i], binding)
		}
	}
	name, err := s.Config.Network(a.Network)
	if err != nil {
		return fault.Invalid.Wrap(err)
	}
	networkID, err := s.Neutron.NetworkID(ctx, name)
	if err != nil {
		return err
	}
	var options []string
	if a.Network == Inspection {
		options = s.Config.InspectionDHCPOptions
	}
	return s.Neutron.Create(ctx, networkID, portName(a), binding, options)
}

// checkGoal says whether the links meet a goal. It returns an error once they no longer can.
func checkGoal(want goal, links []link) (done bool, detail string, err error) {
	var active int
	var states, failures []string
	for _, l := range links {
		state, failed := l.describe()
		states = append(states, state)
		if failed {
			failures = append(failures, state)
		} else if l.port.Status == neutron.Active {
			active++
		}
	}
	needed := 1
	if want == allActive {
		needed = len(links)
	}
	if len(links)-len(failures) < needed {
		return false, "", fault.Invalid.Errorf("%s", strings.Join(failures, "; "))
	}
	return active >= needed, strings.Join(states, "; "), nil
}

func (l link) describe() (state string, failed bool) {
	which := fmt.Sprintf("Neutron port %s for %s", l.port.ID, l.nic.Address)
	switch {
	case l.refusal != "" && l.port.ID == "":
		return fmt.Sprintf("no port for %s: %s", l.nic.Address, l.refusal), true
	case l.port.ID == "":
		return fmt.Sprintf("the port for %s has gone from Neutron", l.nic.Address), false
	case l.port.Refused():
		return fmt.Sprintf("Neutron refused to bind port %s for %s (binding_failed); check the port's local_link_connection and Neutron's log", l.port.ID, l.nic.Address), true
	case l.port.Status == neutron.Error:
		return which + " went to ERROR; the log of Neutron's switch driver has the cause", true
	}
	return which + " is " + l.port.Status, false
}
