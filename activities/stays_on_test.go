package activities_test

import (
	"testing"

	"muster/internal/node"
	"muster/internal/run"
)

func (f *fixture) disablePowerOff() {
	f.t.Helper()
	_, err := f.store.UpdateNode(f.t.Context(), f.nodeUUID, func(n *node.Node) error {
		n.Other["disable_power_off"] = true
		return nil
	})
	must(f.t, err)
}

func TestAMachineThatStaysOnIsRestartedToBoot(t *testing.T) {
	tests := map[string]struct {
		row       run.Run
		wantCalls []string
	}{
		"first attempt":               {wantCalls: []string{"prepare", "restart"}},
		"retry after BootedAt is set": {row: run.Run{BootedAt: 1}, wantCalls: []string{"prepare", "restart"}},
		"retry after its report":      {row: run.Run{BootedAt: 1, Outcome: run.Reported}},
		"retry while it is awaited":   {row: run.Run{BootedAt: 1, State: run.Waiting}},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, nil)
			f.disablePowerOff()
			_, err := f.power.Boot(t.Context(), f.addRun(test.row))
			must(t, err)
			equal(t, "calls", f.registry.calls, test.wantCalls)
		})
	}
}
