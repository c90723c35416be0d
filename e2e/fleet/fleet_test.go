// Package fleet_test drives node import, history, diff and the fleet questions through the binary.
package fleet_test

import (
	"encoding/csv"
	"encoding/hex"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"muster/e2e/harness"
	"muster/internal/hardware/fleet"
	"muster/internal/hardware/inventory"
	"muster/internal/inspection/history"
	"muster/internal/node"
	"muster/internal/run"
	"muster/internal/sim"
	"muster/internal/testenv/inventorytest"
)

func equal(t *testing.T, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// spreadsheet lists the servers as a German Excel would.
func spreadsheet(servers []*sim.Server) string {
	text := "\ufeffNew servers;;;\r\n\r\nName;Driver;BMC Address;System ID;User;Password;MAC Address\r\n"
	for _, server := range servers {
		n, mac := server.Node(), strings.ToUpper(strings.ReplaceAll(server.Ports()[0].Address, ":", "-"))
		text += fmt.Sprintf("%s;Redfish;%s;%s;%s;%s;%s\r\n", n.Name,
			n.DriverInfo["redfish_address"], n.DriverInfo["redfish_system_id"], n.DriverInfo["redfish_username"], sim.Password, mac)
	}
	return text
}

func TestFromSpreadsheetToFleetQuestions(t *testing.T) {
	dev := harness.StartDev(t, "inspection.hooks=$all_hooks")
	servers := dev.Simulate(sim.Options{Count: 12, LoseDisk: true})
	for _, step := range []struct {
		name string
		run  func(*testing.T, harness.Service, []*sim.Server)
	}{
		{"import", importAndInspect}, {"outliers", findOutliers}, {"cabling", traceCabling}, {"history and diff", loseADisk},
		{"text stays text", reportAFormula}, {"one R650 twice", reportTheR650},
	} {
		if !t.Run(step.name, func(t *testing.T) { step.run(t, dev.On(t), servers) }) {
			return
		}
	}
}

func importAndInspect(t *testing.T, s harness.Service, servers []*sim.Server) {
	bad := s.CLI("node", "import", harness.WriteFile(t, "bad.csv", spreadsheet(servers)+"extra;redfsh\r\n"))
	equal(t, 1, bad.Status)
	harness.Contains(t, bad.Stderr, "nothing was imported", "row 16: ", "redfsh")
	s.Metal(http.StatusNotFound, http.MethodGet, "/v1/nodes/sim-001", nil)

	file := harness.WriteFile(t, "servers.csv", spreadsheet(servers))
	harness.Contains(t, s.CLI("node", "import", file).OK(t), "12 added, 0 updated, 0 unchanged")
	for _, server := range servers {
		s.Begin(server.Node().Name)
	}
	for _, server := range servers {
		s.Await(server.Node().Name, run.Finished)
	}
	inspected := s.Node("sim-001")
	harness.Contains(t, s.CLI("node", "import", file).OK(t), "0 added, 0 updated, 12 unchanged")
	equal(t, inspected, s.Node("sim-001"))
}

func findOutliers(t *testing.T, s harness.Service, _ []*sim.Server) {
	found := map[string]string{}
	for _, outlier := range harness.Decode[fleet.Outliers](t, s.CLI("fleet", "outliers", "-o", "json").OK(t)).Outliers {
		for _, d := range outlier.Differences {
			found[outlier.Node] += d.Aspect
		}
	}
	equal(t, map[string]string{"sim-003": "memory", "sim-005": "bios", "sim-009": "disks"}, found)
	harness.Contains(t, s.CLI("fleet", "outliers").OK(t), "sim-003", "GiB", "Outliers: 3 among")
}

func traceCabling(t *testing.T, s harness.Service, _ []*sim.Server) {
	found := map[string]fleet.Problem{}
	for _, cable := range harness.Decode[fleet.Cabling](t, s.CLI("fleet", "cabling", "--problems", "-o", "json").OK(t)).Links {
		found[cable.Node] += cable.Problem
	}
	equal(t, map[string]fleet.Problem{"sim-005": fleet.ClaimedTwice, "sim-006": fleet.ClaimedTwice, "sim-011": fleet.NoNeighbour}, found)
	harness.Contains(t, s.CLI("fleet", "cabling").OK(t), "sim-001", "port also claimed by sim-006")
}

func diffOf(t *testing.T, s harness.Service, args ...string) (summaries []string) {
	t.Helper()
	diff := harness.Decode[history.Diff](t, s.CLI(append([]string{"diff", "-o", "json"}, args...)...).OK(t))
	if diff.Changes == nil {
		t.Error("changes is null")
	}
	for _, c := range diff.Changes {
		summaries = append(summaries, fmt.Sprint(c.Part, " ", c.Action))
	}
	return summaries
}

func loseADisk(t *testing.T, s harness.Service, servers []*sim.Server) {
	const name = "sim-002"
	harness.Contains(t, s.CLI("diff", name).OK(t), "nothing to compare")
	equal(t, []string(nil), diffOf(t, s, name))
	s.CLI("inspect", name).OK(t)
	s.Await(name, run.Finished)
	equal(t, []string{"disk removed"}, diffOf(t, s, name))

	// A run that fails still shows its hardware, but is not what later ones are compared with.
	servers[1].EditHardware(func(h *sim.Hardware) { h.Memory.PhysicalMB /= 2 })
	servers[1].SetRamdiskError("boom")
	s.Begin(name)
	s.AwaitError(name)
	servers[1].SetRamdiskError("")
	s.Begin(name)
	s.Await(name, run.Finished)
	servers[1].SetNeverReport(true)
	s.Begin(name)
	equal(t, []string{"memory changed"}, diffOf(t, s, name))

	runs := harness.Decode[history.History](t, s.CLI("history", name, "-o", "json").OK(t)).Runs
	var changes []int
	for _, r := range runs {
		changes = append(changes, len(r.Changes))
	}
	equal(t, []int{0, 1, 1, 1, 0}, changes)
	equal(t, runs[3].Run, *runs[1].ComparedWith)
	harness.Contains(t, s.CLI("history", name).OK(t), runs[4].Run[:8], " removed (", "boom", "no earlier inventory")

	equal(t, []string{"memory changed", "disk removed"}, diffOf(t, s, name, runs[4].Run[:8]))
	equal(t, []string{"disk added"}, diffOf(t, s, name, runs[3].Run[:8], runs[4].Run))
	harness.Contains(t, s.CLI("diff", name, runs[0].Run).Stderr, "has no inventory")
	harness.Contains(t, s.CLI("diff", name, "zz").Stderr, `has no run "zz"`)
	s.API(http.StatusNotFound, http.MethodGet, "/v1/introspection/nobody/history", nil)
}

func reportAFormula(t *testing.T, s harness.Service, _ []*sim.Server) {
	const mac = "52:54:00:ff:00:01"
	s.Enrol(node.Node{Name: "odd"}, mac)
	s.Inspect("odd", map[string]any{"inventory": inventory.Inventory{Interfaces: []inventory.Interface{{
		Name: "@eth0", MACAddress: mac, HasCarrier: true,
		LLDP: []inventory.TLV{{Type: 2, Value: "05" + hex.EncodeToString([]byte("-1\x1b[2J"))}, {Type: 5, Value: hex.EncodeToString([]byte("\t=1+1"))}},
	}}}})
	s.Await("odd", run.Finished)
	rows, err := csv.NewReader(strings.NewReader(s.CLI("fleet", "cabling", "-o", "csv").OK(t))).ReadAll()
	equal(t, nil, err)
	equal(t, [][]string{{"node", "nic", "mac", "switch", "port", "vlan", "problem"}, {"odd", "'@eth0", mac, "'=1+1", "'-1 [2J", "", ""}}, rows[:2])
}

func reportTheR650(t *testing.T, s harness.Service, _ []*sim.Server) {
	samples := inventorytest.Samples(t)
	s.Enrol(node.Node{Name: "r650"}, "b8:3f:d2:97:1f:e0")
	for _, sample := range []string{"dell-r650-gpu-extra", "dell-r650-blank-vendor-null-memory"} {
		s.Inspect("r650", samples[sample])
		s.Await("r650", run.Finished)
	}
	harness.Contains(t, s.CLI("diff", "r650").OK(t), "Nothing changed.")
}
