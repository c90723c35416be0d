package cli

import (
	"github.com/spf13/cobra"

	"muster/api/client"
)

// bootFlags adds the flags that say how a node boots the ramdisk.
func bootFlags(cmd *cobra.Command, edit *client.BootEdit) {
	flags := cmd.Flags()
	flags.StringVar(&edit.By, "boot", "", "pxe, or virtual-media for an ISO through the Redfish BMC")
	flags.StringVar(&edit.IP, "ramdisk-ip", "", "with virtual media, the ramdisk's `ADDRESS/LENGTH`, or dhcp")
	flags.StringVar(&edit.Gateway, "ramdisk-gateway", "", "the gateway that goes with --ramdisk-ip")
	flags.StringVar(&edit.DNS, "ramdisk-dns", "", "the name servers that go with --ramdisk-ip, separated by commas")
}
