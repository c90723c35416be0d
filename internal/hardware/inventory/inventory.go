// Package inventory reads what a ramdisk reports about a machine, tolerating malformed values,
// and lists what changed between two reports.
package inventory

import (
	"encoding/json"

	"muster/internal/hardware/lldp"
)

// Inventory is a typed view of ironic-python-agent's inventory. A value that the
// ramdisk did not know is the zero value.
type Inventory struct {
	Hostname     string       `json:"hostname"`
	BMCAddress   string       `json:"bmc_address,omitempty"`
	BMCV6Address string       `json:"bmc_v6address,omitempty"`
	BMCMAC       string       `json:"bmc_mac,omitempty"`
	BMCFirmware  string       `json:"bmc_firmware_version,omitempty"`
	Boot         Boot         `json:"boot"`
	TPM          TPM          `json:"tpm,omitzero"`
	CPU          CPU          `json:"cpu"`
	Memory       Memory       `json:"memory"`
	SystemVendor SystemVendor `json:"system_vendor"`
	Interfaces   []Interface  `json:"interfaces"`
	Disks        []Disk       `json:"disks"`
	GPUs         []GPU        `json:"gpus,omitempty"` // from a BMC; a ramdisk lists them as PCI devices
}

// Boot says how the ramdisk was started.
type Boot struct {
	CurrentBootMode string `json:"current_boot_mode"`       // bios or uefi
	PXEInterface    string `json:"pxe_interface,omitempty"` // BOOTIF, as on the kernel command line
	SecureBoot      *bool  `json:"secure_boot,omitempty"`
}

// TPM is the trusted platform module. One that is switched off in the firmware is not present.
type TPM struct {
	Present *bool  `json:"present,omitempty"`
	Version string `json:"version,omitempty"` // 1.2 or 2.0
}

// CPU describes the processors together.
type CPU struct {
	Architecture string   `json:"architecture"`
	ModelName    string   `json:"model_name"`
	Count        int      `json:"count"` // logical CPUs
	SocketCount  int      `json:"socket_count,omitempty"`
	Frequency    string   `json:"frequency"` // MHz
	Flags        []string `json:"flags"`
}

// Memory is the amount of RAM.
type Memory struct {
	Total      int64          `json:"total,omitempty"`       // bytes that the kernel can use
	PhysicalMB int64          `json:"physical_mb,omitempty"` // MiB installed
	Modules    []MemoryModule `json:"modules,omitempty"`     // without the empty slots
}

// MemoryModule is one DIMM.
type MemoryModule struct {
	Slot         string `json:"slot,omitempty"`
	Bank         string `json:"bank,omitempty"`      // tells slots of one name apart
	SizeMB       int64  `json:"size_mb,omitempty"`   // MiB
	SpeedMTs     int    `json:"speed_mts,omitempty"` // as configured, in megatransfers a second
	Type         string `json:"type,omitempty"`      // such as DDR5
	Manufacturer string `json:"manufacturer,omitempty"`
	PartNumber   string `json:"part_number,omitempty"`
	Serial       string `json:"serial,omitempty"`
	RedfishPath  string `json:"redfish_path,omitempty"`
}

// GPU is one graphics or compute processor.
type GPU struct {
	Slot         string `json:"slot,omitempty"`
	Manufacturer string `json:"manufacturer,omitempty"`
	Model        string `json:"model,omitempty"`
	Serial       string `json:"serial,omitempty"`
	RedfishPath  string `json:"redfish_path,omitempty"`
}

// SystemVendor says who made the machine.
type SystemVendor struct {
	Manufacturer string   `json:"manufacturer"`
	ProductName  string   `json:"product_name"`
	SerialNumber string   `json:"serial_number"`
	Firmware     Firmware `json:"firmware,omitzero"`
}

// Firmware is the BIOS or UEFI.
type Firmware struct {
	Vendor    string `json:"vendor"`
	Version   string `json:"version"`
	BuildDate string `json:"build_date"`
}

