package netboot

import (
	"net/netip"
	"time"

	"muster/internal/config"
	"muster/internal/store"
)

const (
	// offerTime is how long an offered address is kept for its machine. Firmware takes some seconds to accept.
	offerTime = time.Minute
	// leaseGrace keeps an address past its lease, which the machine may count from a little later than we do.
	leaseGrace = 30 * time.Second
	// declineTime is how long an address that a machine found in use is given to nobody.
	declineTime = 10 * time.Minute
	// maxDeclines is how many addresses one machine can take out of use in that way.
	maxDeclines = 4
)

// lease is an address that is, or was last, held for a machine.
type lease struct {
	mac      string
	router   netip.Addr
	declined bool
	expires  time.Time
}

// pool is the leases of one range. It is a copy of the database's, and lists the changes that are yet to be saved.
type pool struct {
	config.Pool
	// neighbours are the MACs of other hosts that have an address of the range.
	neighbours map[netip.Addr]string

	leases  map[netip.Addr]lease
	byMAC   map[string]netip.Addr
	unsaved map[netip.Addr]bool
	// next is where the search for a free address goes on, so that an address is reused as late as possible.
	next netip.Addr
	// emptyUntil spares a search of a pool that had no free address.
	emptyUntil time.Time
}

func newPool(settings config.Pool, neighbours map[netip.Addr]string) *pool {
	return &pool{
		Pool:       settings,
		neighbours: neighbours,
		leases:     map[netip.Addr]lease{},
		byMAC:      map[string]netip.Addr{},
		unsaved:    map[netip.Addr]bool{},
		next:       settings.First,
	}
}

// load adds the stored leases that lie in the range.
func (p *pool) load(stored []store.DHCPLease, now time.Time) {
	for _, row := range stored {
		address, _ := netip.ParseAddr(row.Address) // The zero value is in no range.
		router, _ := netip.ParseAddr(row.Router)
		if p.Contains(address) {
			p.set(address, lease{mac: row.MAC, router: router, declined: row.Declined, expires: now.Add(row.Remaining)})
		}
	}
	clear(p.unsaved)
}

func (p *pool) set(address netip.Addr, l lease) {
	if before := p.leases[address].mac; p.byMAC[before] == address {
		delete(p.byMAC, before)
	}
	if !l.declined {
		p.byMAC[l.mac] = address
	}
	p.leases[address] = l
	p.unsaved[address] = true
}

// isFree reports whether an address can be given to a machine that has none.
func (p *pool) isFree(address netip.Addr, r request, now time.Time) bool {
	neighbour, hasNeighbour := p.neighbours[address]
	isTaken := (hasNeighbour && neighbour != r.mac) || address == r.relay.address || address == p.Router
	return p.Contains(address) && !isTaken && !now.Before(p.leases[address].expires)
}

// mayHave reports whether a machine can get the address that it asks for. It gets only one in each pool.
func (p *pool) mayHave(address netip.Addr, r request, now time.Time) bool {
	own, hasOne := p.byMAC[r.mac]
	if hasOne {
		return own == address
	}
	return p.isFree(address, r, now)
}

// choose returns the machine's own address, or else a free one. The firmware, the boot
// loader and the ramdisk each send another client ID, so only the MAC counts.
func (p *pool) choose(r request, now time.Time) (address netip.Addr, found bool) {
	if own, hasOne := p.byMAC[r.mac]; hasOne {
		return own, true
	}
	if now.Before(p.emptyUntil) {
		return netip.Addr{}, false
	}
	for range p.Size() {
		address = p.next
		p.next = address.Next()
		if address == p.Last {
			p.next = p.First
		}
		if p.isFree(address, r, now) {
			return address, true
		}
	}
	p.emptyUntil = now.Add(time.Second)
	return netip.Addr{}, false
}

// hold keeps an address for a machine until at least the given time.
func (p *pool) hold(address netip.Addr, mac string, router netip.Addr, until time.Time) {
	held := p.leases[address]
	if p.byMAC[mac] == address && held.expires.After(until) {
		until = held.expires
	}
	if wanted := (lease{mac: mac, router: router, expires: until}); wanted != held {
		p.set(address, wanted)
	}
}

// release frees an address, if it is the machine's. That takes a moment, so that the database has it first.
func (p *pool) release(address netip.Addr, mac string, now time.Time) {
	if own, hasOne := p.byMAC[mac]; hasOne && own == address {
		p.set(address, lease{mac: mac, expires: now.Add(time.Second)})
	}
}

// decline takes a machine's address out of use, and reports whether it did.
func (p *pool) decline(address netip.Addr, mac string, now time.Time) bool {
	if own, hasOne := p.byMAC[mac]; !hasOne || own != address {
		return false
	}
	declines := 0
	for _, l := range p.leases {
		if l.declined && l.mac == mac && now.Before(l.expires) {
			declines++
		}
	}
	if declines >= maxDeclines {
		return false
	}
	p.set(address, lease{mac: mac, declined: true, expires: now.Add(declineTime)})
	return true
}

// changes returns the leases that are yet to be saved.
func (p *pool) changes(now time.Time) (rows []store.DHCPLease) {
	for address := range p.unsaved {
		l := p.leases[address]
		row := store.DHCPLease{Address: address.String(), MAC: l.mac, Declined: l.declined, Remaining: l.expires.Sub(now)}
		if l.router.IsValid() {
			row.Router = l.router.String()
		}
		rows = append(rows, row)
	}
	return rows
}

// markSaved notes that the changes took this long to save. The database counts from somewhere within that
// time, so they are held that much longer here: an address must never look free while it still is held there.
func (p *pool) markSaved(took time.Duration) {
	for address := range p.unsaved {
		l := p.leases[address]
		l.expires = l.expires.Add(took)
		p.leases[address] = l
	}
	clear(p.unsaved)
}
