// Package cli is the command line: flags and output only. It reaches the service through package client.
//
// This file lists the top-level commands. A command with subcommands lists them in the file of
// its name: fleet.go lists those of `muster fleet`, and fleet_find.go is `muster fleet find`.
package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"
)

// The groups of commands in the help.
const (
	serviceGroup = "service"
	inspectGroup = "inspect"
	fleetGroup   = "fleet"
	policyGroup  = "policy"
)

// commands makes the top-level commands, by group.
var commands = map[string][]func() *cobra.Command{
	serviceGroup: {
		apiCommand,
		workerCommand,
		migrateCommand,
		keyCommand,
		settingsCommand,
		netbootCommand,
		pxeFilterCommand,
		ramdiskCommand,
		importCommand,
	},
	inspectGroup: {
		nodeCommand,
		inspectCommand,
		batchCommand,
		scheduleCommand,
		statusCommand,
		showCommand,
		abortCommand,
		timelineCommand,
		reapplyCommand,
		logsCommand,
		refusedCommand,
		networkCommand,
		auditCommand,
	},
	fleetGroup: {
		reportCommand,
		acceptCommand,
		findCommand,
		historyCommand,
		diffCommand,
		fleetCommand,
	},
	policyGroup: {
		expectCommand,
		policyCommand,
		ruleCommand,
	},
}

// Root returns the muster command.
func Root(dev *cobra.Command) *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:           "muster",
		Short:         "Muster inspects bare-metal servers",
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.PersistentFlags().String("url", "", "the introspection API, for client commands (default $MUSTER_URL, or "+defaultURL+")")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	dev.GroupID = serviceGroup
	root.AddCommand(dev)
	for _, group := range []*cobra.Group{
		{ID: serviceGroup, Title: "Running the service:"},
		{ID: inspectGroup, Title: "Inspecting:"},
		{ID: fleetGroup, Title: "Looking at hardware:"},
		{ID: policyGroup, Title: "Policies:"},
	} {
		root.AddGroup(group)
		for _, build := range commands[group.ID] {
			cmd := build()
			cmd.GroupID = group.ID
			root.AddCommand(cmd)
		}
	}
	explainArguments(root)
	return root
}

// explainArguments adds the usage to cobra's bare "accepts 1 arg(s), received 0".
func explainArguments(parent *cobra.Command) {
	for _, cmd := range parent.Commands() {
		explainArguments(cmd)
		if check := cmd.Args; check != nil {
			cmd.Args = func(cmd *cobra.Command, args []string) error {
				if err := check(cmd, args); err != nil {
					return fmt.Errorf("%w; usage: %s; see %s --help", err, cmd.UseLine(), cmd.CommandPath())
				}
				return nil
			}
		}
	}
}

// Main runs the command line and returns the exit status.
func Main(dev *cobra.Command) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C does not wait for the drain
	if err := Root(dev).ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "muster:", plainLines(err.Error()))
		return 1
	}
	return 0
}

// parent returns a command that only holds others, and that refuses a misspelt one.
func parent(use, short string, children ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use:   use,
		Short: short,
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(children...)
	return cmd
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main.Version
	}
	return "unknown"
}
