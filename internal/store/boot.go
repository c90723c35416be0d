package store

import (
	"context"
	"time"

	"muster/internal/run"
)

// ClaimFilterLease takes or extends the right to serve DHCP. It reports false if another host has it.
func (s *Store) ClaimFilterLease(ctx context.Context, holder string, duration time.Duration) (bool, error) {
	now := s.clock()
	changed, err := s.exec(ctx, "UPDATE filter_lease SET holder = ?, expires_at = "+now+" + ? WHERE holder = ? OR expires_at < "+now,
		holder, duration.Microseconds(), holder)
	return changed == 1, err
}

// ReleaseFilterLease lets another host claim the lease at once, if holder has it.
func (s *Store) ReleaseFilterLease(ctx context.Context, holder string) error {
	return s.do(ctx, "UPDATE filter_lease SET expires_at = 0 WHERE holder = ?", holder)
}

// clock is SQL for the database's own Time, on which hosts agree even if their clocks do not.
func (s *Store) clock() string {
	if !s.isSQLite() {
		return "CAST(EXTRACT(EPOCH FROM clock_timestamp()) * 1000000 AS BIGINT)"
	}
	return "CAST(unixepoch('subsec') * 1000000 AS INTEGER)"
}

// awaitingBoot selects the runs, as r, whose machines are expected to boot from the network.
const awaitingBoot = "r.finished_at = 0 AND r.outcome = '' AND r.kind = '" + string(run.Inspection) + "'"

// BootingMACs returns the MACs of the machines that are expected to boot, and whether there
// is any such machine: one that is known only by its BMC has no MAC.
func (s *Store) BootingMACs(ctx context.Context) (macs []string, expected bool, err error) {
	var values []string
	err = s.list(ctx, &values, "SELECT COALESCE(k.value, '') FROM runs r LEFT JOIN lookup_keys k ON k.run_id = r.id AND k.kind <> ? WHERE "+awaitingBoot, run.BMC)
	for _, value := range values {
		if value != "" {
			macs = append(macs, value)
		}
	}
	return macs, len(values) > 0, err
}

// PortAddresses returns the MAC of every port, at a fraction of the cost of AllPorts.
func (s *Store) PortAddresses(ctx context.Context) (macs []string, err error) {
	err = s.list(ctx, &macs, "SELECT address FROM ports ORDER BY address")
	return macs, err
}

// RecordBootStep adds an event to the timeline of the run that expects this MAC to boot,
// if there is one. Only the first of each step is kept, as anyone can fetch a boot file.
func (s *Store) RecordBootStep(ctx context.Context, mac string, event run.Event) error {
	var runs []string
	err := s.list(ctx, &runs, "SELECT r.id FROM lookup_keys k JOIN runs r ON r.id = k.run_id WHERE k.value = ? AND "+awaitingBoot+
		" AND NOT EXISTS (SELECT 1 FROM events e WHERE e.run_id = r.id AND e.step = ?)", mac, event.Step)
	if err != nil || len(runs) == 0 {
		return err
	}
	return s.Record(ctx, runs[0], event)
}
