# Readings that several policies share. A package outside muster is a library.
package lib.hardware

# Some firmware leaves physical_mb null. In Rego null is less than any number,
# so each reading is undefined unless it is a number.
memory_mb := input.inventory.memory.physical_mb if {
	is_number(input.inventory.memory.physical_mb)
	input.inventory.memory.physical_mb > 0
} else := floor(input.inventory.memory.total / 1048576) if {
	is_number(input.inventory.memory.total)
	input.inventory.memory.total > 0
}

cpus := input.inventory.cpu.count if is_number(input.inventory.cpu.count)

# Undefined if a BMC does not tell its drives, which is not the same as having none.
disks := input.inventory.disks if is_array(input.inventory.disks)

# Display controllers (PCI class 03) by NVIDIA or AMD. A BMC's own is by neither.
gpus := [device |
	some device in input.plugin_data.pci_devices
	device.vendor_id in {"10de", "1002"}
	is_string(device.class)
	startswith(device.class, "03")
]

has_gpu if count(gpus) > 0

# A BMC may list a GPU without its PCI IDs.
has_gpu if count(input.inventory.gpus) > 0
