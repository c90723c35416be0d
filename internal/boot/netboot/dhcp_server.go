package netboot

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"time"

	"github.com/insomniacslk/dhcp/dhcpv4"

	"muster/internal/config"
	"muster/internal/run"
	"muster/internal/store"
)

// LeaseStore keeps the leases, for this host after a restart and for its standbys.
type LeaseStore interface {
	DHCPLeases(ctx context.Context) ([]store.DHCPLease, error)
	SaveDHCPLeases(ctx context.Context, leases []store.DHCPLease) error
}

// dhcpServer gives out addresses, and says what to boot. One goroutine uses it.
type dhcpServer struct {
	address    netip.Addr
	ranges     []config.Pool
	neighbours map[netip.Addr]string
	settings   config.Netboot
	loaders    loaders
	gate       *Gate
	store      LeaseStore
	now        func() time.Time

	pools    []*pool // nil until they are read, and after a failure
	loadedIn int     // the opening of the gate in which they were read
}

// answerAll decides on many requests, and saves their leases in one commit. Nothing may be sent before that.
func (s *dhcpServer) answerAll(ctx context.Context, requests []request) ([]answer, error) {
	if err := s.loadPools(ctx); err != nil {
		return nil, fmt.Errorf("cannot read the leases: %w", err)
	}
	now := s.now()
	answers := make([]answer, len(requests))
	for i, r := range requests {
		answers[i] = s.answer(r, now)
	}
	var changes []store.DHCPLease
	for _, p := range s.pools {
		changes = append(changes, p.changes(now)...)
	}
	if len(changes) == 0 {
		return answers, nil
	}
	if err := s.store.SaveDHCPLeases(ctx, changes); err != nil {
		s.pools = nil // They hold what may not have been saved.
		return nil, fmt.Errorf("cannot save the leases: %w", err)
	}
	for _, p := range s.pools {
		p.markSaved(s.now().Sub(now))
	}
	return answers, nil
}

func (s *dhcpServer) loadPools(ctx context.Context) error {
	opening := s.gate.timesOpened()
	if s.pools != nil && s.loadedIn == opening {
		return nil
	}
	stored, err := s.store.DHCPLeases(ctx)
	if err != nil {
		return err
	}
	s.pools = nil
	s.loadedIn = opening
	for _, settings := range s.ranges {
		p := newPool(settings, s.neighbours)
		p.load(stored, s.now())
		s.pools = append(s.pools, p)
	}
	return nil
}

func (s *dhcpServer) answer(r request, now time.Time) answer {
	a := answer{request: r}
	kind := r.MessageType()
	if kind == dhcpv4.MessageTypeDiscover {
		a.noteRequest()
	}
	// A renewal comes straight from the machine, so only its own address tells its subnet.
	link := cmp.Or(r.relay.link, r.relay.address, addressOf(r.ClientIPAddr), s.address)
	i := slices.IndexFunc(s.pools, func(p *pool) bool { return p.Subnet.Contains(link) })
	if i < 0 {
		if kind == dhcpv4.MessageTypeDiscover {
			a.warn(run.StepNoAddress, "no pool is in the subnet of %s; add one to netboot.pools", link)
		}
		return a
	}
	p := s.pools[i]
	switch kind {
	case dhcpv4.MessageTypeDiscover:
		s.offer(&a, p, now)
	case dhcpv4.MessageTypeRequest:
		s.confirm(&a, p, now)
	case dhcpv4.MessageTypeRelease:
		p.release(r.wanted(), r.mac, now)
	case dhcpv4.MessageTypeDecline:
		if p.decline(r.wanted(), r.mac, now) {
			a.warn(run.StepDHCPDeclined, "%s found %s in use by another host; take that address out of netboot.pools", r.mac, r.wanted())
		}
	}
	return a
}

func (s *dhcpServer) offer(a *answer, p *pool, now time.Time) {
	r := a.request
	file, err := s.loaders.bootFile(r)
	if err != nil {
		a.warn(run.StepNoLoader, "%s", err)
		return
	}
	address, found := p.choose(r, now)
	if !found {
		a.warn(run.StepNoAddress, "the pool %s is empty; widen it in netboot.pools, or inspect fewer machines at once", p)
		return
	}
	router := routerOf(r, p, address)
	p.hold(address, r.mac, router, now.Add(offerTime))
	a.reply = s.leaseReply(r, dhcpv4.MessageTypeOffer, p, address, file)
	if file == "" {
		a.note(run.StepDHCPOffer, "offered %s", address)
		return
	}
	a.note(run.StepDHCPOffer, "offered %s and %s", address, file)
}

// confirm answers a machine that accepts an offer, renews its lease, or asks for the address that it had before.
func (s *dhcpServer) confirm(a *answer, p *pool, now time.Time) {
	r := a.request
	address := r.wanted()
	chosen := addressOf(r.ServerIdentifier())
	if chosen.IsValid() && chosen != r.serverID(s.address) {
		// If the address is ours to give, the offer came from the host that led before this one.
		if p.byMAC[r.mac] != address {
			a.warn(run.StepOtherDHCP, "%s took the offer of another DHCP server, %s; stop that one, or set netboot.mode=proxy", r.mac, chosen)
		}
		return
	}
	if !p.mayHave(address, r, now) {
		// An address that was never ours is for its own server to judge.
		if chosen.IsValid() || p.Contains(address) {
			a.reply = newReply(r, dhcpv4.MessageTypeNak, s.address)
			a.reply.SetBroadcast()
		}
		return
	}
	file, _ := s.loaders.bootFile(r) // Without one there was no offer, and the timeline says why.
	p.hold(address, r.mac, routerOf(r, p, address), now.Add(s.settings.LeaseTime+leaseGrace))
	a.reply = s.leaseReply(r, dhcpv4.MessageTypeAck, p, address, file)
	a.noteLease("%s took %s", r.mac, address)
}

// routerOf returns the pool's router, or else the relay, which usually is one. A renewal keeps what the lease had.
func routerOf(r request, p *pool, address netip.Addr) netip.Addr {
	switch {
	case p.Router.IsValid():
		return p.Router
	case p.Subnet.Contains(r.relay.address):
		return r.relay.address
	case p.byMAC[r.mac] == address:
		return p.leases[address].router
	}
	return netip.Addr{}
}

func (s *dhcpServer) leaseReply(r request, kind dhcpv4.MessageType, p *pool, address netip.Addr, file string) *dhcpv4.DHCPv4 {
	reply := newReply(r, kind, s.address)
	reply.YourIPAddr = address.AsSlice()
	reply.UpdateOption(dhcpv4.OptSubnetMask(net.CIDRMask(p.Subnet.Bits(), 32)))
	reply.UpdateOption(dhcpv4.OptIPAddressLeaseTime(s.settings.LeaseTime))
	if router := p.leases[address].router; router.IsValid() {
		reply.UpdateOption(dhcpv4.OptRouter(router.AsSlice()))
	}
	var nameServers []net.IP
	for _, text := range s.settings.NameServers {
		nameServers = append(nameServers, net.ParseIP(text))
	}
	if len(nameServers) > 0 {
		reply.UpdateOption(dhcpv4.OptDNS(nameServers...))
	}
	if file != "" {
		setBootFile(reply, file, s.address)
	}
	// HTTP boot insists on its class. PXE's is left out, or UEFI would take us for a proxy and ask again on another port.
	if r.client.class == httpClass {
		reply.UpdateOption(dhcpv4.OptClassIdentifier(httpClass))
	}
	return reply
}
