# Marks machines with GPUs or NVMe disks. A trait goes again when its hardware does.
package muster.traits

import data.lib.hardware

traits contains "CUSTOM_GPU" if hardware.has_gpu

traits contains "CUSTOM_GPU_NVIDIA" if {
	some gpu in hardware.gpus
	gpu.vendor_id == "10de"
}

traits contains "CUSTOM_NVME" if {
	some disk in hardware.disks
	is_string(disk.name)
	startswith(disk.name, "/dev/nvme")
}

traits contains "CUSTOM_NVME" if {
	some disk in hardware.disks
	disk.tran == "nvme"
}
