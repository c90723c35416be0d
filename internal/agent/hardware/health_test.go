//go:build linux

package hardware

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"

	"muster/internal/hardware/health"
	"muster/internal/hardware/inventory"
	"muster/internal/node/finding"
)

// files collects a tree's files.
type files map[string]string

// add puts files in a directory. Each is written as NAME=CONTENT.
func (f files) add(dir string, entries ...string) files {
	for _, entry := range entries {
		name, content, _ := strings.Cut(entry, "=")
		f[dir+"/"+name] = content
	}
	return f
}

func same[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func n(value int64) *int64 { return &value }

func TestAProbeThatHangsOrPanicsCostsOnlyItsOwnPart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		defer close(release)
		got := runProbes(t.Context(), readLimit, []probe{
			{check: health.CheckSMART, part: "/dev/sda", read: func() (health.Readings, error) {
				<-release
				return health.Readings{}, nil
			}},
			{check: health.CheckPCILinks, read: func() (health.Readings, error) { panic("bad index") }},
			{check: health.CheckNICs, read: func() (health.Readings, error) { return health.Readings{NICs: []health.NIC{{Name: "eth0"}}}, nil }},
			{check: health.CheckSMART, part: "/dev/sdb", read: func() (health.Readings, error) { return health.Readings{}, errors.New("refused") }},
		})
		same(t, health.Readings{NICs: []health.NIC{{Name: "eth0"}}, NotMeasured: []finding.Gap{
			{Check: health.CheckSMART, Part: "/dev/sda", Reason: "there was no answer within 20s"},
			{Check: health.CheckPCILinks, Reason: "its collector crashed: bad index"},
			{Check: health.CheckSMART, Part: "/dev/sdb", Reason: "refused"},
		}}, got)
	})
}

func TestWhatCannotBeReadIsNotMeasured(t *testing.T) {
	root := plant(t, map[string]string{
		"sys/block/sda": "sys/devices/0000:17:00.0/0000:18:00.0/host0/block/sda",
		"sys/block/vda": "sys/devices/0000:00:04.0/virtio1/block/vda",
		"sys/bus/pci/devices/0000:18:00.0/driver": "sys/bus/pci/drivers/megaraid_sas",
	}, nil)
	found := inventory.Inventory{Disks: []inventory.Disk{
		{Name: "/dev/sda"}, {Name: "/dev/sdb", Transport: "sas"}, {Name: "/dev/vda"},
		{Name: "/dev/sdc", Transport: "usb", Size: 1 << 34}, {Name: "/dev/sdd", Model: "Virtual Floppy"},
	}}
	got := joinReadings(root.hostHealth(t.Context(), readLimit, found), root.bmcHealth(t.Context()))
	same(t, health.Readings{NotMeasured: []finding.Gap{
		{Check: health.CheckSMART, Part: "/dev/sda", Reason: "it is behind a RAID controller (megaraid_sas), which hides its drives' SMART data"},
		{Check: health.CheckSMART, Part: "/dev/sdb", Reason: "this ramdisk does not read the health of SAS drives"},
		{Check: health.CheckSMART, Part: "/dev/vda", Reason: "it is a virtio disk, which has no SMART data"},
		{Check: health.CheckSMART, Part: "/dev/sdc", Reason: "SMART data is not read over USB"},
		{Check: health.CheckMemoryErrors, Reason: "there is no EDAC controller: the memory has no ECC, or the kernel has no driver for it"},
		{Check: health.CheckMachineChecks, Reason: "the kernel does not watch this processor for machine checks"},
		{Check: health.CheckPCILinks, Reason: "no device is behind a PCIe port"},
		{Check: health.CheckNICs, Reason: "no NIC has a link"},
		{Check: health.CheckSensors, Part: "BMC", Reason: "there is no BMC"},
		{Check: health.CheckEventLog, Reason: "there is no BMC"},
	}}, got)
}

func TestABMCThatTheKernelDidNotFindLeavesEverySensorUnknown(t *testing.T) {
	root := plant(t, nil, files{"sys/firmware/dmi/tables/DMI": "\x26\x04\x00\x00\x00\x00"})
	const reason = "the firmware lists a BMC, but the kernel found none that answers"
	same(t, []finding.Gap{{Check: health.CheckSensors, Reason: reason}, {Check: health.CheckEventLog, Reason: reason}}, root.bmcHealth(t.Context()).NotMeasured)
}

func TestMemoryErrors(t *testing.T) {
	const edac = "sys/devices/system/edac/mc/"
	got, err := plant(t, nil, files{}.
		add(edac+"mc0", "ce_noinfo_count=2", "ue_noinfo_count=0").
		add(edac+"mc0/dimm0", "dimm_label=CPU_SrcID#0_MC#0_Chan#0_DIMM#0", "dimm_ce_count=14", "dimm_ue_count=1").
		add(edac+"mc0/dimm1", "dimm_label=DIMM 0", "dimm_ce_count=0", "dimm_ue_count=0").
		add(edac+"mc1", "ce_noinfo_count=0", "ue_noinfo_count=0").
		add(edac+"mc1/rank0", "dimm_label=DIMM 0", "dimm_ce_count=3", "dimm_ue_count=0").
		add(edac+"mc1/rank1", "dimm_label=").
		add(edac+"mc2", "ce_count=5", "ue_count=0")).memoryErrors()
	if err != nil {
		t.Fatal(err)
	}
	same(t, health.Readings{
		Memory: []health.MemoryErrors{
			{Label: "CPU_SrcID#0_MC#0_Chan#0_DIMM#0", Corrected: 14, Uncorrected: 1},
			{Label: "DIMM 0 (mc0/dimm1)"},
			{Label: "mc0, module unknown", Corrected: 2},
			{Label: "DIMM 0 (mc1/rank0)", Corrected: 3},
			{Label: "mc1, module unknown"},
			{Label: "mc2", Corrected: 5},
		},
		NotMeasured: []finding.Gap{{Check: health.CheckMemoryErrors, Part: "mc1/rank1", Reason: "EDAC does not give its counts"}},
	}, got)
}

