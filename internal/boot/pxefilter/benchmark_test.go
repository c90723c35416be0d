//go:build linux

package pxefilter

import (
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/google/uuid"

	"muster/internal/node"
	"muster/internal/platform/secret"
	"muster/internal/run"
	"muster/internal/store"
	"muster/internal/testenv/storetest"
)

// fleetRecords stores that many ports in PostgreSQL. The filter reads only their addresses, which are those of fleetMAC.
func fleetRecords(b *testing.B, ports int) (*Records, *store.Store) {
	url := storetest.SharedPostgres(b).NewDatabase(b)
	db := storetest.Open(b, url, secret.NewKey())
	n, err := db.AddNode(b.Context(), node.Node{UUID: uuid.NewString(), Driver: "fake-hardware"})
	must(b, err)
	direct, err := sql.Open("postgres", url)
	must(b, err)
	defer direct.Close()
	_, err = direct.Exec(`INSERT INTO ports (uuid, node_uuid, address, pxe_enabled, created_at, updated_at, document)
		SELECT gen_random_uuid(), $1, ('525401' || lpad(to_hex(i), 6, '0'))::macaddr, TRUE, 0, 0, repeat(' ', 200) FROM generate_series(0, $2 - 1) AS i`, n.UUID, ports)
	must(b, err)
	_, err = direct.Exec("VACUUM ANALYZE")
	must(b, err)
	return &Records{Store: db, Holder: "benchmark"}, db
}

// BenchmarkSync times the syncs of a leader, from reading the database to the rules or files
// being in place, for both IPv4 and IPv6. The ports are those of 10,000 and of 100,000 nodes.
func BenchmarkSync(b *testing.B) {
	for _, ports := range []int{40_000, 400_000} {
		b.Run(fmt.Sprint(ports), func(b *testing.B) {
			records, db := fleetRecords(b, ports)
			opened := 0
			openOne := func() (mac string) {
				opened++
				startRun(b, db, run.LookupKey{Kind: run.PXEMAC, Value: fleetMAC(opened)})
				return fleetMAC(opened)
			}
			for _, name := range []string{"iptables", "dnsmasq"} {
				b.Run(name, func(b *testing.B) {
					s := newSite(b, name)
					if name == "dnsmasq" && ports > 40_000 {
						// dnsmasq takes minutes to read that many files, so they are only written.
						s.settings.Hostsdir = b.TempDir()
						measureSyncs(b, s, records, openOne)
						return
					}
					s.settings.DnsmasqPIDFile = s.dnsmasq.PIDFile
					active := measureSyncs(b, s, records, openOne)
					s.client.Expect(macs(active), macs(fleetMAC(ports-1)))
				})
			}
		})
	}
}

// measureSyncs returns the MAC that it opened last.
func measureSyncs(b *testing.B, s site, records *Records, openOne func() (mac string)) (active string) {
	const syncs = 3
	s.settings.SyncPeriod = 4 * time.Second
	driver := &repairTimer{Driver: s.open(), repairs: make(chan time.Duration, 1000)}
	terms := make(chan *Term, 1)
	filter := &Filter{
		Driver: driver, Lease: records, Machines: records, Settings: s.settings, Log: slog.New(slog.NewTextHandler(b.Output(), nil)),
		Lead: func(_ context.Context, term *Term) { terms <- term },
	}
	var running sync.WaitGroup
	began := time.Now()
	running.Go(func() { _ = filter.Run(b.Context()) })
	b.Cleanup(running.Wait)
	term := <-terms
	b.ReportMetric(time.Since(began).Seconds(), "s-first-sync")

	<-driver.repairs // the first sync
	var repairs, openings []time.Duration
	for range syncs {
		repairs = append(repairs, <-driver.repairs)
		active = openOne()
		began := time.Now()
		must(b, term.Sync(b.Context())) // It fails if the lease has lapsed meanwhile.
		openings = append(openings, time.Since(began))
	}
	slices.Sort(repairs)
	slices.Sort(openings)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(repairs[syncs/2].Seconds(), "s-periodic-write")
	b.ReportMetric(openings[syncs/2].Seconds(), "s-open-one")
	b.ReportMetric(peakMB(), "peak-MB")
	return active
}

// repairTimer notes how long a driver takes over each repair.
type repairTimer struct {
	Driver
	repairs chan time.Duration
}

func (r *repairTimer) Apply(ctx context.Context, state State, repair bool) error {
	began := time.Now()
	err := r.Driver.Apply(ctx, state, repair)
	if repair {
		r.repairs <- time.Since(began)
	}
	return err
}

// peakMB is the most memory that this process has had resident so far.
func peakMB() float64 {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only for a bad argument.
	return float64(usage.Maxrss) * 1024 / 1e6
}
