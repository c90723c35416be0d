package config

// Processing holds the hooks' settings. They belong to the inspection section.
type Processing struct {
	Hooks                   []string `key:"hooks" default:"$default_hooks" help:"The hooks to run, in order. $recommended_hooks adds CPUs, memory, disks and neighbours; $all_hooks stands for every hook."`
	AddPorts                string   `key:"add_ports" default:"all" oneof:"all,active,pxe,disabled" help:"Which NICs get a port."`
	KeepPorts               string   `key:"keep_ports" default:"all" oneof:"all,present,added" help:"Which existing ports are kept."`
	UpdatePXEEnabled        bool     `key:"update_pxe_enabled" default:"true" help:"Leave only the port that the machine booted from PXE-enabled."`
	OverwriteExisting       bool     `key:"overwrite_existing" default:"true" help:"Let hooks replace cpu_arch, cpus, memory_mb, local_gb, pxe_enabled and physical_network where they are already set."`
	OverwriteLinks          bool     `key:"overwrite_links" default:"false" help:"Let LLDP replace a port's local_link_connection. Otherwise a disagreement is a warning."`
	DiskPartitioningSpacing int      `key:"disk_partitioning_spacing" default:"1" help:"GiB taken off the root disk's size for local_gb."`
	CPUCapabilities         []string `key:"cpu_capabilities" default:"vmx:cpu_vt,svm:cpu_vt,aes:cpu_aes,pse:cpu_hugepages,pdpe1gb:cpu_hugepages_1g,smx:cpu_txt" help:"For the cpu-capabilities hook: flag:capability pairs."`
	PCIDeviceAlias          []string `key:"pci_device_alias" help:"For the pci-devices hook: objects with vendor_id, product_id and name."`
	KnownAccelerators       string   `key:"known_accelerators" help:"For the accelerators hook: a YAML file that replaces the built-in list of devices."`
	PhysicalNetworkCIDRMap  []string `key:"physical_network_cidr_map" help:"For the physical-network hook: CIDR:name pairs. The first match wins."`
	ExtraHardwareStrict     bool     `key:"extra_hardware_strict" default:"false" help:"For the extra-hardware hook: drop all records if one is malformed."`
}
