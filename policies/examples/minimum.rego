# Fails a machine that is of no use, and warns of one that is merely small.
package muster.minimum

import data.lib.hardware
import data.site

fail contains sprintf("has %d MiB of memory, and needs %d", [hardware.memory_mb, site.minimum.memory_mb]) if {
	hardware.memory_mb < site.minimum.memory_mb
}

warn contains sprintf("has only %d MiB of memory", [hardware.memory_mb]) if {
	hardware.memory_mb >= site.minimum.memory_mb
	hardware.memory_mb < site.recommended.memory_mb
}

warn contains "did not report its memory" if not hardware.memory_mb

warn contains sprintf("has only %d CPUs", [hardware.cpus]) if hardware.cpus < site.recommended.cpus

warn contains "has no disk" if count(hardware.disks) == 0
