package store

import (
	"context"
	"slices"
	"strings"
	"time"

	"muster/internal/platform/fault"
)

// DHCPLease is an address that is held for a machine: offered, leased or declined.
type DHCPLease struct {
	Address string `db:"address"`
	MAC     string `db:"mac"`
	Router  string `db:"router"` // that the machine was told of; may be empty
	// Declined says that the machine found the address in use, so that nobody is to get it.
	Declined bool `db:"declined"`
	// Remaining is how long it is held from now. Only the database's clock is used, so the hosts' need not agree.
	Remaining time.Duration `db:"remaining"`
}

// DHCPLeases returns the leases that have not run out, and deletes the others.
func (s *Store) DHCPLeases(ctx context.Context) (leases []DHCPLease, err error) {
	if err := s.do(ctx, "DELETE FROM dhcp_leases WHERE expires_at <= "+s.clock()); err != nil {
		return nil, err
	}
	err = s.list(ctx, &leases, "SELECT address, mac, router, declined, (expires_at - "+s.clock()+") * 1000 AS remaining FROM dhcp_leases ORDER BY expires_at")
	return leases, err
}

// SaveDHCPLeases writes leases of different addresses, all or none. The error is fault.Conflict if an address
// is still held for another machine. So no address is given out twice, even by a host that wrongly believes that it leads.
func (s *Store) SaveDHCPLeases(ctx context.Context, leases []DHCPLease) error {
	row := "(?, ?, ?, ?, " + s.clock() + " + ?)"
	return s.Atomically(ctx, func(tx *Store) error {
		for some := range slices.Chunk(leases, 50) {
			var args []any
			for _, lease := range some {
				args = append(args, lease.Address, lease.MAC, lease.Router, lease.Declined, lease.Remaining.Microseconds())
			}
			saved, err := tx.exec(ctx, "INSERT INTO dhcp_leases (address, mac, router, declined, expires_at) VALUES "+row+strings.Repeat(", "+row, len(some)-1)+`
				ON CONFLICT (address) DO UPDATE
				SET mac = excluded.mac, router = excluded.router, declined = excluded.declined, expires_at = excluded.expires_at
				WHERE dhcp_leases.mac = excluded.mac OR dhcp_leases.expires_at <= `+s.clock(), args...)
			if err != nil {
				return err
			}
			if int(saved) != len(some) {
				return fault.Conflict.Errorf("an address is still held for another machine")
			}
		}
		return nil
	})
}
