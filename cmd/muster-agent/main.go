//go:build linux

// Command muster-agent collects the inventory of the Linux machine it runs on, in
// ironic-python-agent's format, and prints or posts it. It is also the init of Muster's ramdisk.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"muster/internal/agent"
	"muster/internal/agent/hardware"
	"muster/internal/agent/pid1"
)

func main() {
	var err error
	switch {
	case pid1.IsRamdisk():
		pid1.Run()
	case filepath.Base(os.Args[0]) == "modprobe": // In the ramdisk, /sbin/modprobe links to this program.
		err = pid1.Modprobe(os.Args[len(os.Args)-1])
	default:
		err = command().Execute()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "muster-agent:", err)
		os.Exit(1)
	}
}

func command() *cobra.Command {
	var (
		callback agent.Callback
		options  hardware.Options
		retryFor time.Duration
	)
	cmd := &cobra.Command{
		Use:   "muster-agent",
		Short: "Print this machine's inventory, or post it to Muster",
		Long: "Print this machine's inventory in ironic-python-agent's format, or post it with --url.\n" +
			"Run it as root to include the serial number, the BMC's address and LLDP.",
		Example:       "  muster-agent\n  muster-agent --url http://192.0.2.1:5050/v1/continue",
		Args:          cobra.NoArgs,
		SilenceUsage:  true,
		SilenceErrors: true,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("url") {
				return post(cmd.Context(), callback, options, retryFor)
			}
			out := json.NewEncoder(os.Stdout)
			out.SetIndent("", "  ")
			return out.Encode(hardware.Collect(cmd.Context(), options))
		},
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&callback.URLs, "url", nil, "post to this complete callback `URL`; several are tried in turn")
	flags.BoolVar(&callback.Insecure, "insecure", false, "do not check the service's TLS certificate")
	flags.DurationVar(&retryFor, "retry-for", time.Minute, "how long to keep trying while the service is down or busy")
	flags.StringVar(&options.BootInterface, "boot-interface", "", "the `MAC` of the NIC that this machine boots from")
	flags.DurationVar(&options.LLDPTimeout, "lldp-timeout", 0, "how long to listen for the switches' LLDP frames; most send one every 30s")
	return cmd
}

func post(ctx context.Context, callback agent.Callback, options hardware.Options, retryFor time.Duration) error {
	if err := callback.Check(); err != nil {
		return err
	}
	report := hardware.Collect(ctx, options)
	ctx, cancel := context.WithTimeout(ctx, max(retryFor, time.Second))
	defer cancel()
	uuid, err := callback.Deliver(ctx, report)
	if err != nil {
		return err
	}
	fmt.Println("The report was accepted for node", uuid)
	return nil
}
