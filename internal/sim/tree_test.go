package sim_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"muster/internal/bmc"
	"muster/internal/config"
	"muster/internal/hardware/inventory"
	"muster/internal/sim"
)

func readBMC(t *testing.T, s *sim.Server) *inventory.Report {
	t.Helper()
	driver, err := bmc.Lookup(s.Node().Driver)
	must(t, err)
	conn, err := driver.Connect(t.Context(), config.Default().BMC, s.Node())
	must(t, err)
	defer conn.Close()
	reading, err := conn.ReadHardware(t.Context(), time.Minute)
	must(t, err)
	report, err := inventory.Parse(reading.Report)
	must(t, err)
	if len(reading.Warnings)+len(report.Warnings) > 0 {
		t.Errorf("%s: warnings %q and %q", s.Node().Name, reading.Warnings, report.Warnings)
	}
	return report
}

// expectAgreement compares all that both a BMC and a ramdisk can tell.
func expectAgreement(t *testing.T, s *sim.Server) {
	t.Helper()
	fromRamdisk, fromBMC := parse(t, s), readBMC(t, s)
	toldByOneOnly := cmp.Options{
		cmpopts.IgnoreFields(inventory.Inventory{}, "Hostname", "BMCAddress", "BMCMAC", "Boot", "GPUs", "CPU.Flags", "CPU.Frequency",
			"Memory.Total", "Memory.Modules", "SystemVendor.Firmware.Vendor", "SystemVendor.Firmware.BuildDate"),
		cmpopts.IgnoreFields(inventory.Interface{}, "IPv4Address", "Driver", "LLDP", "RedfishPath"),
		cmpopts.IgnoreFields(inventory.Disk{}, "Name", "HCTL", "LogicalSectors", "PhysicalSectors", "RedfishPath"),
		cmpopts.IgnoreFields(inventory.PCIDevice{}, "NUMANodeID", "Name", "RedfishPath"),
		cmpopts.SortSlices(func(a, b inventory.PCIDevice) bool { return a.Bus < b.Bus }),
	}
	differences := cmp.Diff(fromRamdisk.Inventory, fromBMC.Inventory, toldByOneOnly) + cmp.Diff(fromRamdisk.PCIDevices, fromBMC.PCIDevices, toldByOneOnly)
	if differences != "" {
		t.Fatalf("%s (-ramdisk +BMC):\n%s", s.Node().Name, differences)
	}
	for i, nic := range fromRamdisk.NICs() {
		heard, shown := nic.Neighbour, fromBMC.NICs()[i].Neighbour
		if heard.ChassisID() != shown.ChassisID() || heard.PortID() != shown.PortID() || heard.SystemName() != shown.SystemName() {
			t.Errorf("%s %s: the ramdisk hears %v, and the BMC %v", s.Node().Name, nic.Name, heard, shown)
		}
	}
}

func TestTheBMCAgreesWithTheRamdisk(t *testing.T) {
	for _, own := range []bool{false, true} {
		for _, s := range start(t, sim.Options{Count: 12, OwnBMCs: own}) {
			expectAgreement(t, s)
			s.SetPower(true)
			s.EditHardware(func(h *sim.Hardware) {
				h.Disks = h.Disks[1:]
				h.Memory.PhysicalMB -= 16 << 10
				h.CPU.Architecture = "aarch64"
				h.Interfaces[0].HasCarrier = false
			})
			expectAgreement(t, s)
		}
	}
}

func TestTheBMCShowsWhatARamdiskCannot(t *testing.T) {
	servers := start(t, sim.Options{Count: 12, OwnBMCs: true})
	if gpus := readBMC(t, servers[11]).Inventory.GPUs; len(gpus) != 4 {
		t.Errorf("GPUs = %v", gpus)
	}
	facts, err := json.Marshal(readBMC(t, servers[7]).Extras["bmc"])
	must(t, err)
	for _, want := range []string{`"health":"Critical","kind":"power_supply","name":"PSU2"`, `"id":"BIOS"`, `"secure_boot":false`} {
		if !strings.Contains(string(facts), want) {
			t.Errorf("no %s in %s", want, facts)
		}
	}
}

func TestAServersOwnBMCDelaysEveryRequestAndHasNoOtherSystem(t *testing.T) {
	const latency = 50 * time.Millisecond
	s := start(t, sim.Options{Count: 2, OwnBMCs: true})[0]
	s.SetLatency(latency)
	for request, want := range map[string]int{
		"GET /redfish/v1/":                         http.StatusOK,
		"POST /redfish/v1/SessionService/Sessions": http.StatusUnauthorized,
		"GET /redfish/v1/Systems/sim-001":          http.StatusOK,
		"GET /redfish/v1/Systems/sim-002":          http.StatusNotFound,
	} {
		method, path, _ := strings.Cut(request, " ")
		req, err := http.NewRequestWithContext(t.Context(), method, s.Node().DriverInfo["redfish_address"].(string)+path, nil)
		must(t, err)
		req.SetBasicAuth(sim.Username, sim.Password)
		began := time.Now()
		reply, err := http.DefaultClient.Do(req)
		must(t, err)
		reply.Body.Close()
		if took := time.Since(began); reply.StatusCode != want || took < latency {
			t.Errorf("%s: %d after %s, want %d", request, reply.StatusCode, took, want)
		}
	}
}
