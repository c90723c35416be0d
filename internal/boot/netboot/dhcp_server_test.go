package netboot

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/insomniacslk/dhcp/dhcpv4"

	"muster/internal/boot/pxefilter"
	"muster/internal/run"
	"muster/internal/store"
	"muster/internal/testenv/storetest"
)

func TestOnlyWhomTheFilterServesIsAnswered(t *testing.T) {
	for _, mode := range []string{"server", "proxy"} {
		h := newHost(t, "netboot.mode="+mode)
		answered := func() (macs string) {
			for _, mac := range []string{macA, idleMAC, otherMAC} {
				if h.ask(discover, mac, booting(pxeClass, 7)).DHCPv4 != nil {
					macs += mac[len(mac)-2:] + " "
				}
			}
			return macs
		}
		expect(t, mode+", an inspection", answered(), "0a ")
		must(t, h.Gate.Apply(t.Context(), pxefilter.State{Known: []string{macA, idleMAC}, ServeUnknown: true}, false))
		expect(t, mode+", discovery", answered(), "ff ")
		expect(t, mode+", a standby's probe", h.ask(discover, otherMAC, dhcpv4.WithOption(dhcpv4.OptClassIdentifier(probeClass))).summary(), "silence")
		must(t, h.Gate.Serve(t.Context(), time.Now()))
		expect(t, mode+", a lease that has lapsed", answered(), "")
		must(t, h.Gate.Serve(t.Context(), time.Now().Add(time.Hour)))
		must(t, h.Gate.Block(t.Context()))
		expect(t, mode+", blocked", answered(), "")

		h.recorder.flush(t.Context())
		unanswered, err := h.store.(*store.Store).UnansweredSince(t.Context(), 0)
		if err != nil || len(unanswered) != 1 || unanswered[0].MAC != otherMAC {
			t.Errorf("%s: unanswered are %+v, %v", mode, unanswered, err)
		}
	}
}

func TestMachinesThatAskTogetherGetDifferentAddresses(t *testing.T) {
	h := newHost(t)
	var macs []string
	var packets [][]byte
	for i := range 127 {
		macs = append(macs, fmt.Sprintf("52:54:00:00:01:%02x", i))
		packets = append(packets, message(t, discover, macs[i]))
	}
	h.allow(macs...)
	offered := map[string]bool{}
	for _, offer := range h.deliver(dhcpv4.ServerPort, packets...) {
		offered[offer.YourIPAddr.String()] = true
		expect(t, "the destination", offer.to, "255.255.255.255:68")
	}
	expect(t, "addresses", len(offered), 126)
	expectText(t, h.steps(), "no-address: the pool 192.0.2.128-192.0.2.253/24 is empty")
}

func TestALeaseFromOfferToRelease(t *testing.T) {
	h := newHost(t, twoPools, "netboot.name_servers=192.0.2.53")
	offer := h.ask(discover, macA)
	expect(t, "the offer", fmt.Sprint(offer.summary(), offer.SubnetMask(), offer.IPAddressLeaseTime(0), offer.DNS(), offer.Router(), offer.ServerIdentifier()),
		"OFFER 192.0.2.10ffffff00 10m0s [192.0.2.53] [] 192.0.2.1")
	expect(t, "another's offer", h.ask(requestMessage, macB, wanting("192.0.2.10"), choosing(ownAddress)).summary(), "NAK 0.0.0.0")
	expect(t, "with another client ID", h.lease(macA, dhcpv4.WithOption(dhcpv4.OptClientIdentifier([]byte("ipxe")))), "192.0.2.10")
	expect(t, "a second address", h.ask(requestMessage, macA, wanting("192.0.2.11")).summary(), "NAK 0.0.0.0")
	expect(t, "an address that is not ours", h.ask(requestMessage, macB, wanting("192.0.2.99")).summary(), "silence")
	expect(t, "an address from before a reboot", h.ask(requestMessage, macB, wanting("192.0.2.11")).summary(), "ACK 192.0.2.11")
	renewal := h.ask(requestMessage, macA, having("192.0.2.10"))
	expect(t, "a renewal", renewal.summary()+" to "+renewal.to, "ACK 192.0.2.10 to 192.0.2.10:68")

	// Neither a new offer nor another's release shortens a lease.
	h.ask(discover, macA)
	h.ask(dhcpv4.MessageTypeRelease, macC, having("192.0.2.10"))
	h.ahead = 2 * offerTime
	expect(t, "from an empty pool", h.lease(macC), "")
	h.ahead = 0
	h.dhcp.responder.(*dhcpServer).pools[0].emptyUntil = time.Time{}

	h.ask(dhcpv4.MessageTypeRelease, macA, having("192.0.2.10"))
	for giveUp := time.Now().Add(time.Minute); h.lease(macC) != "192.0.2.10"; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(giveUp) {
			t.Fatal("a released address is not given out again")
		}
	}
}

