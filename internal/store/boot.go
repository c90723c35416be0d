package store

import (
	"context"
	"time"

	"muster/internal/node"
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

// Booting is a machine that a run expects to boot from the network.
type Booting struct {
	RunID    string `db:"id"`
	NodeUUID string `db:"node_uuid"`
	MAC      string `db:"mac"` // empty for a machine that is known only by its BMC
	// State is empty for a node that is not in our database.
	State node.ProvisionState `db:"provision_state"`
}

// Booting returns a row for each MAC of the machines that are expected to boot. One with a static address needs no DHCP, and is left out.
func (s *Store) Booting(ctx context.Context) (all []Booting, err error) {
	err = s.list(ctx, &all, `SELECT r.id, r.node_uuid, COALESCE(k.value, '') AS mac, COALESCE(n.provision_state, '') AS provision_state FROM runs r
		LEFT JOIN lookup_keys k ON k.run_id = r.id AND k.kind <> ?
		LEFT JOIN nodes n ON n.uuid = r.node_uuid WHERE `+awaitingBoot+`
		AND NOT EXISTS (SELECT 1 FROM run_media m WHERE m.run_id = r.id AND m.address_params <> '')`, run.BMC)
	return all, err
}

// PortAddresses returns the MAC of every port, at a fraction of the cost of AllPorts.
func (s *Store) PortAddresses(ctx context.Context) (macs []string, err error) {
	err = s.forFleet().list(ctx, &macs, "SELECT address FROM ports ORDER BY address")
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
