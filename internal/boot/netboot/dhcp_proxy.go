package netboot

import (
	"context"
	"net/netip"

	"github.com/insomniacslk/dhcp/dhcpv4"

	"muster/internal/run"
)

// bootAtOnce is option 43 with PXE's sub-option 6, discovery control, set to 8: fetch the named file without asking again.
var bootAtOnce = []byte{6, 1, 8, 255}

// dhcpProxy says what to boot, beside a DHCP server that gives out the addresses.
type dhcpProxy struct {
	address netip.Addr
	loaders loaders
}

func (p dhcpProxy) answerAll(_ context.Context, requests []request) ([]answer, error) {
	answers := make([]answer, len(requests))
	for i, r := range requests {
		answers[i] = p.answer(r)
	}
	return answers, nil
}

func (p dhcpProxy) answer(r request) answer {
	a := answer{request: r}
	if !r.client.boots() {
		return a
	}
	kind := r.MessageType()
	switch {
	case r.port == dhcpv4.ServerPort && kind == dhcpv4.MessageTypeDiscover:
		a.noteRequest()
		p.nameBootFile(&a, dhcpv4.MessageTypeOffer)
	case r.port == bootServerPort && kind == dhcpv4.MessageTypeRequest:
		p.nameBootFile(&a, dhcpv4.MessageTypeAck)
	case kind == dhcpv4.MessageTypeRequest && r.wanted().IsValid():
		// It is meant for the other server, and shows that the machine has an address.
		a.noteLease("%s took %s from the site's DHCP server", r.mac, r.wanted())
	}
	return a
}

func (p dhcpProxy) nameBootFile(a *answer, kind dhcpv4.MessageType) {
	r := a.request
	file, err := p.loaders.bootFile(r)
	if err != nil {
		a.warn(run.StepNoLoader, "%s", err)
		return
	}
	a.reply = newReply(r, kind, p.address)
	a.reply.UpdateOption(dhcpv4.OptClassIdentifier(r.client.class))
	setBootFile(a.reply, file, p.address)
	if kind != dhcpv4.MessageTypeOffer {
		return
	}
	a.reply.SetBroadcast() // A relay has no address to send it to.
	// Some UEFI firmware ignores an offer that has this option. Without it, it asks again at bootServerPort.
	if r.client.firmware == bios || r.client.isIPXE {
		a.reply.UpdateOption(dhcpv4.OptGeneric(dhcpv4.OptionVendorSpecificInformation, bootAtOnce))
	}
	a.note(run.StepProxyOffer, "offered %s", file)
}