// Interface is a NIC, a bond or a VLAN. Several may have one MAC.
type Interface struct {
	Name        string `json:"name"`
	MACAddress  string `json:"mac_address"` // as reported; see MAC
	IPv4Address string `json:"ipv4_address,omitempty"`
	IPv6Address string `json:"ipv6_address,omitempty"`
	HasCarrier  bool   `json:"has_carrier"`
	LLDP        []TLV  `json:"lldp,omitempty"`
	Vendor      string `json:"vendor,omitempty"`  // PCI ID, with 0x
	Product     string `json:"product,omitempty"` // PCI ID, with 0x
	ClientID    string `json:"client_id,omitempty"`
	BIOSDevName string `json:"biosdevname,omitempty"`
	SpeedMbps   int    `json:"speed_mbps,omitempty"`
	PCIAddress  string `json:"pci_address,omitempty"`
	Driver      string `json:"driver,omitempty"`
	RedfishPath string `json:"redfish_path,omitempty"` // where a BMC showed it
	Duplex      string `json:"duplex,omitempty"`       // full or half
	Firmware    string `json:"firmware_version,omitempty"`
	Optics      Optics `json:"optics,omitzero"`
}

// Optics is the transceiver, or the end of a direct-attach cable, that is plugged into a NIC.
type Optics struct {
	Form         string `json:"form,omitempty"` // such as SFP or QSFP28
	Vendor       string `json:"vendor,omitempty"`
	PartNumber   string `json:"part_number,omitempty"`
	Serial       string `json:"serial,omitempty"`
	WavelengthNM int    `json:"wavelength_nm,omitempty"` // 0 for copper
}

// TLV is one field of an LLDP frame.
type TLV = lldp.TLV

// Disk is a block device: a whole disk, a software RAID or a path to a SAN volume.
type Disk struct {
	Name               string `json:"name"`
	Size               int64  `json:"size"` // bytes
	Rotational         bool   `json:"rotational"`
	Model              string `json:"model,omitempty"`
	Vendor             string `json:"vendor,omitempty"`
	Serial             string `json:"serial,omitempty"`
	WWN                string `json:"wwn,omitempty"`
	WWNWithExtension   string `json:"wwn_with_extension,omitempty"`
	WWNVendorExtension string `json:"wwn_vendor_extension,omitempty"`
	HCTL               string `json:"hctl,omitempty"`
	ByPath             string `json:"by_path,omitempty"`
	LogicalSectors     int    `json:"logical_sectors,omitempty"`
	PhysicalSectors    int    `json:"physical_sectors,omitempty"`
	Transport          string `json:"tran,omitempty"`
	RedfishPath        string `json:"redfish_path,omitempty"`
	Firmware           string `json:"firmware_version,omitempty"`
	PCIAddress         string `json:"pci_address,omitempty"` // of an NVMe drive
}

// PCIDevice is one PCI function, from the pci-devices collector. IDs are hex without 0x.
type PCIDevice struct {
	VendorID    string  `json:"vendor_id"`
	ProductID   string  `json:"product_id"`
	Class       string  `json:"class,omitempty"`
	Revision    string  `json:"revision,omitempty"`
	Bus         string  `json:"bus,omitempty"`
	NUMANodeID  string  `json:"numa_node_id,omitempty"`
	Slot        string  `json:"slot,omitempty"` // as the maker labels it
	Name        string  `json:"name,omitempty"`
	RedfishPath string  `json:"redfish_path,omitempty"`
	Link        PCILink `json:"link,omitzero"`
}

// PCILink is the PCIe link from a device to its port, with the most that the device itself could do.
type PCILink struct {
	Width       int     `json:"width,omitempty"` // lanes
	SpeedGTs    float64 `json:"speed_gts,omitempty"`
	MaxWidth    int     `json:"max_width,omitempty"`
	MaxSpeedGTs float64 `json:"max_speed_gts,omitempty"`
}

// MarshalJSON writes empty lists as the agent does, not as null.
func (i Inventory) MarshalJSON() ([]byte, error) {
	type plain Inventory // has no methods, so that Marshal does not call this one again
	i.Interfaces = orEmpty(i.Interfaces)
	i.Disks = orEmpty(i.Disks)
	i.CPU.Flags = orEmpty(i.CPU.Flags)
	return json.Marshal(plain(i))
}

// UnmarshalJSON is as lenient as Parse, but drops the warnings.
func (i *Inventory) UnmarshalJSON(data []byte) error {
	*i = Inventory{}
	newDecoder().object("inventory", data, i)
	return nil
}

func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}
