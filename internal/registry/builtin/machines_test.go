package builtin_test

import (
	"testing"

	"muster/internal/platform/fault"
	"muster/internal/sim"
	"muster/internal/testenv/storetest"
)

func TestNonsenseEndsABootButNotAPowerOff(t *testing.T) {
	fleet, err := sim.Start(sim.Options{Count: 1})
	must(t, err)
	defer fleet.Close()
	server := fleet.Servers()[0]
	f := newFixture(t, storetest.SQLite(t))
	n := f.addNode(t, server.Node())
	server.SetNonsense(true)
	f.registry.BMC.BusyTimeout = 0 // so that each call meets one reply
	for range 5 {                  // each kind of nonsense
		wantKind(t, f.registry.PowerOff(t.Context(), n), fault.Unavailable)
	}
	kinds := map[fault.Kind]int{}
	for range 5 {
		kinds[fault.KindOf(f.registry.PrepareBoot(t.Context(), n))]++
	}
	// An HTTP 500 and an unknown power state may pass. What is not JSON ends the boot.
	equal(t, "kinds", kinds, map[fault.Kind]int{fault.Invalid: 3, fault.Unavailable: 2})
}
