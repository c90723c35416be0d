package tree

import (
	"bytes"
	"encoding/json"
	goflag "flag"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"muster/internal/hardware/inventory"
	"muster/internal/platform/jsondoc"
	"muster/internal/testenv/redfishtest"
)

var everyLink = goflag.Bool("every-link", false, "make every link fail in turn, not one of each kind; this takes minutes")

const (
	dell       = "dell-r750-idrac9-v6"
	ilo5       = "hpe-dl385-gen10plus-ilo5"
	ilo7       = "hpe-dl360-gen12-ilo7"
	cray       = "hpe-cray-ex425"
	lenovo     = "lenovo-sr670v2-xcc"
	supermicro = "supermicro-sys-821ge"
	gigabyte   = "gigabyte-h262-z63-ami"
	dgx        = "nvidia-dgx-h100-ami"
	gb200      = "nvidia-gb200-openbmc"
	openBMC    = "openbmc-stock"
	dmtf       = "dmtf-rackmount1"
)

// totals sums up a machine. A 0 stands for what its BMC does not tell.
type totals struct {
	Threads, MiB, Drives, MACs int
	BIOS                       string
	Health                     health
	Firmware                   int
	Architecture               string
	GPUs, PowerSupplies        int
}

var recorded = map[string]totals{
	dell:                        {72, 524288, 3, 5, "1.8.2", "OK", 29, "x86_64", 1, 2},
	ilo5:                        {256, 1048576, 18, 7, "A42 v2.60 (08/11/2022)", "Critical", 48, "x86_64", 0, 2},
	ilo7:                        {64, 262144, 2, 2, "U68 v1.40 (05/22/2025)", "OK", 16, "x86_64", 0, 2},
	cray:                        {256, 262144, 0, 1, "ex425.bios-1.6.3", "OK", 11, "x86_64", 0, 0},
	lenovo:                      {128, 1048576, 4, 4, "U8E122J", "OK", 43, "x86_64", 8, 4},
	supermicro:                  {128, 2097152, 8, 11, "1.4", "OK", 106, "x86_64", 8, 8},
	"supermicro-x10sdv":         {16, 65536, 0, 4, "1.2", "OK", 0, "x86_64", 0, 0},
	gigabyte:                    {256, 250000, 1, 2, "C27", "OK", 3, "x86_64", 0, 0},
	dgx:                         {224, 2097152, 10, 5, "1.1.3", "OK", 66, "x86_64", 8, 6},
	gb200:                       {144, 983040, 9, 0, "", "OK", 30, "aarch64", 4, 0},
	"nvidia-bluefield3-openbmc": {0, 0, 0, 3, "", "OK", 14, "", 0, 0},
	openBMC:                     {0, 0, 0, 0, "", "OK", 1, "", 0, 0},
	dmtf:                        {16, 98304, 2, 2, "P79 v1.45 (12/06/2017)", "OK", 3, "x86_64", 0, 1},
	"dmtf-applications":         {16, 98304, 4, 2, "P79 v1.45 (12/06/2017)", "OK", 2, "x86_64", 0, 0},
}

func (r result) totals() totals {
	parsed := r.parsed.Inventory
	return totals{
		Threads:       r.parsed.CPUCount(),
		MiB:           int(r.parsed.MemoryMB()),
		Drives:        len(parsed.Volumes()),
		MACs:          len(r.parsed.MACs()),
		BIOS:          r.parsed.BIOSVersion(),
		Health:        r.BMC.Health,
		Firmware:      len(r.BMC.Firmware),
		Architecture:  parsed.CPU.Architecture,
		GPUs:          len(parsed.GPUs),
		PowerSupplies: len(r.BMC.PowerSupplies),
	}
}

