package netboot

import (
	"encoding/hex"
	"fmt"
	"net"
	"net/netip"
	"slices"

	"github.com/insomniacslk/dhcp/dhcpv4"
)

// relay is what a DHCP relay, or a switch on the way, has added to a request.
type relay struct {
	address netip.Addr // unset if the machine is on our own subnet
	// The rest is from option 82.
	circuitID []byte     // usually the switch port
	remoteID  []byte     // usually the switch
	link      netip.Addr // names the machine's subnet, if the relay's own address is in another
	serverID  netip.Addr // what we are to call ourselves, so that renewals pass the relay too
}

func relayOf(message *dhcpv4.DHCPv4) relay {
	r := relay{address: addressOf(message.GatewayIPAddr)}
	info := message.RelayAgentInfo()
	if info == nil {
		return r
	}
	r.circuitID = info.Get(dhcpv4.AgentCircuitIDSubOption)
	r.remoteID = info.Get(dhcpv4.AgentRemoteIDSubOption)
	if r.address.IsValid() {
		r.link = addressOf(info.Get(dhcpv4.LinkSelectionSubOption))
		r.serverID = addressOf(info.Get(dhcpv4.ServerIdentifierOverrideSubOption))
	}
	return r
}

// describe returns a phrase such as "through the relay 198.51.100.1, circuit Eth1/7, remote ID leaf-3", or "".
func (r relay) describe() string {
	text := "through a switch"
	switch {
	case r.address.IsValid():
		text = "through the relay " + r.address.String()
	case len(r.circuitID) == 0 && len(r.remoteID) == 0:
		return ""
	}
	if len(r.circuitID) > 0 {
		text += ", circuit " + readableID(r.circuitID)
	}
	if len(r.remoteID) > 0 {
		text += ", remote ID " + readableID(r.remoteID)
	}
	return text
}

// readableID shows an ID as text, as a MAC or in hexadecimal, since each maker of switches has its own format.
func readableID(id []byte) string {
	const longest = 64
	id = id[:min(len(id), longest)]
	isBinary := slices.ContainsFunc(id, func(b byte) bool { return b < ' ' || b > '~' })
	switch {
	case !isBinary:
		return fmt.Sprintf("%q", id)
	case len(id) == 6:
		return net.HardwareAddr(id).String()
	}
	return "0x" + hex.EncodeToString(id)
}
