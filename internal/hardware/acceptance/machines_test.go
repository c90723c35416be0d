package acceptance_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"muster/internal/bmc"
	"muster/internal/config"
	"muster/internal/hardware/acceptance"
	"muster/internal/hardware/inventory"
	"muster/internal/node"
	"muster/internal/node/finding"
	"muster/internal/node/summary"
	"muster/internal/platform/jsondoc"
	"muster/internal/sim"
	"muster/internal/testenv/inventorytest"
	"muster/internal/testenv/redfishtest"
)

func readBMC(t *testing.T, n node.Node) []byte {
	t.Helper()
	driver, err := bmc.Lookup(n.Driver)
	must(t, err)
	conn, err := driver.Connect(t.Context(), config.Default().BMC, n)
	must(t, err)
	defer conn.Close()
	reading, err := conn.ReadHardware(t.Context(), time.Minute)
	must(t, err)
	return reading.Report
}

// realMachines returns the report of each real inventory, and of each system of each Redfish recording.
func realMachines(t *testing.T) map[string][]byte {
	machines := inventorytest.Samples(t)
	for _, name := range redfishtest.Names(t) {
		tree := redfishtest.Load(t, name)
		served := redfishtest.Serve(t, tree, redfishtest.Options{Expand: true})
		for i, system := range tree.Systems() {
			n := node.Node{Driver: "redfish", DriverInfo: served.DriverInfo()}
			n.DriverInfo["redfish_system_id"] = system
			machines[fmt.Sprint(name, " ", i)] = readBMC(t, n)
		}
	}
	return machines
}

func reportOf(t *testing.T, body []byte) *inventory.Report {
	t.Helper()
	report, err := inventory.Parse(body)
	must(t, err)
	return report
}

// subjectOf takes the hardware through JSON, as it is stored.
func subjectOf(t *testing.T, report *inventory.Report) acceptance.Subject {
	t.Helper()
	stored, err := json.Marshal(acceptance.HardwareOf(report))
	must(t, err)
	var h acceptance.Hardware
	must(t, json.Unmarshal(stored, &h))
	return acceptance.Subject{Row: summary.Row{Name: "golden-01", Maker: h.Maker, Model: h.Model}, Hardware: h}
}

func expectFrom(t *testing.T, s acceptance.Subject) (string, *acceptance.Expectations) {
	t.Helper()
	text, err := acceptance.From(s.Row, s.Hardware)
	must(t, err)
	return text, parse(t, map[string]string{"a.expect.yaml": text})
}

func wantPass(t *testing.T, result acceptance.Result) {
	t.Helper()
	if len(result.Findings)+len(result.NotMeasured) > 0 || len(result.Files) == 0 {
		t.Errorf("it does not pass: %+v", result)
	}
}

var dmiModules = jsondoc.Pointer{"dmi", "memory", "devices"}

// editable returns a copy of a report whose lists of parts may be changed.
func editable(r *inventory.Report) *inventory.Report {
	c := *r
	c.Inventory.Disks = slices.Clone(r.Inventory.Disks)
	c.Inventory.Interfaces = slices.Clone(r.Inventory.Interfaces)
	c.Inventory.GPUs = slices.Clone(r.Inventory.GPUs)
	c.Inventory.Memory.Modules = slices.Clone(r.Inventory.Memory.Modules)
	c.PCIDevices = slices.Clone(r.PCIDevices)
	if devices, has := dmiModules.Get(r.Extras); has {
		list, _ := devices.([]any)
		c.Extras = jsondoc.Object{}
		for key, value := range r.Extras {
			c.Extras[key] = value
		}
		c.Extras["dmi"] = jsondoc.Object{"bios": r.Extras["dmi"].(jsondoc.Object)["bios"], "memory": jsondoc.Object{"devices": slices.Clone(list)}}
	}
	return &c
}

func dmiDevices(r *inventory.Report) []any {
	devices, _ := dmiModules.Get(r.Extras)
	list, _ := devices.([]any)
	return list
}

func shuffle[T any](random *rand.Rand, list []T) {
	random.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
}

func shuffled(r *inventory.Report, seed uint64) *inventory.Report {
	random := rand.New(rand.NewPCG(seed, 0))
	c := editable(r)
	shuffle(random, c.Inventory.Disks)
	shuffle(random, c.Inventory.Interfaces)
	shuffle(random, c.Inventory.GPUs)
	shuffle(random, c.Inventory.Memory.Modules)
	shuffle(random, c.PCIDevices)
	shuffle(random, dmiDevices(c))
	return c
}

// removal is a report without one part, and the one finding that must follow.
type removal struct {
	report *inventory.Report
	check  finding.Check
	slot   string
}