func TestRecordings(t *testing.T) {
	names := redfishtest.Names(t)
	for name := range recorded {
		if !slices.Contains(names, name) {
			t.Errorf("there is no recording %s", name)
		}
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			plain := serve(t, name, redfishtest.Options{})
			first, second := plain.read(t), plain.read(t)
			expanded := serve(t, name, redfishtest.Options{Expand: true}).read(t)
			t.Logf("%d requests, or %d with $expand", first.Requests, expanded.Requests)

			for _, r := range []result{first, expanded} {
				if want, isListed := recorded[name]; isListed && r.totals() != want {
					t.Errorf("got %+v, want %+v", r.totals(), want)
				}
				if len(r.Inventory.Interfaces) != len(r.parsed.NICs()) {
					t.Errorf("%d interfaces make %d NICs", len(r.Inventory.Interfaces), len(r.parsed.NICs()))
				}
				expectNoBlanks(t, r)
			}
			if !bytes.Equal(first.Report, second.Report) {
				t.Errorf("a second reading differs: %s", cmp.Diff(string(first.Report), string(second.Report)))
			}
			expectNoChange(t, "a second reading", first, second)
			expectNoChange(t, "with $expand", first, expanded)
			if sent := len(plain.Requests()); sent != first.Requests+second.Requests || len(plain.Writes()) > 0 {
				t.Errorf("the BMC got %d requests, with the writes %v; each reading counts %d", sent, plain.Writes(), first.Requests)
			}
		})
	}
}

// expectNoBlanks looks for the values that a policy would take for a measurement.
func expectNoBlanks(t testing.TB, r result) {
	t.Helper()
	var document any
	if err := json.Unmarshal(r.Report, &document); err != nil {
		t.Fatal(err)
	}
	var check func(key string, value any)
	check = func(key string, value any) {
		blank := value == nil || value == "" || value == 0.0
		switch value := value.(type) {
		case jsondoc.Object:
			blank = len(value) == 0 && key != "inventory"
			for key, item := range value {
				check(key, item)
			}
		case []any:
			blank = len(value) == 0
			for _, item := range value {
				check(key, item)
			}
		}
		if blank {
			t.Errorf("%s is %#v", key, value)
		}
	}
	check("report", document)
}

func TestAFailingLinkLosesAndAddsNothing(t *testing.T) {
	ids := regexp.MustCompile(`[^/]*[0-9][^/]*`)
	for _, name := range redfishtest.Names(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			plain := serve(t, name, redfishtest.Options{})
			expanded := serve(t, name, redfishtest.Options{Expand: true})
			healthy := map[recording]result{plain: plain.read(t), expanded: expanded.read(t)}
			requests := plain.Requests()
			slices.SortFunc(requests, func(a, b redfishtest.Request) int { return strings.Compare(a.Path, b.Path) })

			tried := map[string]bool{}
			for _, request := range requests {
				path := request.Path
				isDrive := slices.ContainsFunc(healthy[plain].Inventory.Disks, func(d disk) bool { return d.RedfishPath == path })
				kind := path
				if !isDrive && !*everyLink {
					kind = ids.ReplaceAllString(path, "")
				}
				if tried[kind] || path == plain.system || request.Status != http.StatusOK {
					continue
				}
				tried[kind] = true
				for bmc, before := range healthy {
					if bmc == expanded && !isDrive && !*everyLink {
						continue
					}
					bmc.SetStatus(path, http.StatusInternalServerError)
					after := bmc.read(t)
					bmc.Restore(path)
					expectNoChange(t, path+" fails", before, after)
					expectUnread(t, after, path, isDrive)
				}
			}
		})
	}
}

// expectUnread checks that the failure shows, and that a drive's hides no other drive.
func expectUnread(t *testing.T, r result, path string, isDrive bool) {
	t.Helper()
	i := slices.IndexFunc(r.BMC.Unread, func(u inventory.Unread) bool { return u.Path == path })
	switch {
	case isDrive && r.parsed.Complete(inventory.ListDisks):
		t.Errorf("%s fails, and the disks count as complete: %v", path, r.parsed.Unread)
	case i < 0 && !strings.Contains(path, "/Systems/Bluefield/"): // These name other paths as their own.
		t.Errorf("%s fails, and is not listed as unread: %v", path, r.BMC.Unread)
	case isDrive && len(r.Inventory.Disks) > 1 && r.BMC.Unread[i].Whole:
		t.Errorf("%s fails, and hides all drives", path)
	}
}

func TestADriveThatHasGoneShowsBesideOneThatFails(t *testing.T) {
	bmc := serve(t, dell, redfishtest.Options{Expand: true})
	before := bmc.read(t)
	disks := before.Inventory.Disks
	bmc.SetStatus(disks[0].RedfishPath, http.StatusInternalServerError)
	bmc.SetBody(disks[1].RedfishPath, `{"Id": "bay", "Status": {"State": "Absent"}}`)
	changes := inventory.Diff(before.parsed, bmc.read(t).parsed)
	if len(changes) != 1 || !changes[0].Lost || changes[0].ID != disks[1].Serial {
		t.Errorf("changes = %+v, want the loss of %s alone", changes, disks[1].Serial)
	}
}

