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
	for range 5 { // each kind of nonsense
		wantKind(t, f.registry.PowerOff(t.Context(), n), fault.Unavailable)
	}
	if err := f.registry.PowerOff(t.Context(), n); err == nil {
		t.Fatal("nonsense was taken for a power-off")
	}
	wantKind(t, f.registry.PrepareBoot(t.Context(), n), fault.Invalid) // a value of the wrong type
}
