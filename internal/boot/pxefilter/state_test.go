package pxefilter

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const (
	active  = "52:54:00:00:1f:0a"
	idle    = "52:54:00:00:1f:01"
	unknown = "52:54:00:00:1f:ff"
)

var ports = []Port{{MAC: active}, {MAC: idle}}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestWhoIsServed(t *testing.T) {
	running := Inspections{Open: true, MACs: []string{active}}
	for name, c := range map[string]struct {
		now    Inspections
		policy Policy
		served [3]bool // active, idle, unknown
	}{
		"nothing going on":     {},
		"discovery":            {policy: Policy{Discovery: true}, served: [3]bool{false, false, true}},
		"an inspection":        {now: running, served: [3]bool{true, false, true}},
		"a node without ports": {now: Inspections{Open: true}, served: [3]bool{false, false, true}},
		"deny unknown":         {now: running, policy: Policy{DenyUnknown: true}, served: [3]bool{true, false, false}},
	} {
		state := Desired(ports, c.now, c.policy, nil)
		if got := [3]bool{state.Serves(active), state.Serves(idle), state.Serves(unknown)}; got != c.served {
			t.Errorf("%s: served = %v, want %v", name, got, c.served)
		}
	}
}

func TestOnlyMACsReachTheDrivers(t *testing.T) {
	state := Desired([]Port{{MAC: "../escape"}, {MAC: "52-54-00-00-1F-01"}, {MAC: idle}}, Inspections{MACs: []string{active + "\n-F"}}, Policy{}, nil)
	if len(state.Allow) != 0 || !cmp.Equal(state.Known, []string{idle}) {
		t.Errorf("state = %+v", state)
	}
}

func TestInfiniBandPortsGoByTheirEthernetMAC(t *testing.T) {
	const clientID, seen = "ff:00:00:00:00:00:02:00:00:02:c9:00:7c:fe:90:03:00:29:26:", "02:00:02:97:00:01"
	sys := t.TempDir()
	must(t, os.MkdirAll(filepath.Join(sys, "eth0/eth"), 0o755))
	must(t, os.WriteFile(filepath.Join(sys, "eth0/eth/neighs"), []byte("junk\nEMAC="+seen+" IMAC=97:fe:80:00:00:00:00:00:00:7C:FE:90:03:00:29:26:52\n"), 0o644))

	known := []Port{{MAC: active, ClientID: clientID + "52"}, {MAC: idle, ClientID: clientID + "53"}}
	state := Desired(known, Inspections{MACs: []string{active}}, Policy{}, readNeighbours(sys, []string{"missing", "eth0"}))
	if diff := cmp.Diff(State{Allow: []string{seen}, Known: []string{seen, idle}}, state); diff != "" {
		t.Error(diff)
	}
}