// removals takes each part out of a report in turn, from the lists that were measured.
func removals(r *inventory.Report, h acceptance.Hardware) (all []removal) {
	remove := func(isMeasured bool, check finding.Check, slot string, edit func(*inventory.Report)) {
		if isMeasured {
			c := editable(r)
			edit(c)
			all = append(all, removal{report: c, check: check, slot: slot})
		}
	}
	remove(h.CPU.Sockets > 1, acceptance.MissingCPU, "", func(c *inventory.Report) {
		c.Inventory.CPU.SocketCount--
		c.Inventory.CPU.Count /= 2
	})
	for _, module := range r.Modules() {
		remove(h.Modules.Measured, acceptance.MissingMemory, module.Name, func(c *inventory.Report) {
			memory := &c.Inventory.Memory
			memory.PhysicalMB = max(0, memory.PhysicalMB-module.SizeMB)
			memory.Modules = slices.DeleteFunc(memory.Modules, func(m inventory.MemoryModule) bool { return m.RedfishPath == module.RedfishPath })
			for i, device := range dmiDevices(c) {
				if device.(jsondoc.Object)["Locator"] == module.Slot {
					dmiDevices(c)[i] = jsondoc.Object{"Locator": module.Slot, "Size": "No Module Installed"}
				}
			}
		})
	}
	for i, disk := range r.Inventory.Disks {
		remove(h.Disks.Measured && !disk.IsSoftwareRAID(), acceptance.MissingDisk, "", func(c *inventory.Report) {
			c.Inventory.Disks = slices.Delete(c.Inventory.Disks, i, i+1)
		})
	}
	for _, nic := range r.NICs() {
		remove(h.NICs.Measured, acceptance.MissingNIC, "", func(c *inventory.Report) {
			c.Inventory.Interfaces = slices.DeleteFunc(c.Inventory.Interfaces, func(i inventory.Interface) bool { return i.MAC() == nic.MAC() })
		})
	}
	for i, gpu := range r.Inventory.GPUs {
		remove(h.GPUs.Measured, acceptance.MissingGPU, gpu.Slot, func(c *inventory.Report) { c.Inventory.GPUs = slices.Delete(c.Inventory.GPUs, i, i+1) })
	}
	for i, device := range r.PCIDevices {
		remove(device.IsGPU() && !h.GPUs.FromBMC, acceptance.MissingGPU, "", func(c *inventory.Report) { c.PCIDevices = slices.Delete(c.PCIDevices, i, i+1) })
	}
	return all
}

func TestAFileFromARealMachinePassesItAndFailsItWithoutAnyOnePart(t *testing.T) {
	machines := realMachines(t)
	removed := 0
	for name, body := range machines {
		t.Run(name, func(t *testing.T) {
			report := reportOf(t, body)
			own := subjectOf(t, report)
			text, e := expectFrom(t, own)
			t.Log(text)
			wantNothingUnique(t, text, report, own.Hardware)
			wantPass(t, e.Judge(own))
			for seed := range uint64(3) {
				other := subjectOf(t, shuffled(report, seed))
				wantPass(t, e.Judge(other))
				if again, _ := expectFrom(t, other); again != text {
					t.Errorf("shuffled, it gives another file:\n%s", cmp.Diff(text, again))
				}
			}
			for i, r := range removals(report, own.Hardware) {
				removed++
				result := e.Judge(subjectOf(t, r.report))
				if f := result.Findings; len(f) != 1 || f[0].Check != r.check || f[0].Slot != r.slot || f[0].Severity != finding.Fail {
					t.Errorf("want only %s in %q, got %+v", r.check, r.slot, result)
				}
				if diff := cmp.Diff(result, e.Judge(subjectOf(t, shuffled(r.report, uint64(i))))); diff != "" {
					t.Errorf("the order of the parts changes the result:\n%s", diff)
				}
			}
		})
	}
	t.Logf("%d machines, %d parts removed", len(machines), removed)
	if removed < 10*len(machines) {
		t.Errorf("only %d parts of %d machines were removed", removed, len(machines))
	}
}

func wantNothingUnique(t *testing.T, text string, r *inventory.Report, h acceptance.Hardware) {
	t.Helper()
	unique := []string{"golden-01", "/dev/", h.Serial, h.BMCMAC, r.Inventory.Hostname}
	for _, disk := range r.Inventory.Disks {
		unique = append(unique, disk.Serial, disk.WWN)
	}
	for _, nic := range h.NICs.Items {
		unique = append(unique, nic.MAC, nic.Name, nic.Neighbour.Switch)
	}
	for _, module := range h.Modules.Items {
		unique = append(unique, module.Serial)
	}
	for _, gpu := range h.GPUs.Items {
		unique = append(unique, gpu.Serial)
	}
	for _, value := range unique {
		if len(value) > 3 && strings.Contains(text, value) {
			t.Errorf("the file has %q", value)
		}
	}
}

