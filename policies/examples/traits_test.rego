package muster.traits_test

import data.muster.traits

test_nvidia_gpu if {
	traits.traits == {"CUSTOM_GPU", "CUSTOM_GPU_NVIDIA"} with input.plugin_data.pci_devices as [{"vendor_id": "10de", "class": "030200"}]
}

test_the_bmcs_display_is_no_gpu if {
	count(traits.traits) == 0 with input.plugin_data.pci_devices as [{"vendor_id": "102b", "class": "030000"}]
}

test_nvme if {
	traits.traits == {"CUSTOM_NVME"} with input.inventory.disks as [{"name": "/dev/sda"}, {"name": "/dev/nvme0n1"}]
}

test_what_a_bmc_tells if {
	traits.traits == {"CUSTOM_GPU", "CUSTOM_NVME"} with input.inventory as {"disks": [{"name": "Bay 1", "tran": "nvme"}], "gpus": [{}]}
}