func TestWhereEachMakerKeepsItsFacts(t *testing.T) {
	for name, wanted := range map[string][]string{
		dell: {
			`"serial_number":"F54P1G3"`, `"bmc_mac":"b0:7b:25:d6:51:82"`, `"current_boot_mode":"uefi"`, `"secure_boot":false`,
			`"serial":"61P0A06CTCD8","tran":"nvme"`,
			`{"name":"NIC.Slot.5-1","mac_address":"b8:3f:d2:90:97:c4","vendor":"0x15b3"`,
			`"type":"InfiniBand","mac_address":"b8:3f:d2:a4:1b:d2"`,
			`{"id":"BIOS.Setup.1-1","name":"BIOS","version":"1.8.2","active":true`,
			`{"id":"BIOS.Setup.1-1","name":"BIOS","version":"1.2.4","active":false`,
		},
		ilo5: {
			`{"vendor_id":"102b","product_id":"0538","class":"03","name":"Embedded Video Controller"`, `"wwn":"eui.0025389a210108da"`,
			`{"kind":"disk","name":"Secondary Storage Device (S6C1NA0TA04209)","health":"Critical","reason":"failure predicted"`,
			`{"kind":"subsystem","name":"Storage","health":"Critical"`, `"Redundant System ROM","version":"A42 v2.60 (08/11/2022)","active":false`,
		},
		ilo7:       {`"vendor_id":"102b","product_id":"053a","class":"03"`, `"bmc_mac":"7c:a6:2a:6f:0a:30"`},
		cray:       {`/Chassis/Node0/NetworkAdapters/HPCNet0"`},
		lenovo:     {`"model":"NVIDIA L40"`, `"class":"010601"`, `{"id":"BMC-Primary-Pending","name":"Firmware:BMC","active":false`},
		supermicro: {`{"slot":"GPU8","model":"H100 80GB HBM3"`, `{"vendor_id":"144d","class":"01"`, `"name":"BMC Golden","version":"01.00.26","active":false`},
		dgx:        {`{"slot":"SXM8","manufacturer":"NVIDIA"`, `"bmc_mac":"5c:ff:35:fb:e6:e9"`},
		gb200: {
			`"product_name":"GB200 NVL","serial_number":"1583124820080"`, `"bios_version":"buildbrain-gcid-38635631"`,
			`"kind":"leak_detector"`, `"name":"HGX_CPU_0","health":"Critical","reason":"The resource property CPU_0 Firmware`,
			`{"id":"CX7_0","name":"CX7_0"`,
		},
		dmtf: {`{"kind":"power_supply","name":"Power Supply Bay 1","health":"Warning"`, `{"kind":"disk","name":"SATA Bay 2"`, `"mac_address":"12:44:6a:3b:88:90"`},
	} {
		report := string(serve(t, name, redfishtest.Options{}).read(t).Report)
		for _, want := range wanted {
			if !strings.Contains(report, want) {
				t.Errorf("%s lacks %s", name, want)
			}
		}
		if name == cray && strings.Contains(report, "/Chassis/Node1") {
			t.Errorf("%s has parts of the other node", name)
		}
	}
}

func TestEachPCIFunctionIsListedOnce(t *testing.T) {
	for name, want := range map[string]int{dell: 18, lenovo: 19, dgx: 141, gigabyte: 1} {
		if got := len(serve(t, name, redfishtest.Options{}).read(t).PCIDevices); got != want {
			t.Errorf("%s has %d functions, want %d", name, got, want)
		}
	}
}

func TestABMCThatTellsNothingIsNoEmptyMachine(t *testing.T) {
	r := serve(t, openBMC, redfishtest.Options{}).read(t)
	for _, key := range []string{"cpu", "memory", "disks", "interfaces", "gpus", "system_vendor"} {
		if value, has := r.parsed.Document[key]; has {
			t.Errorf("%s = %v", key, value)
		}
	}
	want := "not measured, as the BMC does not tell: the number of CPUs, the CPU architecture, the amount of memory, disks, NICs, the BIOS version"
	if !slices.Equal(r.Warnings, []string{want}) {
		t.Errorf("warnings = %q", r.Warnings)
	}
}

