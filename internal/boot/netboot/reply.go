package netboot

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"

	"github.com/insomniacslk/dhcp/dhcpv4"

	"muster/internal/run"
)

// echoedOptions go back as they came.
var echoedOptions = []dhcpv4.OptionCode{dhcpv4.OptionClientIdentifier, dhcpv4.OptionRelayAgentInformation, dhcpv4.OptionClientMachineIdentifier}

var everyClient = netip.AddrPortFrom(netip.AddrFrom4([4]byte{255, 255, 255, 255}), dhcpv4.ClientPort)

// answer is all that follows from one request.
type answer struct {
	request request
	reply   *dhcpv4.DHCPv4 // nil for silence
	events  []run.Event
}

func (a *answer) note(step, format string, args ...any) {
	a.events = append(a.events, run.Event{At: run.Now(), Step: step, Message: fmt.Sprintf(format, args...)})
}

func (a *answer) warn(step, format string, args ...any) {
	a.events = append(a.events, run.Event{At: run.Now(), Level: run.Warning, Step: step, Message: fmt.Sprintf(format, args...)})
}

// noteRequest puts the request itself on the timeline.
func (a *answer) noteRequest() {
	a.events = append(a.events, run.Event{At: a.request.heardAt, Step: run.StepDHCPRequest, Message: a.request.describe()})
}

// noteLease also tells of an iPXE that now has all it needs to fetch our script.
func (a *answer) noteLease(format string, args ...any) {
	a.note(run.StepDHCPLease, format, args...)
	if a.request.client.runsScripts {
		a.note(run.StepIPXE, "iPXE runs on %s", a.request.mac)
	}
}

// serverID is the address by which a machine is to know us.
func (r request) serverID(ours netip.Addr) netip.Addr { return cmp.Or(r.relay.serverID, ours) }

func newReply(r request, kind dhcpv4.MessageType, ours netip.Addr) *dhcpv4.DHCPv4 {
	reply := &dhcpv4.DHCPv4{
		OpCode:        dhcpv4.OpcodeBootReply,
		HWType:        r.HWType,
		TransactionID: r.TransactionID,
		Flags:         r.Flags,
		GatewayIPAddr: r.GatewayIPAddr,
		ClientHWAddr:  r.ClientHWAddr,
		Options:       dhcpv4.Options{},
	}
	reply.UpdateOption(dhcpv4.OptMessageType(kind))
	reply.UpdateOption(dhcpv4.OptServerIdentifier(r.serverID(ours).AsSlice()))
	for _, code := range echoedOptions {
		dhcpv4.WithOptionCopied(r.DHCPv4, code)(reply)
	}
	if kind == dhcpv4.MessageTypeAck {
		reply.ClientIPAddr = r.ClientIPAddr
	}
	return reply
}

// setBootFile names the file, and the TFTP server. GRUB needs that too, to find its configuration.
func setBootFile(reply *dhcpv4.DHCPv4, file string, ours netip.Addr) {
	reply.ServerIPAddr = net.IP(ours.AsSlice())
	reply.BootFileName = file
}

// destination follows RFC 2131, section 4.1. A machine that has no address yet gets a broadcast, which needs no ARP entry.
func (a answer) destination() netip.AddrPort {
	r := a.request
	own := addressOf(r.ClientIPAddr)
	switch {
	case r.port == bootServerPort:
		return r.from
	case r.relay.address.IsValid():
		return netip.AddrPortFrom(r.relay.address, dhcpv4.ServerPort)
	case own.IsValid() && a.reply.MessageType() != dhcpv4.MessageTypeNak:
		return netip.AddrPortFrom(own, dhcpv4.ClientPort)
	}
	return everyClient
}
