package acceptance

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"muster/internal/hardware/acceptance/cableplan"
	"muster/internal/hardware/inventory"
	"muster/internal/hardware/lldp"
	"muster/internal/platform/jsondoc"
)

// Limits far above any real machine's. A longer list is cut, and counts as not measured.
const (
	maxParts = 256
	maxText  = 100
)

// HardwareOf condenses a report.
func HardwareOf(r *inventory.Report) Hardware {
	system, _ := jsondoc.Pointer{"bmc", "system"}.Get(r.Extras)
	biosImage, _ := jsondoc.Pointer{"bmc", "bios_version"}.Get(r.Extras)
	biosImageText, _ := biosImage.(string)
	m := measuring{Report: r, fromBMC: system != nil, slots: r.Slots()}
	delete(m.slots, "")
	vendor := r.Inventory.SystemVendor
	return Hardware{
		Maker:       known(vendor.Manufacturer),
		Model:       known(vendor.Model()),
		Serial:      known(vendor.SerialNumber),
		BIOS:        cmp.Or(known(r.BIOSVersion()), known(biosImageText)),
		BMCFirmware: known(r.BMCFirmware()),
		BMCMAC:      inventory.Interface{MACAddress: r.Inventory.BMCMAC}.MAC(),
		CPU:         m.cpu(),
		MemoryMB:    m.mebibytes(r.MemoryMB()),
		Modules:     m.modules(),
		Disks:       m.disks(),
		NICs:        m.nics(),
		GPUs:        m.gpus(),
	}
}

func printable(text string) string {
	if text == "" {
		return ""
	}
	return strings.Join(strings.Fields(inventory.Excerpt(strings.TrimSpace(text), maxText)), " ")
}

func known(text string) string { return printable(inventory.Known(text)) }

// measuring reads one report.
type measuring struct {
	*inventory.Report
	fromBMC bool
	slots   map[string]string // by PCI address
}

func listOf[T any](m measuring, items []T, measured bool) List[T] {
	if len(items) > maxParts {
		items = items[:maxParts]
		measured = false
	}
	return List[T]{Measured: measured, FromBMC: m.fromBMC && (measured || len(items) > 0), Items: items}
}

func (m measuring) cpu() CPU {
	cpu := CPU{Model: known(m.Inventory.CPU.ModelName), Threads: m.CPUCount()}
	cpu.FromBMC = m.fromBMC && cpu.Model != ""
	if m.Complete(inventory.ListProcessors) {
		cpu.Sockets = m.Inventory.CPU.SocketCount
	}
	return cpu
}

// mebibytes mends the sizes of a BMC that takes MiB for MB and converts them, and so gives 15,625 for 16 GiB.
func (m measuring) mebibytes(told int64) int64 {
	gibibytes := float64(told) / 1e6 * (1 << 10)
	if m.fromBMC && told%1024 != 0 && gibibytes > 1 && math.Abs(gibibytes-math.Round(gibibytes)) < 0.002 {
		return int64(math.Round(gibibytes)) << 10
	}
	return told
}

func (m measuring) modules() List[Module] {
	var modules []Module
	measured := m.Complete(inventory.ListModules)
	for _, module := range m.Modules() {
		part := Part{Maker: known(module.Manufacturer), Model: known(module.PartNumber), Serial: known(module.Serial)}
		if module.Slot != "" || module.Bank != "" {
			part.Slot = printable(module.Name)
		}
		modules = append(modules, Module{Part: part, SizeMB: m.mebibytes(module.SizeMB), SpeedMTs: module.SpeedMTs, Type: known(module.Type)})
		measured = measured && module.SizeMB > 0 // It may be an empty slot.
	}
	return listOf(m, modules, measured && len(modules) > 0)
}

func (m measuring) disks() List[Disk] {
	tellsRotation := m.disksThatTellRotation()
	var disks []Disk
	for _, d := range m.Inventory.Volumes() {
		if d.IsSoftwareRAID() {
			continue
		}
		disk := Disk{Name: printable(d.Name), Bytes: d.Size, Bus: strings.ToLower(known(d.Transport))}
		disk.Part = Part{Slot: printable(m.slots[d.PCIAddress]), Model: known(d.Model), Serial: known(d.Serial), Firmware: known(d.Firmware)}
		// Linux gives ATA as the maker of every SATA drive.
		if maker := known(d.Vendor); maker != "ATA" {
			disk.Maker = maker
		}
		switch {
		case disk.Bus == "nvme" || strings.HasPrefix(d.Name, "/dev/nvme"):
			disk.Type = "nvme"
			disk.Bus = "nvme"
		case d.Rotational:
			disk.Type = "hdd"
		case tellsRotation[d.Name+d.RedfishPath]:
			disk.Type = "ssd"
		}
		disks = append(disks, disk)
	}
	return listOf(m, disks, m.Inventory.Disks != nil && m.Complete(inventory.ListDisks))
}

// disksThatTellRotation is needed as the typed view cannot tell an SSD from a disk of unknown type.
func (m measuring) disksThatTellRotation() map[string]bool {
	tells := map[string]bool{}
	entries, _ := m.Document["disks"].([]any)
	for _, item := range entries {
		entry, _ := item.(jsondoc.Object)
		name, _ := entry["name"].(string)
		path, _ := entry["redfish_path"].(string)
		_, tells[name+path] = entry["rotational"].(bool)
	}
	return tells
}

