package tree

import "muster/internal/hardware/inventory"

// report has the keys of a ramdisk's report. It cannot use all the types of package inventory, since those
// write a 0, a false or an empty list for what is unknown, which a policy would take for a measurement.
type report struct {
	Inventory  hardware    `json:"inventory"`
	PCIDevices []pciDevice `json:"pci_devices,omitempty"`
	BMC        bmcFacts    `json:"bmc"`
}

type hardware struct {
	SystemVendor systemVendor     `json:"system_vendor,omitzero"`
	BMCMAC       string           `json:"bmc_mac,omitempty"`
	Boot         boot             `json:"boot,omitzero"`
	CPU          cpu              `json:"cpu,omitzero"`
	Memory       inventory.Memory `json:"memory,omitzero"`
	Disks        []disk           `json:"disks,omitempty"`
	Interfaces   []nic            `json:"interfaces,omitempty"`
	GPUs         []inventory.GPU  `json:"gpus,omitempty"`
}

type systemVendor struct {
	Manufacturer string `json:"manufacturer,omitempty"`
	ProductName  string `json:"product_name,omitempty"`
	SerialNumber string `json:"serial_number,omitempty"`
	SystemUUID   string `json:"system_uuid,omitempty"`
	Firmware     struct {
		Version string `json:"version"`
	} `json:"firmware,omitzero"`
}

type boot struct {
	CurrentBootMode string `json:"current_boot_mode,omitempty"`
	PXEInterface    string `json:"pxe_interface,omitempty"`
}

type cpu struct {
	Architecture string `json:"architecture,omitempty"`
	ModelName    string `json:"model_name,omitempty"`
	Count        int64  `json:"count,omitempty"` // threads
	SocketCount  int64  `json:"socket_count,omitempty"`
}

type disk struct {
	Name        string `json:"name,omitempty"`
	Size        int64  `json:"size"`
	Rotational  *bool  `json:"rotational,omitempty"`
	Model       string `json:"model,omitempty"`
	Vendor      string `json:"vendor,omitempty"`
	Serial      string `json:"serial,omitempty"`
	WWN         string `json:"wwn,omitempty"`
	Transport   string `json:"tran,omitempty"`
	RedfishPath string `json:"redfish_path"`
}

type nic struct {
	Name        string          `json:"name"`
	MACAddress  string          `json:"mac_address"`
	HasCarrier  *bool           `json:"has_carrier,omitempty"`
	SpeedMbps   int64           `json:"speed_mbps,omitempty"`
	Vendor      string          `json:"vendor,omitempty"`
	Product     string          `json:"product,omitempty"`
	PCIAddress  string          `json:"pci_address,omitempty"`
	LLDP        []inventory.TLV `json:"lldp,omitempty"`
	RedfishPath string          `json:"redfish_path"`
}

type pciDevice struct {
	VendorID    string `json:"vendor_id,omitempty"`
	ProductID   string `json:"product_id,omitempty"`
	Class       string `json:"class,omitempty"` // two digits where the BMC tells only the base class
	Revision    string `json:"revision,omitempty"`
	Bus         string `json:"bus,omitempty"`
	Slot        string `json:"slot,omitempty"`
	Name        string `json:"name,omitempty"`
	RedfishPath string `json:"redfish_path"`
}

// bmcFacts is what only a BMC can tell. It becomes plugin_data.bmc.
type bmcFacts struct {
	System          string             `json:"system"` // its path
	Model           string             `json:"model,omitempty"`
	FirmwareVersion string             `json:"firmware_version,omitempty"`
	BIOSVersion     string             `json:"bios_version,omitempty"`
	Health          health             `json:"health,omitempty"`
	Unhealthy       []unhealthyPart    `json:"unhealthy,omitempty"`
	PowerSupplies   []powerSupply      `json:"power_supplies,omitempty"`
	NetworkAdapters []networkAdapter   `json:"network_adapters,omitempty"`
	Firmware        []firmware         `json:"firmware,omitempty"`
	SecureBoot      *bool              `json:"secure_boot,omitempty"`
	Unread          []inventory.Unread `json:"unread,omitempty"`
}

type unhealthyPart struct {
	Kind        string `json:"kind"`
	Name        string `json:"name,omitempty"`
	Health      health `json:"health"`
	Reason      string `json:"reason,omitempty"`
	RedfishPath string `json:"redfish_path"`
}

type powerSupply struct {
	Name          string `json:"name,omitempty"`
	Manufacturer  string `json:"manufacturer,omitempty"`
	Model         string `json:"model,omitempty"`
	Serial        string `json:"serial,omitempty"`
	CapacityWatts int64  `json:"capacity_watts,omitempty"`
	State         string `json:"state,omitempty"`
	Health        health `json:"health,omitempty"`
	RedfishPath   string `json:"redfish_path"`
}

type networkAdapter struct {
	Name         string        `json:"name,omitempty"`
	Manufacturer string        `json:"manufacturer,omitempty"`
	Model        string        `json:"model,omitempty"`
	Serial       string        `json:"serial,omitempty"`
	Ports        []adapterPort `json:"ports,omitempty"`
	RedfishPath  string        `json:"redfish_path"`
}

type adapterPort struct {
	Name        string `json:"name"`
	Type        string `json:"type,omitempty"` // such as Ethernet or InfiniBand
	MACAddress  string `json:"mac_address,omitempty"`
	RedfishPath string `json:"redfish_path"`

	// For the interface that has this MAC.
	hasCarrier  *bool
	lldp        []inventory.TLV
	pciFunction string // its path
}

type firmware struct {
	ID      string `json:"id"`
	Name    string `json:"name,omitempty"`
	Version string `json:"version,omitempty"`
	// Active is false for an image that is only stored, such as a backup.
	Active      bool   `json:"active"`
	RedfishPath string `json:"redfish_path"`
}
