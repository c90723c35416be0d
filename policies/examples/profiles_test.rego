package muster.profiles_test

import data.muster.profiles

large := {"cpu": {"count": 64}, "memory": {"physical_mb": 262144}}

test_a_gpu_decides if {
	profiles.capabilities.profile == "gpu" with input.inventory as large
		with input.plugin_data.pci_devices as [{"vendor_id": "10de", "class": "030200"}]
}

test_many_disks_make_storage if {
	profiles.capabilities.profile == "storage" with input.inventory.disks as [{}, {}, {}, {}, {}, {}, {}, {}]
}

test_a_large_machine_computes if profiles.capabilities.profile == "compute" with input.inventory as large

test_the_rest_are_general if profiles.capabilities.profile == "general" with input.inventory as {}

test_a_bmc_that_tells_every_part_gives_a_profile if {
	profiles.capabilities.profile == "compute" with input as {"source": "bmc", "inventory": object.union(large, {"disks": [{}]})}
}

test_a_bmc_that_does_not_tell_the_drives_gives_none if {
	count(profiles.capabilities) == 0 with input as {"source": "bmc", "inventory": large}
}
