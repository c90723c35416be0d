package builtin_test

import (
	"testing"

	"muster/internal/node"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/sim"
	"muster/internal/testenv/storetest"
)

func startServerThatStaysOn(t *testing.T, f *fixture, isOn bool) (*sim.Server, node.Node) {
	t.Helper()
	server := startServer(t)
	server.SetPower(isOn)
	n := server.Node()
	n.Other = jsondoc.Object{"disable_power_off": true}
	return server, f.addNode(t, n)
}

func writesTo(server *sim.Server) (writes []string) {
	for _, write := range server.Writes() {
		writes = append(writes, write.What)
	}
	return writes
}

func TestAMachineThatStaysOnBootsWithNoPowerOff(t *testing.T) {
	for isOn, want := range map[bool][]string{true: {"boot Pxe", "ForceRestart"}, false: {"boot Pxe", "On"}} {
		f := newFixture(t, storetest.SQLite(t))
		server, n := startServerThatStaysOn(t, f, isOn)

		must(t, f.registry.PrepareBoot(t.Context(), n))
		must(t, f.registry.Restart(t.Context(), n))
		wantKind(t, f.registry.PowerOff(t.Context(), n), fault.Conflict)
		equal(t, "writes", writesTo(server), want)
		equal(t, "network boots", server.Boots(), 1)
		equal(t, "the node's power", f.node(t, n.UUID).PowerState, node.PowerOn)
	}
}

func TestPowerRequestsForAMachineThatStaysOn(t *testing.T) {
	f := newFixture(t, storetest.SQLite(t))
	server, n := startServerThatStaysOn(t, f, true)

	for _, target := range []node.PowerState{node.PowerOff, node.SoftPowerOff} {
		_, err := f.registry.RequestPower(t.Context(), n.UUID, target)
		wantKind(t, err, fault.Conflict)
	}
	for _, target := range []node.PowerState{node.Reboot, node.SoftReboot} {
		_, err := f.registry.RequestPower(t.Context(), n.UUID, target)
		must(t, err)
		// The activity runs twice, as if its first result had been lost.
		must(t, f.registry.Operate(t.Context(), f.operation(t, n.UUID)))
		f.completeOperation(t, n.UUID)
	}
	equal(t, "writes", writesTo(server), []string{"ForceRestart", "GracefulRestart"})
}
