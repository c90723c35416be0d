# Gives each machine one profile, for the scheduler to match on.
package muster.profiles

import data.lib.hardware

capabilities["profile"] := profile if not input.source == "bmc"

# A BMC may not tell every part, and the many drives that it lists may make one RAID volume.
capabilities["profile"] := profile if {
	input.source == "bmc"
	hardware.cpus
	hardware.memory_mb
	hardware.disks
	profile != "storage"
}

profile := "gpu" if {
	hardware.has_gpu
} else := "storage" if {
	count(hardware.disks) >= 8
} else := "compute" if {
	hardware.cpus >= 32
	hardware.memory_mb >= 65536
} else := "general"
