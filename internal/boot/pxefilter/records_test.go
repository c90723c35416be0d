package pxefilter

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/uuid"

	"muster/internal/node"
	"muster/internal/run"
	"muster/internal/store"
	"muster/internal/testenv/storetest"
)

func TestLeaseHasOneHolder(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		a, b := &Records{Store: db, Holder: "a"}, &Records{Store: db, Holder: "b"}
		claim := func(host *Records, duration time.Duration, want bool) {
			t.Helper()
			if held, err := host.Claim(t.Context(), duration); held != want || err != nil {
				t.Fatalf("%s: held = %t, %v", host.Holder, held, err)
			}
		}
		claim(a, time.Hour, true)
		must(t, b.Release(t.Context()))
		claim(b, time.Hour, false)
		claim(a, time.Millisecond, true)
		time.Sleep(10 * time.Millisecond)
		claim(b, time.Hour, true)
		claim(a, time.Hour, false)
		must(t, b.Release(t.Context()))

		var winners atomic.Int32
		var race sync.WaitGroup
		for range 10 {
			race.Go(func() {
				if held, _ := (&Records{Store: db, Holder: uuid.NewString()}).Claim(t.Context(), time.Hour); held {
					winners.Add(1)
				}
			})
		}
		if race.Wait(); winners.Load() != 1 {
			t.Errorf("%d hosts won the lease", winners.Load())
		}
	})
}

func startRun(t testing.TB, db *store.Store, keys ...run.LookupKey) run.Run {
	r := run.Run{ID: uuid.NewString(), NodeUUID: uuid.NewString(), Kind: run.Inspection, State: run.Starting}
	r, err := db.AddRun(t.Context(), r, run.Run{}, keys)
	must(t, err)
	return r
}

func TestARunIsActiveUntilItIsDecided(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		expect := func(want Inspections) {
			t.Helper()
			if got, err := (&Records{Store: db}).Inspections(t.Context()); err != nil || !cmp.Equal(got, want) {
				t.Errorf("got %+v, %v; want %+v", got, err, want)
			}
		}
		expect(Inspections{})
		startRun(t, db, run.LookupKey{Kind: run.BMC, Value: "192.0.2.9"})
		expect(Inspections{Open: true})

		r := startRun(t, db, run.LookupKey{Kind: run.PXEMAC, Value: active})
		expect(Inspections{Open: true, MACs: []string{active}})
		for _, mac := range []string{active, active, unknown} {
			must(t, db.RecordBootStep(t.Context(), mac, run.Event{Step: "kernel"}))
		}
		if events, err := db.Events(t.Context(), r.ID); len(events) != 1 || err != nil {
			t.Errorf("events = %+v, %v; want one", events, err)
		}

		_, err := db.Decide(t.Context(), r.ID, run.Aborted, "")
		must(t, err)
		expect(Inspections{Open: true})
	})
}

func TestS04TheFilterClosesForANodeThatGoesIntoService(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		r := startRun(t, db, run.LookupKey{Kind: run.PXEMAC, Value: active})
		_, err := db.AddNode(t.Context(), node.Node{UUID: r.NodeUUID, ProvisionState: node.Manageable})
		must(t, err)
		records := &Records{Store: db}
		expectInspections(t, records, Inspections{Open: true, MACs: []string{active}})
		_, err = db.UpdateNode(t.Context(), r.NodeUUID, func(n *node.Node) error {
			n.ProvisionState = node.Active
			return nil
		})
		must(t, err)
		expectInspections(t, records, Inspections{})
	})
}

type inService []string

func (uuids inService) NotInspectable(context.Context) ([]string, error) { return uuids, nil }

func TestS04TheFilterClosesForANodeThatIronicPutsIntoService(t *testing.T) {
	db := storetest.SQLite(t)
	first := startRun(t, db, run.LookupKey{Kind: run.PXEMAC, Value: active})
	startRun(t, db, run.LookupKey{Kind: run.PXEMAC, Value: unknown})
	records := &Records{Store: db, States: inService{first.NodeUUID}}
	_, err := records.KnownPorts(t.Context())
	must(t, err)
	expectInspections(t, records, Inspections{Open: true, MACs: []string{unknown}})

	// The node has left service, and its new run does not wait for the next listing.
	second := run.New(first.NodeUUID, "", run.Inspection, run.Starting)
	_, err = db.AddRun(t.Context(), second, first, []run.LookupKey{{Kind: run.PXEMAC, Value: active}})
	must(t, err)
	expectInspections(t, records, Inspections{Open: true, MACs: []string{active, unknown}})
}

func expectInspections(t *testing.T, records *Records, want Inspections) {
	t.Helper()
	got, err := records.Inspections(t.Context())
	slices.Sort(got.MACs)
	slices.Sort(want.MACs)
	if err != nil || !cmp.Equal(got, want) {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
}