func TestMachineChecks(t *testing.T) {
	const harmless = `<6>[    0.1] mce: CPU0: Thermal monitoring enabled (TM1)
<6>[    0.2] mce: [Hardware Error]: Machine check events logged
<0>[    0.2] mce: [Hardware Error]: CPU 0: Machine Check: 0 Bank 6: ee2000000040110a
<0>[    0.2] mce: [Hardware Error]: TSC 0 ADDR fef20080 MISC 3880000086
`
	same(t, &health.MachineChecks{}, countMachineChecks(harmless))

	faults := []string{
		"<0>[   20.0] mce: [Hardware Error]: CPU 0: Machine Check: 0 Bank 1: 9c00000000010091",
		"<7>[   21.0] EDAC skx MC2: CPU 24: Machine Check Event: 0x0 Bank 13: 0x8c000040000800c0",
		"<0>[   22.0] [Hardware Error]: CPU:1 (17:31:0) MC17_STATUS[Over|CE|MiscV|AddrV|-|-|SyndV|CECC|-|-|-]: 0xdc2040000000011b",
		"<0>[   23.0] mce: [Hardware Error]: CPU 3: Machine Check Exception: 7 Bank 1: bd80000000100134",
	}
	same(t, &health.MachineChecks{Corrected: 3, Uncorrected: 1, Lines: faults}, countMachineChecks(harmless+strings.Join(faults, "\n")))
}

func TestNICHealth(t *testing.T) {
	root := plant(t, map[string]string{"sys/class/net/usb0/device/driver": "sys/bus/usb/drivers/cdc_ether"}, files{}.
		add("sys/class/net/eth0", "carrier=1", "speed=1000", "duplex=half", "statistics/rx_crc_errors=7", "carrier_changes=2").
		add("sys/class/net/eth1", "carrier=0", "speed=10", "duplex=half", "carrier_up_count=3", "carrier_changes=6").
		add("sys/class/net/eth2", "carrier=0", "carrier_up_count=0").
		add("sys/class/net/eth3", "carrier=1", "speed=-1", "duplex=unknown").
		add("sys/class/net/usb0", "carrier=1", "speed=10", "duplex=half"))
	found := inventory.Inventory{Interfaces: []inventory.Interface{
		{Name: "eth0", MACAddress: "52:54:00:00:00:01", HasCarrier: true},
		{Name: "eth1", MACAddress: "52:54:00:00:00:02"},
		{Name: "eth2", MACAddress: "52:54:00:00:00:03"},
		{Name: "eth3", MACAddress: "52:54:00:00:00:04", HasCarrier: true},
		{Name: "usb0", MACAddress: "52:54:00:00:00:05", HasCarrier: true, Driver: "cdc_ether"},
	}}
	same(t, []health.NIC{
		{Name: "eth0", SpeedMbps: 1000, Duplex: "half", CRCErrors: n(7), CarrierChanges: n(2)},
		{Name: "eth1", CarrierChanges: n(6)},
		{Name: "eth3"},
	}, runProbes(t.Context(), readLimit, root.nicProbes(found)).NICs)
	if _, duplex := linkMode(root.at("sys/class/net/usb0")); duplex != "" {
		t.Errorf("a generic USB driver's %s duplex was believed", duplex)
	}
}

func TestTemperatures(t *testing.T) {
	root := plant(t, map[string]string{
		"sys/class/hwmon/hwmon0/device": "sys/devices/platform/coretemp.1",
		"sys/class/hwmon/hwmon1/device": "sys/devices/0000:00:18.3",
	}, files{}.
		add("sys/class/hwmon/hwmon0", "name=coretemp", "temp1_label=Package id 1", "temp1_input=88000", "temp1_max=85000", "temp1_crit=95000",
			"temp2_label=Core 0", "temp2_input=60000", "temp2_crit=95000", "temp3_label=Core 1", "temp3_input=96000", "temp3_crit=95000").
		add("sys/class/hwmon/hwmon1", "name=k10temp", "temp1_input=78500", "temp1_max=70000", "temp2_input=255000", "temp2_crit=100000", "temp3_input=").
		add("sys/class/hwmon/hwmon2", "name=nvme", "temp1_input=50000"))
	same(t, []health.Sensor{
		{Name: "coretemp 1 Package id 1", Reading: "88 degrees C", Status: health.OK},
		{Name: "coretemp 1 Core 1", Reading: "96 degrees C", Status: health.Critical},
		{Name: "k10temp 0000:00:18.3 temp1", Reading: "78 degrees C", Status: health.OK},
	}, runProbes(t.Context(), readLimit, root.temperatureProbes()).Sensors)
}