// edit replaces text in a recorded resource.
func (r recording) edit(t *testing.T, name, path string, oldAndNew ...string) {
	t.Helper()
	body := string(redfishtest.Load(t, name)[path])
	edited := strings.NewReplacer(oldAndNew...).Replace(body)
	if edited == body {
		t.Fatalf("%s has none of %q", path, oldAndNew)
	}
	r.SetBody(path, edited)
}

func TestDellTellsItsPXENICAndSwitchPorts(t *testing.T) {
	bmc := serve(t, dell, redfishtest.Options{})
	if report := string(bmc.read(t).Report); strings.Contains(report, "pxe_interface") || strings.Contains(report, "lldp") {
		t.Errorf("no NIC is cabled or set to boot, yet: %s", report)
	}
	bmc.edit(t, dell, bmc.system+"/Bios", `"PxeDev2EnDis":"Disabled"`, `"PxeDev2EnDis":"Enabled"`)
	bmc.edit(t, dell, bmc.system+"/NetworkPorts/Oem/Dell/DellSwitchConnections", `"FQDD":"iDRAC.Embedded.1"`, `"FQDD":"NIC.Slot.5-1"`)
	r := bmc.read(t).parsed
	if r.PXEMAC() != "e4:3d:1a:13:27:f0" {
		t.Errorf("the PXE NIC is %q", r.PXEMAC())
	}
	var cables []string
	for _, nic := range r.NICs() {
		if len(nic.Neighbour) > 0 {
			cables = append(cables, fmt.Sprint(nic.Name, " ", nic.Neighbour.ChassisID(), " ", nic.Neighbour.PortID()))
		}
	}
	if want := []string{"NIC.Slot.5-1 b0:4f:13:31:dc:40 swp20"}; !slices.Equal(cables, want) {
		t.Errorf("cables = %q, want %q", cables, want)
	}
}

func TestOldILOHasItsPartsInItsOwnPlaces(t *testing.T) {
	bmc := serve(t, ilo5, redfishtest.Options{})
	for _, path := range []string{"/Systems/1/Storage", "/Systems/1/EthernetInterfaces", "/Chassis/1/NetworkAdapters", "/Chassis/1/PCIeDevices"} {
		bmc.SetBody("/redfish/v1"+path, `{"Name": "Empty", "Members": []}`)
	}
	bmc.SetBody(bmc.system+"/PCIDevices", `{"Name": "PCI", "Members": [{"@odata.id": "/redfish/v1/Systems/1/PCIDevices/1/"}]}`)
	r := bmc.read(t)
	if disks := r.Inventory.Disks; len(disks) != 2 || inventory.Capacity(disks[0].Size) != "480 GB" || disks[0].Transport != "sata" {
		t.Errorf("disks = %+v", disks)
	}
	if macs := r.parsed.MACs(); len(macs) < 4 || macs[0] != "50:7c:6f:11:f2:a6" {
		t.Errorf("MACs = %v", macs)
	}
	if devices := r.PCIDevices; len(devices) != 1 || devices[0].VendorID != "102b" || devices[0].Class != "0300" {
		t.Errorf("PCI devices = %+v", devices)
	}
}

func TestWhatILOHasNotFoundYetIsNotLost(t *testing.T) {
	bmc := serve(t, ilo5, redfishtest.Options{})
	before := bmc.read(t)
	bmc.edit(t, ilo5, bmc.system, "vMainDeviceDiscoveryComplete", "Busy")
	bmc.SetBody(before.Inventory.Disks[0].RedfishPath, `{"Id": "0", "Status": {"State": "Absent"}}`)
	after := bmc.read(t)
	expectNoChange(t, "during POST", before, after)
	if !strings.Contains(strings.Join(after.Warnings, "\n"), "has not finished") {
		t.Errorf("warnings = %q", after.Warnings)
	}
}

func TestALinkThatIsDownMeansNothingWithoutPower(t *testing.T) {
	bmc := serve(t, lenovo, redfishtest.Options{})
	if carrier := bmc.read(t).Inventory.Interfaces[0].HasCarrier; carrier == nil || *carrier {
		t.Errorf("with power, has_carrier = %v", carrier)
	}
	bmc.edit(t, lenovo, bmc.system, `"PowerState":"On"`, `"PowerState":"Off"`)
	if report := string(bmc.read(t).Report); strings.Contains(report, "has_carrier") {
		t.Errorf("without power: %s", report)
	}
}