// memoryStore forgets all leases, so that only the clock of a host decides when they run out.
type memoryStore struct {
	Timelines
	err    error
	onSave func()
}

func (m *memoryStore) DHCPLeases(context.Context) ([]store.DHCPLease, error) { return nil, nil }

func (m *memoryStore) SaveDHCPLeases(context.Context, []store.DHCPLease) error {
	if m.onSave != nil {
		m.onSave()
	}
	return m.err
}

func TestOffersAndLeasesRunOut(t *testing.T) {
	h := newHostOn(t, &memoryStore{}, twoPools)
	expect(t, "a lease", h.lease(macA), "192.0.2.10")
	expect(t, "an offer", h.ask(discover, macB).summary(), "OFFER 192.0.2.11")
	expect(t, "at once", h.lease(macC), "")
	h.ahead = 2 * offerTime
	expect(t, "after the offer", h.lease(macC), "192.0.2.11")
	expect(t, "the offer, too late", h.ask(requestMessage, macB, wanting("192.0.2.11"), choosing(ownAddress)).summary(), "NAK 0.0.0.0")
	h.ahead = 11 * time.Minute
	expect(t, "after the lease", h.lease(macB), "192.0.2.10")
	expect(t, "a renewal, too late", h.ask(requestMessage, macA, having("192.0.2.10")).summary(), "NAK 0.0.0.0")
}

func TestNothingIsSentThatIsNotSavedOrNoLongerAllowed(t *testing.T) {
	db := &memoryStore{err: errors.New("down")}
	h := newHostOn(t, db)
	expect(t, "without a database", h.ask(discover, macA).summary(), "silence")
	db.err = nil
	expect(t, "with one", h.ask(discover, macB).summary(), "OFFER 192.0.2.128")
	db.onSave = func() { h.Gate.Close() }
	expect(t, "after a slow commit", h.ask(discover, macA).summary(), "silence")
}

func TestHostsShareTheirLeases(t *testing.T) {
	db := storetest.SQLite(t)
	first, second := newHostOn(t, db, twoPools), newHostOn(t, db, twoPools)
	relayed := through("198.51.100.1")
	expect(t, "the first host", first.lease(macA, relayed), "198.51.100.20")
	expect(t, "the second host", second.ask(discover, macB, relayed).summary(), "OFFER 198.51.100.21")
	renewal := second.ask(requestMessage, macA, having("198.51.100.20"))
	expect(t, "a renewal at the second", fmt.Sprint(renewal.summary(), renewal.Router()), "ACK 198.51.100.20[198.51.100.1]")

	// The first knows nothing of the second's offer. The database refuses what it decides, and it reads the leases again.
	expect(t, "a host that is out of date", first.ask(discover, macC, relayed).summary(), "silence")
	expect(t, "the next request", first.lease(macC, relayed), "198.51.100.22")

	must(t, second.Gate.Block(t.Context()))
	must(t, second.Gate.Serve(t.Context(), time.Now().Add(time.Hour)))
	expect(t, "a host that leads again", second.lease(macC, relayed), "198.51.100.22")
}

func TestAddressesInUseAreNotGivenOut(t *testing.T) {
	h := newHost(t)
	neighbours := h.dhcp.responder.(*dhcpServer).neighbours
	neighbours[netip.MustParseAddr("192.0.2.128")] = otherMAC
	var got []string
	for range maxDeclines + 2 {
		address := h.lease(macA)
		got = append(got, strings.TrimPrefix(address, "192.0.2."))
		h.ask(dhcpv4.MessageTypeDecline, macA, wanting(address))
	}
	expect(t, "after each decline", strings.Join(got, " "), "129 130 131 132 133 133")
	expect(t, "a declined address", h.ask(requestMessage, macB, wanting("192.0.2.129")).summary(), "NAK 0.0.0.0")
	expectText(t, h.steps(), "dhcp-declined: "+macA+" found 192.0.2.129 in use")
}

