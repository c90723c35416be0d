//go:build linux

package pxefilter

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/google/uuid"

	"muster/internal/node"
	"muster/internal/run"
	"muster/internal/store"
	"muster/internal/testenv/storetest"
)

const fleetSize = 10000

func fleetMAC(i int) string { return fmt.Sprintf("52:54:00:01:%02x:%02x", i>>8, i&0xff) }

func fleetRecords(b *testing.B) (*Records, *store.Store) {
	db := storetest.SQLite(b)
	must(b, db.Atomically(b.Context(), func(tx *store.Store) error {
		n, err := tx.AddNode(b.Context(), node.Node{UUID: uuid.NewString(), Driver: "fake-hardware"})
		for i := 0; i < fleetSize && err == nil; i++ {
			_, err = tx.AddPort(b.Context(), node.Port{UUID: uuid.NewString(), NodeUUID: n.UUID, Address: fleetMAC(i)})
		}
		return err
	}))
	return &Records{Store: db, Holder: "benchmark"}, db
}

// BenchmarkSync times a sync with 10,000 known MACs, from reading the database to the
// rules being in force, for both IPv4 and IPv6. A real client then checks the result.
func BenchmarkSync(b *testing.B) {
	for _, name := range []string{"iptables", "dnsmasq"} {
		b.Run(name+"/full", func(b *testing.B) {
			s := newSite(b, name)
			records, db := fleetRecords(b)
			startRun(b, db, run.LookupKey{Kind: run.PXEMAC, Value: fleetMAC(0)})
			s.settings.DnsmasqPIDFile = s.dnsmasq.PIDFile
			filter := &Filter{Driver: s.serve(State{}), Machines: records, Settings: s.settings}
			term := newTerm(b.Context(), filter)
			full := func() {
				state, err := term.desiredState(true)
				must(b, err)
				must(b, filter.Driver.Apply(b.Context(), state, true))
			}
			full()
			measure(b, full)
			s.client.Expect(macs(fleetMAC(0)), macs(fleetMAC(1)))
		})
		b.Run(name+"/open-one", func(b *testing.B) {
			s := newSite(b, name)
			records, db := fleetRecords(b)
			s.settings.DnsmasqPIDFile = s.dnsmasq.PIDFile
			terms := make(chan *Term, 1)
			filter := &Filter{
				Driver: s.open(), Lease: records, Machines: records, Settings: s.settings, Log: slog.New(slog.DiscardHandler),
				Lead: func(_ context.Context, term *Term) { terms <- term },
			}
			var running sync.WaitGroup
			running.Go(func() { _ = filter.Run(b.Context()) })
			b.Cleanup(running.Wait)
			term, opened := <-terms, 0
			must(b, term.Sync(b.Context()))
			measure(b, func() {
				startRun(b, db, run.LookupKey{Kind: run.PXEMAC, Value: fleetMAC(opened)})
				must(b, term.Sync(b.Context()))
				opened++
			})
			s.client.Expect(macs(fleetMAC(opened-1)), macs(fleetMAC(opened)))
		})
	}
}

func measure(b *testing.B, step func()) {
	before, slowest := cpuTime(), time.Duration(0)
	for b.Loop() {
		began := time.Now()
		step()
		slowest = max(slowest, time.Since(began))
	}
	b.ReportMetric(float64((cpuTime()-before).Milliseconds())/float64(b.N), "cpu-ms/op")
	b.ReportMetric(float64(slowest.Milliseconds()), "slowest-ms")
}

// cpuTime includes that of the programs that were run.
func cpuTime() (total time.Duration) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		_ = syscall.Getrusage(who, &usage) // It fails only for a bad argument.
		total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return total
}
