package cli

import (
	"os"
	"runtime/debug"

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
	serve := serveRoles(roles.Set{Netboot: true})
	return withPartsFrom(cmd, sources, func(cmd *cobra.Command, parts *roles.Parts) error {
		// It often runs on a small host, and its heap is mostly the garbage of packets, which is cheap to collect.
		if os.Getenv("GOGC") == "" {
			debug.SetGCPercent(40)
		}
		return serve(cmd, parts)
	})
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
