package sim

import (
	"math/rand/v2"
	"slices"

	"muster/internal/hardware/inventory"
)

// FaultKind says what is wrong with a server of a delivery.
type FaultKind string

// The kinds.
const (
	MissingModule  FaultKind = "missing DIMM"
	SlowerModule   FaultKind = "slower DIMM"
	WrongDisk      FaultKind = "wrong disk"
	MissingDisk    FaultKind = "missing disk"
	WornDisk       FaultKind = "worn disk"
	OldBIOS        FaultKind = "old BIOS"
	MissingGPU     FaultKind = "missing GPU"
	SlowLink       FaultKind = "slow link"
	SwappedCable   FaultKind = "swapped cable"
	UnpluggedCable FaultKind = "unplugged cable"
	WrongPassword  FaultKind = "wrong BMC password"
	NeverBoots     FaultKind = "never boots"
	WrongBootDisk  FaultKind = "wrong boot disk, as in its whole rack"
)

// faultPlanner chooses the server and the part for each fault.
type faultPlanner struct {
	random *rand.Rand
	taken  map[int]bool // by number
	faults []Fault
}

func (p *faultPlanner) add(fault Fault) {
	fault.Node = placeOf(fault.number).name()
	p.taken[fault.number] = true
	p.faults = append(p.faults, fault)
}

// addEdit adds a fault of the hardware.
func (p *faultPlanner) addEdit(kind FaultKind, number int, part string, edit func(*Hardware)) {
	p.add(Fault{Kind: kind, Part: part, number: number, apply: func(s *Server) { edit(&s.hardware) }})
}

// server returns one that has no fault yet, and fits.
func (p *faultPlanner) server(fits func(number int) bool) int {
	for {
		number := p.random.IntN(DeliverySize) + 1
		if !p.taken[number] && fits(number) {
			return number
		}
	}
}

func (p *faultPlanner) anyServer() int { return p.server(func(int) bool { return true }) }

func (p *faultPlanner) anyModule() (number, index int, slot string) {
	number = p.anyServer()
	modules := orderedHardware(number).Memory.Modules
	index = p.random.IntN(len(modules))
	return number, index, modules[index].Slot
}

func (p *faultPlanner) missingModule() {
	number, index, slot := p.anyModule()
	p.addEdit(MissingModule, number, slot, func(h *Hardware) {
		size := h.Memory.Modules[index].SizeMB
		h.Memory.PhysicalMB -= size
		h.Memory.Total -= size << 20
		h.Memory.Modules = slices.Delete(h.Memory.Modules, index, index+1)
	})
}

func (p *faultPlanner) slowerModule() {
	number, index, slot := p.anyModule()
	p.addEdit(SlowerModule, number, slot, func(h *Hardware) { h.Memory.Modules[index].SpeedMTs = 2666 })
}

// dataDisk returns one of a server's disks other than the first, which it boots from.
func (p *faultPlanner) dataDisk(number int) (index int, disk inventory.Disk) {
	disks := orderedHardware(number).Disks
	index = 1 + p.random.IntN(len(disks)-1)
	return index, disks[index]
}

func (p *faultPlanner) wrongDisk() {
	number := p.anyServer()
	index, disk := p.dataDisk(number)
	p.addEdit(WrongDisk, number, disk.Serial, func(h *Hardware) {
		h.Disks[index].Size /= 2
		h.Disks[index].Model = map[bool]string{true: "SIM HDD 8T", false: "SIM NVMe 960G"}[disk.Rotational]
	})
}

func (p *faultPlanner) wrongBootDisk(number int) {
	p.addEdit(WrongBootDisk, number, orderedHardware(number).Disks[0].Serial, func(h *Hardware) {
		h.Disks[0].Size /= 2
		h.Disks[0].Model = "SIM SSD 240G"
	})
}

func (p *faultPlanner) missingDisk() {
	number := p.anyServer()
	index, disk := p.dataDisk(number)
	p.addEdit(MissingDisk, number, disk.Model, func(h *Hardware) { h.Disks = slices.Delete(h.Disks, index, index+1) })
}

func (p *faultPlanner) wornDisk() {
	number := p.server(func(number int) bool { return placeOf(number).model() != &storage }) // Only NVMe drives tell their wear.
	_, disk := p.dataDisk(number)
	p.addEdit(WornDisk, number, disk.Serial, func(h *Hardware) { h.Defects.WornDisk = disk.Serial })
}

func (p *faultPlanner) oldBIOS() {
	p.addEdit(OldBIOS, p.anyServer(), "BIOS", func(h *Hardware) { h.SystemVendor.Firmware.Version = "1.2.10" })
}

func (p *faultPlanner) missingGPU() {
	number := p.server(func(number int) bool { return placeOf(number).model().gpus > 0 })
	devices := orderedHardware(number).PCIDevices
	index := len(devices) - 1 - p.random.IntN(accelerated.gpus) // The GPUs are last.
	p.addEdit(MissingGPU, number, devices[index].Slot, func(h *Hardware) { h.PCIDevices = slices.Delete(h.PCIDevices, index, index+1) })
}

// The faults of cables are on the second NIC, as a server boots from its first.
const (
	secondNIC     = 1
	secondNICName = "eno2"
)

func (p *faultPlanner) slowLink() {
	p.addEdit(SlowLink, p.anyServer(), secondNICName, func(h *Hardware) { h.Interfaces[secondNIC].SpeedMbps = 1000 })
}

func (p *faultPlanner) unpluggedCable() {
	p.addEdit(UnpluggedCable, p.anyServer(), secondNICName, func(h *Hardware) {
		h.Interfaces[secondNIC] = unplugged(h.Interfaces[secondNIC])
		h.Interfaces[secondNIC].LLDP = nil
	})
}

func (p *faultPlanner) swappedCables() {
	lower := p.server(func(number int) bool { return placeOf(number).position < serversInRack })
	for _, pair := range [][2]int{{lower, lower + 1}, {lower + 1, lower}} {
		other := placeOf(pair[1])
		plugIn := func(s *Server) { s.hardware.Interfaces[secondNIC].LLDP = lldpFrame(other, secondNIC) }
		p.add(Fault{Kind: SwappedCable, Part: secondNICName, Other: other.name(), number: pair[0], apply: plugIn})
	}
}