func TestRelays(t *testing.T) {
	subOption := dhcpv4.OptGeneric
	address := func(text string) []byte { return net.ParseIP(text).To4() }
	for name, c := range map[string]struct {
		relay       dhcpv4.Modifier
		reply, step string
	}{
		"a rack": {
			through("198.51.100.1", subOption(dhcpv4.AgentCircuitIDSubOption, []byte("Eth1/7")), subOption(dhcpv4.AgentRemoteIDSubOption, []byte{2, 0, 0, 0, 0, 9})),
			"OFFER 198.51.100.20 to 198.51.100.1:67, router [198.51.100.1], server 192.0.2.1",
			`through the relay 198.51.100.1, circuit "Eth1/7", remote ID 02:00:00:00:00:09`,
		},
		"a relay in another subnet": {
			through("10.0.0.1", subOption(dhcpv4.LinkSelectionSubOption, address("203.0.113.0")), subOption(dhcpv4.ServerIdentifierOverrideSubOption, address("203.0.113.1"))),
			"OFFER 203.0.113.5 to 10.0.0.1:67, router [203.0.113.254], server 203.0.113.1", "through the relay 10.0.0.1",
		},
		"a switch on our own subnet": {
			through("0.0.0.0", subOption(dhcpv4.AgentCircuitIDSubOption, []byte{0, 4, 0, 1}), subOption(dhcpv4.LinkSelectionSubOption, address("203.0.113.0"))),
			"OFFER 192.0.2.10 to 255.255.255.255:68, router [], server 192.0.2.1", "through a switch, circuit 0x00040001",
		},
		"a relay in the pool": {
			through("198.51.100.20"), "OFFER 198.51.100.21 to 198.51.100.20:67, router [198.51.100.20], server 192.0.2.1", "through the relay",
		},
		"a rack without a pool": {through("10.0.0.1"), "silence", "no-address: no pool is in the subnet of 10.0.0.1"},
		"a relay on loopback":   {through("127.0.0.1", subOption(dhcpv4.LinkSelectionSubOption, address("203.0.113.0"))), "silence", ""},
	} {
		h := newHostOn(t, &memoryStore{}, twoPools+",203.0.113.5-203.0.113.9/24 via 203.0.113.254")
		reply := h.ask(discover, macA, c.relay)
		got := reply.summary()
		if reply.DHCPv4 != nil {
			got += fmt.Sprintf(" to %s, router %v, server %s", reply.to, reply.Router(), reply.ServerIdentifier())
			expect(t, name+": option 82 is echoed", reply.RelayAgentInfo() != nil, name != "a relay in the pool")
		}
		expect(t, name, got, c.reply)
		expectText(t, h.steps(), c.step)
	}
}

func TestAnotherServerIsNoticed(t *testing.T) {
	h := newHostOn(t, &memoryStore{})
	offered := h.ask(discover, macA).YourIPAddr.String()
	expect(t, "the former leader's offer", h.ask(requestMessage, macA, wanting(offered), choosing("192.0.2.2")).summary(), "silence")
	expect(t, "a warning of it", strings.Contains(h.steps(), run.StepOtherDHCP), false)
	expect(t, "a stranger's offer", h.ask(requestMessage, macA, wanting("192.0.2.50"), choosing("192.0.2.9")).summary(), "silence")
	expectText(t, h.steps(), "other-dhcp: "+macA+" took the offer of another DHCP server, 192.0.2.9")
}

func TestRequestsBeyondTheBoundAreDropped(t *testing.T) {
	h := newHostOn(t, &memoryStore{})
	packet := message(t, discover, macA)
	for range maxWaiting + 10 {
		h.dhcp.receive(packet, fromClient, dhcpv4.ServerPort)
	}
	expect(t, "waiting", len(takeWaiting(h.dhcp.waiting, nil, 2*maxWaiting)), maxWaiting)
	expect(t, "replies to a long packet", len(h.deliver(dhcpv4.ServerPort, append(packet, make([]byte, maxPacket)...))), 0)
	expect(t, "a long client ID", h.ask(discover, macA, dhcpv4.WithOption(dhcpv4.OptClientIdentifier(make([]byte, 900)))).summary(), "silence")
}
