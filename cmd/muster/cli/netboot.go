package cli

import (
	"github.com/spf13/cobra"

	"muster/cmd/muster/roles"
	"muster/internal/config"
)

func netbootCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "netboot",
		Short:   "Serve DHCP, TFTP and HTTP boot to machines under inspection",
		Example: "  muster netboot --interface eth1 --config /etc/muster/muster.yaml",
	}
	sources := SettingsFlags(cmd)
	sources.Defaults = []string{"pxe_filter.driver=netboot"}
	InterfaceFlag(cmd, sources)
	return withPartsFrom(cmd, sources, serveRoles(roles.Set{Netboot: true}))
}

// InterfaceFlag adds --interface, which stands for the two settings that make a process boot machines.
func InterfaceFlag(cmd *cobra.Command, sources *config.Sources) {
	name := cmd.Flags().String("interface", "", "boot machines on the network of this `INTERFACE`")
	cmd.PreRun = func(cmd *cobra.Command, _ []string) {
		if cmd.Flags().Changed("interface") {
			sources.Set = append([]string{"pxe_filter.driver=netboot", "pxe_filter.interface=" + *name}, sources.Set...)
		}
	}
}
