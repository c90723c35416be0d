package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"muster/cmd/muster/roles"
	"muster/internal/boot/pxefilter"
	"muster/internal/config"
	"muster/internal/platform/fault"
)

func pxeFilterCommand() *cobra.Command {
	cmd := roleCommand("pxe-filter", "Let this host's dnsmasq answer only machines under inspection", roles.Set{Filter: true})
	block := &cobra.Command{
		Use:   "block",
		Short: "Block DHCP on this host and exit; run it before dnsmasq starts",
		Args:  cobra.NoArgs,
	}
	sources := SettingsFlags(block)
	block.RunE = func(cmd *cobra.Command, _ []string) error {
		settings, err := config.Load(*sources)
		if err != nil {
			return err
		}
		driver, err := pxefilter.OpenDriver(cmd.Context(), settings.PXEFilter)
		if errors.Is(err, fault.Conflict) {
			fmt.Fprintln(cmd.OutOrStdout(), "The filter is running on this host, and is left as it is.")
			return nil
		}
		if err != nil {
			return err
		}
		fmt.Fprintln(cmd.OutOrStdout(), "DHCP is blocked on this host.")
		return driver.Close()
	}
	cmd.AddCommand(block)
	return cmd
}
