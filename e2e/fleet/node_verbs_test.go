package fleet_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"muster/api/client"
	"muster/e2e/harness"
	"muster/internal/node"
	"muster/internal/platform/jsondoc"
	"muster/internal/run"
	"muster/internal/sim"
)

// The steps share one service, and each builds on the one before.
func TestARackFromItsSheetToItsDailyWork(t *testing.T) {
	dev := harness.StartDev(t)
	servers := dev.Simulate(sim.Options{Count: 4})
	for _, server := range servers {
		server.SetNeverReport(true)
	}
	for _, step := range []struct {
		name string
		run  func(*testing.T, harness.Service, []*sim.Server)
	}{
		{"import", importAVendorsSheet}, {"set", setValues}, {"provision", applyProvisionVerbs},
		{"power", switchPower}, {"during an inspection", editDuringAnInspection}, {"export", exportAndImport},
	} {
		if !t.Run(step.name, func(t *testing.T) { step.run(t, dev.On(t), servers) }) {
			return
		}
	}
}

// piped runs a command with text on its standard input.
func piped(s harness.Service, text string, args ...string) harness.Result {
	return s.CLIWithInput(strings.NewReader(text), args...)
}

// words puts one space between the words of a table.
func words(text string) string { return strings.Join(strings.Fields(text), " ") }

const factoryPassword = "from-the-factory"

func importAVendorsSheet(t *testing.T, s harness.Service, servers []*sim.Server) {
	sheet := "Asset,Service Tag,Mgmt,System ID,LOM1,Price\n"
	for i, server := range servers {
		n := server.Node()
		sheet += fmt.Sprintf("%s,00%d,%s,%s,%s,9\n", n.Name, i, n.DriverInfo["redfish_address"], n.DriverInfo["redfish_system_id"], server.Ports()[0].Address)
	}
	command := []string{
		"node", "import", harness.WriteFile(t, "delivery.csv", sheet), "--password-stdin",
		"--map", "Asset=name", "--map", "Service Tag=serial", "--map", "Mgmt=bmc_address", "--map", "LOM1=mac", "--map", "Price=-",
		"--default", "username=" + sim.Username, "--default", "rack=R1",
	}
	preview := piped(s, factoryPassword+"\n", append(command, "--dry-run")...).OK(t)
	harness.Contains(t, words(preview), "row 2 sim-001 extra.serial - 000", "driver_info.redfish_password - ******", "4 added")
	s.Metal(http.StatusNotFound, http.MethodGet, "/v1/nodes/sim-001", nil)

	piped(s, factoryPassword, command...).OK(t)
	equal(t, jsondoc.Object{"serial": "000", "rack": "R1"}, s.Node("sim-001").Extra)

	update := piped(s, "another-one", append(command, "--update", "--dry-run", "--default", "owner=lab")...).OK(t)
	harness.Contains(t, words(update), "driver_info.redfish_password ****** ******", "row 2 sim-001 owner - lab", "4 updated")
	equal(t, false, strings.Contains(preview+update, factoryPassword) || strings.Contains(update, "another-one"))
	equal(t, "", s.Node("sim-001").Text("owner"))
}

func setValues(t *testing.T, s harness.Service, _ []*sim.Server) {
	refused(t, s.CLI("node", "manage", "sim-001", "--wait"), `sim-001: it is "enroll": could not read the power state`)

	refused(t, s.CLI("node", "set", "sim-*"), "say what to change")
	refused(t, s.CLI("node", "set", "sim-*", "--name", "one"), "one name cannot be given to 4 nodes")
	refused(t, s.CLI("node", "set", "sim-001", "sim-002", "--address", "192.0.2.1"), "one BMC address cannot be given to 2 nodes")
	refused(t, s.CLI("node", "set", "sim-001", "--name", "sim-002", "--extra", "rack=R9"), "already exists")
	refused(t, s.CLI("node", "set", "sim-001", "--add-trait", "gpu", "--extra", "rack=R9"), `trait "gpu" is not valid`)
	refused(t, s.CLI("node", "set", "sim-001", "--password", "x"), "unknown flag")
	refused(t, piped(s, "sim-001", "node", "set", "-", "--password-stdin"), "standard input cannot hold both")
	refused(t, piped(s, "\n", "node", "set", "sim-001", "--password-stdin"), "the password is empty")
	equal(t, any("R1"), s.Node("sim-001").Extra["rack"])

	piped(s, "sim-001 sim-002\nsim-003 sim-004", "node", "set", "-", "--password-file", harness.WriteFile(t, "password", "\ufeff"+sim.Password+"\r\n")).OK(t)
	s.CLI("node", "check", "--all").OK(t)

	s.CLI("node", "set", "--where", "rack=R1", "--add-trait", "CUSTOM_A,CUSTOM_B", "--extra", "note==1+1", "--remove-extra", "serial").OK(t)
	s.CLI("node", "set", "sim-004", "--name", "spare", "--remove-trait", "CUSTOM_A", "--extra", "rack=R2").OK(t)
	equal(t, jsondoc.Object{"rack": "R2", "note": "=1+1"}, s.Node("spare").Extra)
	equal(t, []string{"CUSTOM_B"}, s.Node("spare").Traits)
}