func (m measuring) nics() List[NIC] {
	all := m.NICs()
	// In this order the ports of a card are as they are numbered on it.
	slices.SortStableFunc(all, func(a, b inventory.NIC) int { return cmp.Compare(a.PCIAddress, b.PCIAddress) })
	// A BMC that names no neighbour does not say that there is none, and a ramdisk may not have listened.
	listened := !m.fromBMC && slices.ContainsFunc(all, func(nic inventory.NIC) bool { return len(nic.Neighbour) > 0 })
	carriers := m.Carriers()
	portsInSlot := map[string]int{}
	var nics []NIC
	for _, n := range all[:min(len(all), maxParts+1)] {
		nic := m.nic(n, Link(carriers[n.Name]))
		nic.Silent = listened && nic.Link == Up && nic.Medium == "" && !nic.Neighbour.isHeard()
		if nic.Slot != "" {
			portsInSlot[nic.Slot]++
			nic.SlotPort = portsInSlot[nic.Slot]
		}
		nics = append(nics, nic)
	}
	return listOf(m, nics, m.Inventory.Interfaces != nil && m.Complete(inventory.ListInterfaces))
}

func (m measuring) nic(n inventory.NIC, link Link) NIC {
	nic := NIC{
		Part:      Part{Slot: printable(m.slots[n.PCIAddress]), Firmware: known(n.Firmware)},
		Name:      printable(n.Name),
		MAC:       n.MAC(),
		PCIID:     pciID(inventory.PCIDevice{VendorID: n.Vendor, ProductID: n.Product}),
		Medium:    n.Medium(),
		Link:      link,
		Neighbour: neighbourOf(n.Neighbour),
	}
	nic.addAliases(printable(n.BIOSDevName), printable(n.PCIAddress))
	switch {
	case m.fromBMC && link == Down:
		nic.Neighbour = Neighbour{} // A BMC remembers the last one.
	case nic.Neighbour.isHeard():
		nic.Link = Up
	}
	// ironic-python-agent gives the most that a NIC can do, and no duplex.
	nic.SpeedIsLimit = !m.fromBMC && n.Duplex == "" && n.SpeedMbps > 0
	if nic.SpeedIsLimit || nic.Link == Up {
		nic.SpeedMbps = n.SpeedMbps
	}
	return nic
}

func (n *NIC) addAliases(names ...string) {
	for _, name := range names {
		if name != "" && name != n.Name && !slices.Contains(n.Aliases, name) {
			n.Aliases = append(slices.Clip(n.Aliases), name)
		}
	}
}

func neighbourOf(heard lldp.Neighbour) Neighbour {
	n := Neighbour{
		Switch:    printable(cmp.Or(heard.SystemName(), heard.ChassisID())),
		SwitchID:  printable(heard.ChassisID()),
		Port:      printable(heard.Port()),
		OtherPort: printable(heard.PortDescription()),
	}
	switch {
	case n.Port == n.OtherPort:
		n.OtherPort = ""
		if id := heard.PortID(); id != heard.Port() && !strings.EqualFold(id, heard.ChassisID()) {
			n.OtherPort = printable(id)
		}
	case isIndex(n.Port) && cableplan.ParsePort(n.OtherPort).Form() == cableplan.Named:
		n.Port, n.OtherPort = n.OtherPort, n.Port
	}
	return n
}

// isIndex reports whether a port's ID may be the switch's own index of it, which is not on its front.
func isIndex(port string) bool { return port != "" && strings.Trim(port, "0123456789") == "" }

func pciID(device inventory.PCIDevice) string {
	if id := device.Model(); pciIDForm.MatchString(id) {
		return id
	}
	return ""
}

func (m measuring) gpus() List[GPU] {
	var cards []GPU
	tellsClasses := len(m.PCIDevices) > 0 && m.Complete(inventory.ListPCIDevices)
	for _, device := range m.PCIDevices {
		tellsClasses = tellsClasses && (m.fromBMC || inventory.PCIID(device.Class) != "") // Old agents do not.
		if device.IsGPU() {
			part := Part{Slot: printable(inventory.KnownPlace(device.Slot)), Maker: device.GPUMaker(), Model: known(device.Name)}
			cards = append(cards, GPU{Part: part, PCIID: pciID(device)})
		}
	}
	if !m.fromBMC {
		return listOf(m, cards, tellsClasses)
	}
	// A BMC lists GPUs and PCI devices apart, so an ID is known only if they are all alike.
	id := ""
	if len(cards) >= len(m.Inventory.GPUs) {
		id = shared(cards, func(g GPU) string { return g.PCIID })
	}
	var gpus []GPU
	for _, g := range m.Inventory.GPUs {
		part := Part{Slot: printable(inventory.KnownPlace(g.Slot)), Maker: known(g.Manufacturer), Model: known(g.Model), Serial: known(g.Serial)}
		gpus = append(gpus, GPU{Part: part, PCIID: id})
	}
	return listOf(m, gpus, m.Complete(inventory.ListGPUs) && (len(gpus) > 0 || tellsClasses))
}

// shared returns the value that all items have, or "".
func shared[T any](items []T, valueOf func(T) string) string {
	if len(items) == 0 || slices.ContainsFunc(items, func(item T) bool { return valueOf(item) != valueOf(items[0]) }) {
		return ""
	}
	return valueOf(items[0])
}
