// Package acceptance judges a server against what was ordered and how it should be cabled.
package acceptance

// Hardware is what judging and exports need of a report. It is stored for each node, so that a change
// of expectations decodes no reports. A value that was not measured is the zero value.
type Hardware struct {
	Maker       string `json:"maker,omitempty"`
	Model       string `json:"model,omitempty"`
	Serial      string `json:"serial,omitempty"`
	BIOS        string `json:"bios,omitempty"`
	BMCFirmware string `json:"bmc_firmware,omitempty"`
	BMCMAC      string `json:"bmc_mac,omitempty"`
	CPU         CPU    `json:"cpu,omitzero"`
	MemoryMB    int64  `json:"memory_mb,omitempty"` // MiB installed

	Modules List[Module] `json:"modules,omitzero"`
	Disks   List[Disk]   `json:"disks,omitzero"`
	NICs    List[NIC]    `json:"nics,omitzero"`
	GPUs    List[GPU]    `json:"gpus,omitzero"`
}

// CPU describes the processors together.
type CPU struct {
	Model   string `json:"model,omitempty"`
	Sockets int    `json:"sockets,omitempty"`
	Threads int    `json:"threads,omitempty"`
	FromBMC bool   `json:"from_bmc,omitempty"` // of Model, which a BMC may word differently
}

// List is the parts of one kind.
type List[T any] struct {
	// Measured says that Items has every part. Without it, Items has those that could be read.
	Measured bool `json:"measured,omitempty"`
	FromBMC  bool `json:"from_bmc,omitempty"`
	Items    []T  `json:"items,omitempty"`
}

// Part is what all kinds of part have.
type Part struct {
	Slot     string `json:"slot,omitempty"`
	Maker    string `json:"maker,omitempty"`
	Model    string `json:"model,omitempty"` // of a memory module, its part number
	Serial   string `json:"serial,omitempty"`
	Firmware string `json:"firmware,omitempty"`
}

// Module is a memory module.
type Module struct {
	Part
	SizeMB   int64  `json:"size_mb,omitempty"`   // MiB
	SpeedMTs int    `json:"speed_mts,omitempty"` // as configured
	Type     string `json:"type,omitempty"`      // such as DDR5
}

// Disk is a drive, or a volume that a RAID controller shows to the ramdisk.
type Disk struct {
	Part
	Name  string `json:"name,omitempty"` // the kernel's or the BMC's
	Bytes int64  `json:"bytes,omitempty"`
	Type  string `json:"type,omitempty"` // hdd, ssd or nvme
	Bus   string `json:"bus,omitempty"`  // such as sata, sas or nvme
}

// NIC is a network port.
type NIC struct {
	Part
	Name string `json:"name,omitempty"`
	// Aliases are other names that a cabling plan may use: the other source's, biosdevname's and the PCI address.
	Aliases  []string `json:"aliases,omitempty"`
	SlotPort int      `json:"slot_port,omitempty"` // its number among the ports in its slot, from 1
	MAC      string   `json:"mac,omitempty"`
	PCIID    string   `json:"pci_id,omitempty"` // such as 8086:1572
	Medium   string   `json:"medium,omitempty"` // infiniband or wireless; empty for Ethernet
	Link     Link     `json:"link,omitempty"`
	// SpeedMbps is what the link runs at, or with SpeedIsLimit the most that the NIC can do.
	SpeedMbps    int  `json:"speed_mbps,omitempty"`
	SpeedIsLimit bool `json:"speed_is_limit,omitempty"`
	// Silent says that it has a link and heard no switch, while another NIC did. So LLDP was collected.
	Silent    bool      `json:"silent,omitempty"`
	Neighbour Neighbour `json:"neighbour,omitzero"`
}

// Link is the state of a NIC's link. It is empty if that is not known.
type Link string

// The states of a link.
const (
	Up   Link = "up"
	Down Link = "down"
)

// Neighbour is the switch port that a NIC hears by LLDP.
type Neighbour struct {
	Switch   string `json:"switch,omitempty"`    // its name, or else its chassis ID
	SwitchID string `json:"switch_id,omitempty"` // its chassis ID
	Port     string `json:"port,omitempty"`
	// OtherPort is whichever of the port's ID and description is not in Port.
	OtherPort string `json:"other_port,omitempty"`
}

func (n Neighbour) isHeard() bool { return n.Switch != "" }

// GPU is a graphics or compute processor.
type GPU struct {
	Part
	PCIID string `json:"pci_id,omitempty"` // such as 10de:20b5
}
