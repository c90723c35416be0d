package ramdisk

import "strings"

// serverDrivers are the modules that a ramdisk gets, where the kernel has them.
// Each is loaded only on a machine with a device that asks for it.
var serverDrivers = strings.Fields(
	// NICs
	`e1000 e1000e igb igc ixgbe i40e ice idpf tg3 bnx2 bnx2x bnxt_en mlx4_core mlx4_en mlx5_core
	qede be2net sfc enic cxgb4 atlantic r8169 realtek broadcom marvell ` +
		// Disks and their controllers
		`nvme vmd ahci ata_piix sd_mod megaraid_sas mpt3sas mpi3mr smartpqi hpsa aacraid isci mptsas ` +
		// Virtual machines
		`virtio_pci virtio_net virtio_blk virtio_scsi vmxnet3 vmw_pvscsi hv_vmbus hv_netvsc hv_storvsc ` +
		// The BMC on an SMBus
		`ipmi_ssif i2c_i801 ` +
		// Memory errors, and the processors' temperatures
		`sb_edac skx_edac i10nm_edac ie31200_edac igen6_edac pnd2_edac amd64_edac edac_mce_amd coretemp k10temp ` +
		// The firmware's variables, which tell whether Secure Boot is on
		`efivarfs ` +
		// Checksums, which other drivers ask for by name
		`crc32c_generic crct10dif_generic crc64_rocksoft_generic`)

// archDrivers are more of them, for what only one architecture's servers have.
var archDrivers = map[Arch][]string{
	ARM64: strings.Fields(
		// NICs and disk controllers on the chip
		`hns3 hclge nicpf nicvf thunder_bgx hisi_sas_v3_hw ahci_platform virtio_mmio ` +
			// The I2C controllers that the BMC is behind
			`i2c_designware_platform i2c_tegra i2c_thunderx i2c_xlp9xx ` +
			// Temperatures
			`xgene_hwmon`),
}

// alwaysLoaded are the modules that no device asks for.
var alwaysLoaded = []string{"ipmi_si", "ipmi_devintf"}
