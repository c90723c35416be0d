# Gives each machine one profile, for the scheduler to match on.
package muster.profiles

import data.lib.hardware

capabilities["profile"] := "gpu" if {
	count(hardware.gpus) > 0
} else := "storage" if {
	count(hardware.disks) >= 8
} else := "compute" if {
	hardware.cpus >= 32
	hardware.memory_mb >= 65536
} else := "general"
