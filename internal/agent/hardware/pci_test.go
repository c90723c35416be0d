//go:build linux

package hardware

import (
	"fmt"
	"path"
	"strings"
	"testing"

	"muster/internal/hardware/health"
	"muster/internal/hardware/inventory"
	"muster/internal/node/finding"
)

// The kinds of PCIe port.
const rootPort, upstreamPort, downstreamPort = 4, 5, 6

// bus is a PCI bus for a tree.
type bus struct {
	links map[string]string
	files files
}

func newBus() bus { return bus{links: map[string]string{}, files: files{}} }

// device adds a function below the addresses in its path. Its link is written as "8 16.0 16 32.0": the lanes and speed now, and at most.
func (b bus) device(addresses, class, link string, more ...string) {
	dir := "sys/devices/pci0000:00/0000:" + strings.ReplaceAll(addresses, "/", "/0000:")
	b.links["sys/bus/pci/devices/"+path.Base(dir)] = dir
	v := strings.Fields(link)
	b.files.add(dir, "vendor=0x1af4", "device=0x0001", "class=0x"+class,
		"current_link_width="+v[0], "current_link_speed="+v[1]+" GT/s PCIe", "max_link_width="+v[2], "max_link_speed="+v[3]+" GT/s PCIe")
	b.files.add(dir, more...)
}

func (b bus) port(addresses string, kind byte, link string, more ...string) {
	// Power management comes first among its capabilities.
	config := []byte{0x34: 0x40, 0x40: 0x01, 0x41: 0x60, 0x60: 0x10, 0x62: kind<<4 | 2, 0xff: 0}
	b.device(addresses, "060400", link, append(more, "config="+string(config))...)
}

// slot adds one to the firmware's table.
func (b bus) slot(name string, widthCode, busNumber, deviceAndFunction byte) {
	fields := []byte{0: 9, 1: 0x11, 4: 1, 6: widthCode, 7: 4, 0x0f: busNumber, 0x10: deviceAndFunction}
	b.files["sys/firmware/dmi/tables/DMI"] += string(fields) + name + "\x00\x00"
}

func aer(corrected, fatal int) []string {
	return []string{
		fmt.Sprintf("aer_dev_correctable=RxErr 0\nBadTLP %d\nTOTAL_ERR_COR %[1]d", corrected),
		fmt.Sprintf("aer_dev_fatal=DLP %d\nTOTAL_ERR_FATAL %[1]d", fatal),
		"aer_dev_nonfatal=TOTAL_ERR_NONFATAL 0",
	}
}

func server() bus {
	const x4, x16 = 0x0a, 0x0d
	b := newBus()
	b.device("00:1f.2", "010601", "0 Unknown 255 Unknown")
	// An empty port.
	b.port("00:01.0", rootPort, "0 2.5 16 16.0")
	// A Gen5 NIC on half its lanes in a Gen4 slot, with two functions and a virtual one.
	b.port("00:02.0", rootPort, "8 16.0 16 16.0", aer(1, 0)...)
	b.device("00:02.0/10:00.0", "020000", "8 16.0 16 32.0", aer(2, 0)...)
	b.device("00:02.0/10:00.1", "020000", "8 16.0 16 32.0", aer(4, 1)...)
	b.device("00:02.0/10:00.2", "020000", "0 Unknown 16 32.0", append(aer(100, 100), "physfn=")...)
	b.slot("PCIe Slot 1", x16, 0x10, 0)
	// A switch on a narrowed link, with two drives and an empty port.
	b.port("00:03.0", rootPort, "4 8.0 16 16.0")
	b.port("00:03.0/20:00.0", upstreamPort, "4 8.0 16 8.0")
	b.port("00:03.0/20:00.0/21:00.0", downstreamPort, "4 8.0 4 8.0")
	b.port("00:03.0/20:00.0/21:01.0", downstreamPort, "4 2.5 4 8.0")
	b.port("00:03.0/20:00.0/21:02.0", downstreamPort, "0 2.5 4 8.0")
	b.device("00:03.0/20:00.0/21:00.0/22:00.0", "010802", "4 8.0 4 16.0")
	b.device("00:03.0/20:00.0/21:01.0/23:00.0", "010802", "4 2.5 4 16.0")
	b.slot("Riser 2", x16, 0, 3<<3)
	b.files["sys/bus/pci/slots/7/address"] = "0000:23:00"
	b.files["sys/bus/pci/slots/0-1/address"] = "0000:22:00"
	// An idle GPU with a bridge of its own, in a slot that only its port numbers.
	b.port("00:04.0", rootPort, "16 2.5 16 16.0")
	b.files["sys/devices/pci0000:00/0000:00:04.0/config"] = string([]byte{0x34: 0x40, 0x40: 0x10, 0x42: rootPort << 4, 0x43: 1, 0x56: 9 << 3, 0xff: 0})
	b.port("00:04.0/30:00.0", upstreamPort, "16 2.5 16 16.0")
	b.port("00:04.0/30:00.0/31:00.0", downstreamPort, "16 16.0 16 16.0")
	b.device("00:04.0/30:00.0/31:00.0/32:00.0", "030200", "16 16.0 16 16.0")
	// A card in a slot that has only four of its port's lanes.
	b.port("00:05.0", rootPort, "4 8.0 8 8.0")
	b.device("00:05.0/40:00.0", "010700", "4 8.0 8 8.0")
	b.slot("PCIe Slot 3", x4, 0, 5<<3)
	// A device that has dropped off its link.
	b.port("00:06.0", rootPort, "0 2.5 4 8.0")
	b.device("00:06.0/50:00.0", "010802", "63 Unknown 4 8.0")
	return b
}

