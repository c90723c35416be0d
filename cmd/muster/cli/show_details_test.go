package cli

import (
	"slices"
	"strings"
	"testing"

	"muster/internal/hardware/inventory"
	"muster/internal/run"
)

func TestShowPrintsWhatTheRamdiskSees(t *testing.T) {
	report, err := inventory.Parse([]byte(`{
		"numa_topology": {"ram": [{"numa_node": 0, "size_kb": 67108864}], "cpus": [{"numa_node": 0, "thread_siblings": [0, 1]}], "nics": [{"numa_node": 0, "name": "eth0"}]},
		"pci_devices": [{"vendor_id": "8086", "product_id": "1572", "class": "020000", "bus": "0000:01:00.0", "slot": "OCP",
			"link": {"width": 4, "speed_gts": 8, "max_width": 8, "max_speed_gts": 8}}],
		"inventory": {"bmc_address": "192.0.2.9", "bmc_firmware_version": "7.10", "boot": {"secure_boot": true}, "tpm": {"present": true, "version": "2.0"},
			"disks": [{"name": "/dev/sda", "size": 480000000000, "firmware_version": "XCV10132"}],
			"interfaces": [{"name": "eth0", "mac_address": "52:54:00:00:00:01", "has_carrier": true, "speed_mbps": 10000, "duplex": "full",
				"pci_address": "0000:01:00.0", "firmware_version": "8.50", "optics": {"form": "SFP", "part_number": "SR-10", "wavelength_nm": 850}}]}}`))
	if err != nil {
		t.Fatal(err)
	}
	var rows labelledRows
	rows.addHardware(report, run.FromRamdisk)
	lines := describe(rows, func(row []string) string { return strings.Join(row, ": ") })
	for _, want := range []string{
		"Secure Boot: on",
		"TPM: 2.0",
		"NUMA: node 0: 2 threads, 64 GiB usable, eth0",
		"BMC: 192.0.2.9, firmware 7.10",
		"Disks: /dev/sda, 480 GB SSD, firmware XCV10132",
		"NICs: eth0, 52:54:00:00:00:01, link up, 10 Gb/s full duplex, OCP, firmware 8.50",
		"Optics: eth0, SFP, 850 nm, SR-10",
		"Cards: OCP, 0000:01:00.0, network controller, 8086:1572, x4 at 8 GT/s (the card can do x8 at 8 GT/s)",
	} {
		if !slices.Contains(lines, want) {
			t.Errorf("%q is not among\n%s", want, strings.Join(lines, "\n"))
		}
	}
}
