package fleet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"muster/internal/hardware/inventory"
)

// Link is a NIC that is plugged in, and what LLDP says about the other end.
type Link struct {
	NIC      string `json:"nic"`
	MAC      string `json:"mac"`
	Switch   string `json:"switch"`    // its name, or else its ID
	SwitchID string `json:"switch_id"` // its chassis ID
	Port     string `json:"port"`
	VLAN     int    `json:"vlan"`  // the untagged one, or 0
	VLANs    []int  `json:"vlans"` // all that the switch names

	// PortDescription is set if Port is a MAC, which the switch may send on its other ports too.
	PortDescription string `json:"port_description,omitempty"`
	Card            string `json:"card,omitempty"`   // the same for the functions of one card
	Medium          string `json:"medium,omitempty"` // infiniband or wireless; empty for Ethernet
}

// Problem is what may be wrong with a cable.
type Problem string

// The problems.
const (
	ClaimedTwice Problem = "port_claimed_twice"
	NoNeighbour  Problem = "no_neighbour"
)

// Cable is a link of a node.
type Cable struct {
	Node string `json:"node"`
	UUID string `json:"uuid"`
	Link
	Problem Problem `json:"problem"` // empty if there is none
	Summary string  `json:"summary"` // the problem in words
}

// Cabling lists what is plugged in where.
type Cabling struct {
	Links []Cable `json:"links"`
}

func linksOf(r *inventory.Report) (links []Link) {
	const maxVLANs = 64
	for _, nic := range r.NICs() {
		neighbour := nic.Neighbour
		if len(links) == maxLinks {
			break
		}
		// A BMC that names no neighbour does not say that there is none.
		listened := nic.HasCarrier && nic.RedfishPath == ""
		if !listened && len(neighbour) == 0 {
			continue
		}
		vlans := slices.Compact(slices.Sorted(slices.Values(neighbour.VLANs())))
		link := Link{
			NIC:      printable(nic.Name),
			MAC:      nic.MAC(),
			Port:     printable(neighbour.Port()),
			Switch:   printable(cmp.Or(neighbour.SystemName(), neighbour.ChassisID())),
			SwitchID: printable(neighbour.ChassisID()),
			VLAN:     neighbour.UntaggedVLAN(),
			VLANs:    append([]int{}, vlans[:min(len(vlans), maxVLANs)]...),
			Card:     printable(nic.Card()),
			Medium:   nic.Medium(),
		}
		if neighbour.HasDoubtfulPortID() && neighbour.Port() == neighbour.PortID() {
			link.PortDescription = printable(neighbour.PortDescription())
		}
		links = append(links, link)
	}
	return links
}

// switchPort identifies a port on a switch. It prefers the chassis ID to the name, as new switches all have the same name.
type switchPort struct{ id, port, description string }

func (l Link) switchPort() switchPort {
	return switchPort{id: cmp.Or(l.SwitchID, l.Switch), port: l.Port, description: l.PortDescription}
}

// TraceCabling lists every link by node and NIC, and flags the doubtful ones.
func TraceCabling(servers []Server) Cabling {
	cables := []Cable{}
	for _, s := range servers {
		for _, link := range s.Facts.Links {
			cables = append(cables, Cable{Node: s.Label, UUID: s.UUID, Link: link})
		}
	}
	slices.SortFunc(cables, func(a, b Cable) int {
		return cmp.Or(cmp.Compare(a.Node, b.Node), cmp.Compare(a.UUID, b.UUID), cmp.Compare(a.NIC, b.NIC), cmp.Compare(a.MAC, b.MAC))
	})
	claims := map[switchPort][]*Cable{}
	for i := range cables {
		c := &cables[i]
		switch {
		case c.Switch == "" && c.Port == "" && c.Medium == "":
			c.Problem = NoNeighbour
			c.Summary = "link but no LLDP neighbour"
		case c.Switch != "" && c.Port != "":
			claims[c.switchPort()] = append(claims[c.switchPort()], c)
		}
	}
	for _, claimants := range claims {
		if slices.ContainsFunc(claimants[1:], func(c *Cable) bool { return !c.isOnCardOf(claimants[0]) }) {
			for _, c := range claimants {
				c.Problem = ClaimedTwice
				c.Summary = "port also claimed by " + describeOthers(c, claimants)
			}
		}
	}
	return Cabling{Links: cables}
}

// isOnCardOf reports whether two NICs are functions of one card, and so may share a cable.
func (c *Cable) isOnCardOf(other *Cable) bool {
	return c.UUID == other.UUID && c.Card != "" && c.Card == other.Card
}

// describeOthers names the other NICs that claim the same switch port.
func describeOthers(self *Cable, claimants []*Cable) string {
	const maxNamed = 3
	var names []string
	for _, c := range claimants {
		if len(names) == maxNamed && len(claimants) > maxNamed+1 {
			return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(claimants)-1-maxNamed)
		}
		if c != self {
			names = append(names, c.Node+" "+c.NIC)
		}
	}
	return strings.Join(names, ", ")
}