func TestPCILinks(t *testing.T) {
	b := server()
	got, err := plant(t, b.links, b.files).pciLinks()
	if err != nil {
		t.Fatal(err)
	}
	const drive, gpu = "NVMe controller 1af4:0001", "GPU 1af4:0001"
	same(t, []health.PCILink{
		{
			Address: "0000:10:00.0", Slot: "PCIe Slot 1", Name: "network controller 1af4:0001", Class: "020000",
			Width: 8, BestWidth: 16, SpeedGTs: 16, BestSpeedGTs: 16, CorrectedErrors: n(7), FatalErrors: n(1), NonFatalErrors: n(0),
		},
		{Address: "0000:20:00.0", Slot: "Riser 2", Name: "PCIe bridge 1af4:0001", Class: "060400", Width: 4, BestWidth: 16, SpeedGTs: 8, BestSpeedGTs: 8},
		{Address: "0000:30:00.0", Slot: "Slot 9", Name: gpu, Class: "030200", Width: 16, BestWidth: 16, SpeedGTs: 2.5, BestSpeedGTs: 16},
		{Address: "0000:40:00.0", Slot: "PCIe Slot 3", Name: "storage controller 1af4:0001", Class: "010700", Width: 4, BestWidth: 4, SpeedGTs: 8, BestSpeedGTs: 8},
		{Address: "0000:50:00.0", Name: drive, Class: "010802", BestWidth: 4, BestSpeedGTs: 8},
		{Address: "0000:22:00.0", Slot: "Riser 2", Name: drive, Class: "010802", Width: 4, BestWidth: 4, SpeedGTs: 8, BestSpeedGTs: 8},
		{Address: "0000:23:00.0", Slot: "Slot 7", Name: drive, Class: "010802", Width: 4, BestWidth: 4, SpeedGTs: 2.5, BestSpeedGTs: 8},
		{Address: "0000:32:00.0", Slot: "Slot 9", Name: gpu, Class: "030200", Width: 16, BestWidth: 16, SpeedGTs: 16, BestSpeedGTs: 16},
	}, got.PCILinks)
	same(t, []finding.Gap{{Check: health.CheckPCILinks, Part: "0000:50:00.0 " + drive, Reason: "the device does not tell its link"}}, got.NotMeasured)
}

func TestPCIDevicesHaveTheirSlotAndLink(t *testing.T) {
	b := server()
	got := map[string]inventory.PCIDevice{}
	for _, device := range plant(t, b.links, b.files).pciDevices() {
		got[device.Bus] = inventory.PCIDevice{Slot: device.Slot, Link: device.Link}
	}
	for address, want := range map[string]inventory.PCIDevice{
		"0000:00:1f.2": {},
		"0000:00:03.0": {},
		"0000:10:00.1": {Slot: "PCIe Slot 1", Link: inventory.PCILink{Width: 8, SpeedGTs: 16, MaxWidth: 16, MaxSpeedGTs: 32}},
		"0000:10:00.2": {Slot: "PCIe Slot 1"},
		"0000:21:01.0": {Slot: "Riser 2"},
	} {
		same(t, want, got[address])
	}
}

func TestPCILinksAreNotMeasuredWithoutRoot(t *testing.T) {
	b := newBus()
	b.device("00:02.0", "060400", "8 16.0 16 16.0", "config="+strings.Repeat("\x00", 63))
	b.device("00:02.0/10:00.0", "020000", "8 16.0 16 16.0")
	if _, err := plant(t, b.links, b.files).pciLinks(); err == nil || !strings.Contains(err.Error(), "takes root") {
		t.Errorf("got %v", err)
	}
}