func applyProvisionVerbs(t *testing.T, s harness.Service, _ []*sim.Server) {
	s.CLI("node", "manage", "sim-001", "--wait").OK(t)
	harness.Contains(t, s.CLI("node", "manage", "--where", "rack=R1", "--yes", "--wait").OK(t), "sim-001: no effect", "sim-003: manageable")
	s.CLI("node", "provide", "sim-002").OK(t)
	equal(t, node.Available, s.Node("sim-002").ProvisionState)
	refused(t, s.CLI("node", "adopt", "spare"), `cannot adopt node spare while it is "enroll"`)

	s.CLI("node", "adopt", "sim-003", "--wait").OK(t)
	refused(t, s.CLI("node", "undeploy", "sim-003*", "--yes"), "it is in service")
	s.CLI("node", "undeploy", "sim-003", "--wait").OK(t)
	s.CLI("node", "manage", "sim-003").OK(t)
	s.CLI("node", "adopt", "sim-003").OK(t)
	equal(t, node.Active, s.Node("sim-003").ProvisionState)
}

func switchPower(t *testing.T, s harness.Service, servers []*sim.Server) {
	boots := func() (counts []int) {
		for _, server := range servers {
			counts = append(counts, len(server.PowerOnTimes()))
		}
		return counts
	}
	s.CLI("node", "maintenance", "on", "sim-002", "--reason", "a fan").OK(t)
	equal(t, "a fan", s.Node("sim-002").MaintenanceReason)

	refused(t, s.CLI("node", "power", "on", "--where", "rack=R1"), "About to power on 1 node: sim-001", "give --yes")
	harness.Contains(t, s.CLI("node", "power", "on", "sim-*", "--dry-run").OK(t), "(it is in maintenance): sim-002", "(it is in service): sim-003")
	for name, reason := range map[string]string{"sim-002": "in maintenance", "sim-003": "in service"} {
		late := s.API(http.StatusConflict, http.MethodPut, "/v1/fleet/nodes/"+name+"/power", client.StateRequest{Target: "power on", BySelection: true})
		harness.Contains(t, string(late.Body), reason)
	}
	equal(t, []int{0, 0, 0, 0}, boots())

	s.CLI("node", "power", "on", "--where", "rack=R1", "--yes", "--wait").OK(t)
	s.CLI("node", "power", "reboot", "sim-001", "sim-002", "--wait").OK(t)
	equal(t, []int{2, 1, 0, 0}, boots())
	s.CLI("node", "power", "off", "sim-001", "--soft", "--wait").OK(t)
	equal(t, node.PowerOff, servers[0].Power())

	piped(s, "wrong", "node", "set", "spare", "--password-stdin").OK(t)
	refused(t, s.CLI("node", "power", "on", "spare", "--wait"), "spare: could not reach power on")

	s.CLI("node", "maintenance", "off", "--where", "maintenance=true", "--reason", "mended").OK(t)
	equal(t, false, s.Node("sim-002").Maintenance || s.Node("sim-002").MaintenanceReason != "")
}

func editDuringAnInspection(t *testing.T, s harness.Service, servers []*sim.Server) {
	s.API(http.StatusAccepted, http.MethodPost, "/v1/introspection/spare?manage_boot=false", nil)
	s.Await("spare", run.Waiting)
	refused(t, s.CLI("node", "set", "spare", "--address", "https://192.0.2.1"), "is being inspected")
	refused(t, s.CLI("node", "power", "off", "spar*", "--yes"), "it is being inspected")
	s.API(http.StatusConflict, http.MethodPut, "/v1/fleet/nodes/spare/power", client.StateRequest{Target: "power off", BySelection: true})

	piped(s, sim.Password, "node", "set", "spare", "--password-stdin").OK(t)
	s.Report(servers[3].Report())
	s.Await("spare", run.Finished)
	s.CLI("node", "check", "spare").OK(t)
}

func exportAndImport(t *testing.T, s harness.Service, _ []*sim.Server) {
	rack := s.CLI("node", "export", "--where", "rack=R2")
	equal(t, 2, strings.Count(rack.OK(t), "\n"))
	harness.Contains(t, rack.Stdout, "\nspare,", ",'=1+1,")
	harness.Contains(t, rack.Stderr, "driver_info.redfish_password")
	refused(t, s.CLI("node", "export", "--where", "rack=R3"), "no node matches")

	before := s.CLI("node", "export", "-o", "json").OK(t)
	equal(t, false, strings.Contains(before+rack.Stdout, "redfish_password"))
	password := harness.WriteFile(t, "password", sim.Password)
	for _, name := range []string{"nodes.csv", "nodes.xlsx", "nodes.json"} {
		file := filepath.Join(t.TempDir(), name)
		s.CLI("node", "export", "--file", file).OK(t)
		content, err := os.ReadFile(file)
		equal(t, nil, err)
		equal(t, name == "nodes.xlsx", strings.HasPrefix(string(content), "PK"))
		harness.Contains(t, s.CLI("node", "import", file, "--update").OK(t), "0 added, 0 updated, 4 unchanged")

		s.CLI("node", "maintenance", "on", "sim-003").OK(t)
		s.CLI("node", "delete", "sim-001", "sim-002", "sim-003", "spare").OK(t)
		harness.Contains(t, s.CLI("node", "import", file, "--password-file", password).OK(t), "4 added")
		equal(t, before, s.CLI("node", "export", "-o", "json").OK(t))
	}
	s.CLI("node", "check", "--all").OK(t)
}
