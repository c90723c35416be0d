# The accelerators hook finds devices by their PCI class. These two keep the descriptions that Ironic gives them.
# inspection.known_accelerators names a file like this one, and then only its devices are listed.
pci_devices:
  - {vendor_id: "10de", device_id: "1eb8", type: GPU, device_info: NVIDIA Corporation Tesla T4}
  - {vendor_id: "10de", device_id: "1df6", type: GPU, device_info: NVIDIA Corporation GV100GL}