func TestARealMachinePassesAPlanOfWhatItHears(t *testing.T) {
	cables := 0
	for name, body := range inventorytest.Samples(t) {
		s := subjectOf(t, reportOf(t, body))
		plan := "node,nic,switch,port\n"
		for _, nic := range s.Hardware.NICs.Items {
			if heard := nic.Neighbour; heard.Switch != "" {
				cables++
				plan += fmt.Sprintf("golden-01,%s,%s,%s\n", nic.Name, heard.SwitchID, heard.Port) // Two of the switches have one name.
			}
		}
		result := parse(t, map[string]string{"a.cabling.csv": plan}).Judge(s)
		if len(result.Findings)+len(result.NotMeasured) > 0 {
			t.Errorf("%s: %+v", name, result)
		}
	}
	if cables < 10 {
		t.Errorf("only %d cables were tried", cables)
	}
}

func TestAFileFromOneSourceNeverFailsTheOther(t *testing.T) {
	fleet, err := sim.Start(sim.Options{Count: 12})
	must(t, err)
	defer fleet.Close()
	for _, server := range fleet.Servers() {
		ramdisk := subjectOf(t, reportOf(t, server.Report()))
		fromBMC := subjectOf(t, reportOf(t, readBMC(t, server.Node())))
		views := []acceptance.Subject{ramdisk, fromBMC}
		for _, bmcIsNewer := range []bool{false, true} {
			views = append(views, acceptance.Subject{Row: ramdisk.Row, Hardware: acceptance.Combine(&ramdisk.Hardware, &fromBMC.Hardware, bmcIsNewer)})
		}
		for i, written := range views {
			_, e := expectFrom(t, written)
			for j, judged := range views {
				result := e.Judge(judged)
				// The two together tell all that the ramdisk does. They have its GPUs, without the BMC's slots.
				tellsAll := i == j || j > 1 && i != 1
				if len(result.Findings) > 0 || len(result.Files) == 0 || tellsAll && len(result.NotMeasured) > 0 {
					t.Errorf("%s, view %d against view %d: %+v", server.Node().Name, j, i, result)
				}
			}
		}
	}
}

func TestWhatAReportDoesNotTellIsNotMeasured(t *testing.T) {
	measured := func(body string) [4]bool {
		h := acceptance.HardwareOf(reportOf(t, []byte(body)))
		return [4]bool{h.Modules.Measured, h.Disks.Measured, h.NICs.Measured, h.GPUs.Measured}
	}
	const parts = `"inventory": {"memory": {"modules": [{"size_mb": 1024}]}, "disks": [], "interfaces": [{"mac_address": "52:54:00:00:00:01"}]}`
	for body, want := range map[string][4]bool{
		`{"inventory": {}}`:                                           {},
		`{"inventory": {}, "bmc": {"system": "/1"}}`:                  {},
		`{` + parts + `, "pci_devices": [{"class": "060000"}]}`:       {true, true, true, true},
		`{` + parts + `, "pci_devices": [{"vendor_id": "10de"}]}`:     {true, true, true, false},
		`{` + parts + `, "unread": [{"list": "disks", "path": "a"}]}`: {true, false, true, false},
	} {
		if got := measured(body); got != want {
			t.Errorf("%s: modules, disks, NICs and GPUs are measured: %v, want %v", body, got, want)
		}
	}
}

func TestHardwareIsBoundedAndPrintable(t *testing.T) {
	report := &inventory.Report{}
	for i := range 300 {
		report.Inventory.Disks = append(report.Inventory.Disks, inventory.Disk{Size: 1e12, Serial: fmt.Sprint("S", i), Model: "a\x1b[2J\n" + strings.Repeat("b ", 100)})
	}
	disks := acceptance.HardwareOf(report).Disks
	if model := disks.Items[0].Model; disks.Measured || len(disks.Items) != 256 || len(model) > 100 || strings.ContainsAny(model, "\x1b\n") {
		t.Errorf("%d disks, measured %v, model %q", len(disks.Items), disks.Measured, model)
	}
}

func TestABMCThatConvertsMiBIsRead(t *testing.T) {
	body := `{"inventory": {"memory": {"physical_mb": 31250, "modules": [{"size_mb": 15625}, {"size_mb": 15625}]}}, "bmc": {"system": "/1"}}`
	e := parseOrder(t, "memory: {total: 32GB, modules: [{count: 2, size: 16GB}]}")
	wantPass(t, e.Judge(subjectOf(t, reportOf(t, []byte(body)))))
}
