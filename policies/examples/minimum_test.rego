package muster.minimum_test

import data.muster.minimum

machine(memory, cpus) := {"inventory": {"memory": memory, "cpu": {"count": cpus}, "disks": [{}]}}

test_a_server_passes_in_silence if {
	server := machine({"physical_mb": 262144}, 80)
	count(minimum.fail | minimum.warn) == 0 with input as server
}

test_too_little_memory_fails if {
	minimum.fail == {"has 2048 MiB of memory, and needs 4096"} with input as machine({"physical_mb": 2048}, 8)
}

test_a_small_machine_only_warns if {
	small := machine({"physical_mb": 8192}, 2)
	count(minimum.fail) == 0 with input as small
	minimum.warn == {"has only 8192 MiB of memory", "has only 2 CPUs"} with input as small
}

test_the_kernels_total_stands_in_for_null if {
	count(minimum.fail | minimum.warn) == 0 with input as machine({"physical_mb": null, "total": 68719476736}, 8)
}

test_unknown_memory_is_not_too_little if {
	unknown := machine({"physical_mb": null}, 8)
	count(minimum.fail) == 0 with input as unknown
	minimum.warn == {"did not report its memory"} with input as unknown
}

test_drives_that_a_bmc_does_not_tell_are_not_missing if {
	count(minimum.warn) == 0 with input as {"inventory": {"memory": {"physical_mb": 262144}}}
}
