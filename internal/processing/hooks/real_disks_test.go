package hooks_test

import (
	"fmt"
	"testing"

	"muster/internal/hardware/inventory"
)

const bootDisk = `{"name": "/dev/sda", "size": 107374182400, "serial": "A"}`

func TestF35DistinctDisksWithOneSerial(t *testing.T) {
	for name, c := range map[string]struct{ disk, place string }{
		"NVMe namespaces": {
			disk:  `"name": "/dev/nvme0n%d", "by_path": "/dev/disk/by-path/pci-0000:5e:00.0-nvme-%[1]d"`,
			place: "pci-0000:5e:00.0-nvme-%d",
		},
		"namespaces without a path": {disk: `"name": "/dev/nvme0n%d"`, place: "/dev/nvme0n%d"},
		"an array's LUNs": {
			disk:  `"name": "/dev/sd%d", "tran": "fc", "by_path": "/dev/disk/by-path/pci-0000:3b:00.0-fc-0x5001-lun-%[1]d"`,
			place: "pci-0000:3b:00.0-fc-0x5001-lun-%d",
		},
		"SATA disks that share a WWN too": {
			disk:  `"name": "/dev/sd%d", "wwn": "0x5000000000000001", "by_path": "/dev/disk/by-path/pci-0000:00:17.0-ata-%[1]d"`,
			place: "pci-0000:00:17.0-ata-%d",
		},
	} {
		t.Run(name, func(t *testing.T) {
			with := func(numbers ...int) *machine {
				var disks []string
				for _, n := range numbers {
					disks = append(disks, fmt.Sprintf(`{"serial": "S1", "size": 960000000000, `+c.disk+"}", n))
				}
				return newMachine(t).disks(disks...)
			}
			lost := "!disk S1 at " + c.place + " removed (960 GB)"
			equal(t, lines(fmt.Sprintf(lost, 2), fmt.Sprintf(lost, 3)), with(1, 2, 3, 4).changesTo(with(4, 1)))
			equal(t, lines("n2 disks: 2 × 960 GB SSD, where 2 of 3 have 4 × 960 GB SSD"), outliers(with(1, 2, 3, 4), with(4, 3, 2, 1), with(1, 4)))

			m := with(1, 2)
			m.input.Previous = &with(1).parse().Inventory
			warns(t, m.run(), "an older disk also has the new disk's serial")
		})
	}
}

func TestF35PathsToOneVolumeStillMerge(t *testing.T) {
	for _, path := range []string{
		`"name": "/dev/sd%d", "wwn": "0x600a", "by_path": "/dev/disk/by-path/pci-0000:3b:00.%[1]d-scsi-0:0:0:%[1]d"`,
		`"name": "/dev/sd%d", "by_path": "/dev/disk/by-path/pci-0000:3b:00.%[1]d-fc-0x500%[1]d-lun-7"`,
		`"name": "/dev/sd%d", "by_path": "/dev/disk/by-path/ip-192.0.2.%[1]d:3260-iscsi-iqn.2001-04.example:a-lun-0"`,
		`"name": "/dev/sd%d", "hctl": "%[1]d:0:0:1"`,
		`"name": "/dev/nvme%dn1", "tran": "tcp"`,
	} {
		disk := `{"serial": "SAN", "size": 107374182400, ` + path + "}"
		both := newMachine(t).disks(fmt.Sprintf(disk, 1), fmt.Sprintf(disk, 2))
		equal(t, 1, len(both.parse().Inventory.Volumes()))
		equal(t, lines(), both.changesTo(newMachine(t).disks(fmt.Sprintf(disk, 2))))
	}
}

func TestF36AVirtualDriveIsNoDisk(t *testing.T) {
	for _, keys := range []string{
		`"vendor": "iDRAC", "model": "Virtual Floppy", "tran": "usb", "size": 1474560`,
		`"vendor": "AMI", "model": "Virtual_HDisk0", "size": 8589934592`,
		`"vendor": "Linux", "model": "File-Stor Gadget", "by_path": "/dev/disk/by-path/pci-0000:00:14.0-usb-0:7.1:1.0-scsi-0:0:0:0", "size": 8589934592`,
		`"vendor": "Cisco", "model": "vKVM-Mapped vHDD", "tran": "usb", "size": 8589934592`,
		`"vendor": "HP iLO", "model": "LUN 00 Media 0", "tran": "usb", "size": 1073741824`,
		`"vendor": "Acme", "model": "Virtual Disk", "tran": "usb", "size": 8589934592`,
		`"vendor": "Acme", "model": "Card Reader", "tran": "usb", "size": 0`,
	} {
		t.Run(keys, func(t *testing.T) {
			virtual := `{"name": "/dev/sdb", "serial": "V", ` + keys + "}"
			with := func() *machine { return newMachine(t).disks(virtual, bootDisk) }
			equal(t, lines(), with().changesTo(newMachine(t)))
			equal(t, lines(), newMachine(t).changesTo(with()))
			equal(t, lines(), outliers(with(), newMachine(t), newMachine(t)))

			equalJSON(t, bootDisk, with().has("root_device", `{"rotational": false}`).run().PluginData["root_disk"])
			with().has("root_device", `{"serial": "V"}`).failsWith("/dev/sdb (a virtual drive)")
			out := with().reports("/root_disk", `{"name": "/dev/sdb"}`).run()
			equalJSON(t, bootDisk, out.PluginData["root_disk"])
			equalJSON(t, "99", out.Node.Properties["local_gb"])
			warns(t, out, "that is a virtual drive")

			m := with()
			m.input.Previous = &inventory.Inventory{Disks: []inventory.Disk{{Serial: "A"}}}
			equal(t, nil, m.run().Node.Properties["root_device"])
		})
	}
}

func TestF36DisksThatOnlyLookVirtualCanBeLost(t *testing.T) {
	for model, keys := range map[string]string{
		"Virtual disk":     `"vendor": "VMware"`,
		"VIRTUAL DISK":     `"vendor": "Dell", "tran": "sas"`,
		"Internal SD-CARD": `"vendor": "HP iLO", "tran": "usb"`,
		"Ultra Fit":        `"vendor": "SanDisk", "tran": "usb"`,
	} {
		m := newMachine(t).disks(bootDisk, fmt.Sprintf(`{"name": "/dev/sdb", "size": 32000000000, "model": %q, %s}`, model, keys))
		equal(t, lines("!disk /dev/sdb removed ("+model+", 32 GB)"), m.changesTo(newMachine(t)))
	}
}

func TestF44TheTransportHint(t *testing.T) {
	withDisks := func() *machine {
		return newMachine(t).disks(`{"name": "/dev/sda", "size": 107374182400, "tran": "sata"}`,
			`{"name": "/dev/nvme0n1", "size": 214748364800, "tran": "nvme"}`, `{"name": "/dev/sdb", "size": 322122547200, "tran": "sas"}`)
	}
	for hints, want := range map[string]string{`{"tran": "nvme"}`: "/dev/nvme0n1", `{"tran": "<or> fc <or> SAS"}`: "/dev/sdb"} {
		equal(t, want, at(withDisks().has("root_device", hints).run().PluginData, "/root_disk/name"))
	}
	out := withDisks().has("root_device", `{"size": ">= 1"}`).has("skip_block_devices", `[{"tran": "s!= sas"}]`).run()
	equal(t, "/dev/sdb", at(out.PluginData, "/root_disk/name"))
}
