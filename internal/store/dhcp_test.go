package store_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"muster/internal/platform/fault"
	"muster/internal/run"
	"muster/internal/store"
	"muster/internal/testenv/storetest"
)

func TestAnAddressIsHeldForOneMachine(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		save := func(leases ...store.DHCPLease) error { return s.SaveDHCPLeases(t.Context(), leases) }
		lease := func(address, mac string, remaining time.Duration) store.DHCPLease {
			return store.DHCPLease{Address: address, MAC: mac, Router: "r", Remaining: remaining}
		}
		if err := errors.Join(save(lease("1", "a", time.Hour), lease("2", "b", -time.Second), lease("3", "c", -time.Second)), save(lease("1", "a", 24*time.Hour))); err != nil {
			t.Fatal(err)
		}
		if err := save(lease("4", "d", time.Hour), lease("1", "e", time.Hour)); !errors.Is(err, fault.Conflict) {
			t.Errorf("another's address: got %v", err)
		}
		if err := save(lease("2", "e", time.Hour)); err != nil {
			t.Errorf("an address that has run out: got %v", err)
		}
		leases, err := s.DHCPLeases(t.Context())
		for i := range leases {
			leases[i].Remaining = leases[i].Remaining.Round(time.Hour)
		}
		if got := fmt.Sprint(leases, err); got != "[{2 e r false 1h0m0s} {1 a r false 24h0m0s}] <nil>" {
			t.Errorf("got %s", got)
		}
	})
}

func TestOnlyTheNewestUnansweredRequestsAreKept(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		var requests []run.UnansweredRequest
		for i := range 1002 {
			requests = append(requests, run.UnansweredRequest{MAC: fmt.Sprint(i), HeardAt: run.Time(i + 1)})
		}
		requests = append(requests, run.UnansweredRequest{MAC: "0", Relay: "again", HeardAt: 2000})
		recordErr := s.RecordUnanswered(t.Context(), requests)
		kept, err := s.UnansweredSince(t.Context(), 0)
		if errors.Join(recordErr, err) != nil || len(kept) != 1000 || kept[0].MAC != "3" || kept[999].Relay != "again" {
			t.Errorf("kept %d: %v, %v", len(kept), recordErr, err)
		}
	})
}
