// Package pxefilter keeps the inspection DHCP server from answering machines that
// are not being inspected. Of several hosts only the holder of a lease answers at all.
package pxefilter

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/node"
)

// A GUID identifies an InfiniBand port. It is the end of the port's DHCP client ID.
const guidLength = len("00:11:22:33:44:55:66:77")

// Port is a NIC that the registry knows.
type Port struct {
	MAC      string
	ClientID string // of an InfiniBand port
}

// Inspections describes the runs that are waiting for a machine to boot.
type Inspections struct {
	Open bool     // some run expects its machine to boot
	MACs []string // of those machines; a node may have none
}

// Policy says what happens to machines that the registry does not know.
type Policy struct {
	Discovery   bool // serve them even when no inspection is open
	DenyUnknown bool // never serve them
}

// State says who is served. The lists are sorted, and hold only valid MACs.
type State struct {
	Allow        []string // served
	Known        []string // blocked unless also in Allow; allowed MACs stay here, so that this long list seldom changes
	ServeUnknown bool
}

// Serves reports whether a machine gets an answer.
func (s State) Serves(mac string) bool {
	if _, allowed := slices.BinarySearch(s.Allow, mac); allowed {
		return true
	}
	_, known := slices.BinarySearch(s.Known, mac)
	return !known && s.ServeUnknown
}

// Desired works out the state. ethernetMACs maps InfiniBand GUIDs to the MACs that DHCP sees.
func Desired(known []Port, inspections Inspections, policy Policy, ethernetMACs map[string]string) State {
	state := State{ServeUnknown: (inspections.Open || policy.Discovery) && !policy.DenyUnknown}
	seenAs := map[string]string{}
	for _, port := range known {
		guid := strings.ToLower(port.ClientID[max(len(port.ClientID)-guidLength, 0):])
		if mac, ok := ethernetMACs[guid]; ok {
			seenAs[port.MAC] = mac
			port.MAC = mac
		}
		state.Known = append(state.Known, port.MAC)
	}
	for _, mac := range inspections.MACs {
		if mapped, ok := seenAs[mac]; ok {
			mac = mapped
		}
		state.Allow = append(state.Allow, mac)
	}
	state.Allow = sortedMACs(state.Allow)
	state.Known = sortedMACs(state.Known)
	return state
}

// sortedMACs returns each MAC once, in canonical form. It drops any other text, since
// the results become firewall rules and file names. It overwrites texts.
func sortedMACs(texts []string) []string {
	macs := texts[:0]
	for _, text := range texts {
		if mac, ok := node.ParseMAC(text); ok {
			macs = append(macs, mac)
		}
	}
	slices.Sort(macs)
	return slices.Compact(macs)
}

// readNeighbours reads the tables of Ethernet-over-InfiniBand interfaces, whose lines are
// "EMAC=<mac> IMAC=<address ending in the GUID>". An interface without one is skipped.
func readNeighbours(sysClassNet string, interfaces []string) map[string]string {
	ethernetMACs := map[string]string{}
	for _, name := range interfaces {
		table, _ := os.ReadFile(filepath.Join(sysClassNet, name, "eth", "neighs"))
		for line := range strings.Lines(strings.ToLower(string(table))) {
			var mac, guid string
			for field := range strings.FieldsSeq(line) {
				if value, ok := strings.CutPrefix(field, "emac="); ok {
					mac = value
				} else if value, ok := strings.CutPrefix(field, "imac="); ok && len(value) >= guidLength {
					guid = value[len(value)-guidLength:]
				}
			}
			if mac != "" && guid != "" {
				ethernetMACs[guid] = mac
			}
		}
	}
	return ethernetMACs
}
