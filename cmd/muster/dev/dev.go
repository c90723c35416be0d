// Package dev is `muster dev`: every role and a Temporal server in one process.
package dev

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"sync"

	"github.com/spf13/cobra"

	"muster/cmd/muster/cli"
	"muster/cmd/muster/roles"
	"muster/internal/config"
	"muster/internal/store"
	temporaldev "muster/temporal-dev"
)

// Command returns the command.
func Command() *cobra.Command {
	var dir string
	var simulated simulation
	cmd := &cobra.Command{
		Use:     "dev",
		Short:   "Run everything in one process, with its state in a directory",
		Example: "  muster dev --simulate 12\n  muster dev --interface eth1",
		Args:    cobra.NoArgs,
	}
	settings := cli.SettingsFlags(cmd)
	cmd.Flags().StringVar(&dir, "data", ".muster", "directory for the state")
	simulated.addFlags(cmd)
	cli.InterfaceFlag(cmd, settings)
	cmd.MarkFlagsMutuallyExclusive("simulate", "interface")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		var err error
		settings.Defaults, err = simulated.prepare(cmd, &dir)
		if err != nil {
			return err
		}
		loaded, err := loadSettings(*settings, dir)
		if err != nil {
			return err
		}
		return serve(cmd.Context(), loaded, dir, simulated, cmd.OutOrStdout())
	}
	return cmd
}

func serve(ctx context.Context, settings config.Config, dir string, simulated simulation, out io.Writer) error {
	limitMemory()
	unlock, err := lockDataDir(dir)
	if err != nil {
		return err
	}
	defer unlock()
	if settings.PXEFilter.IsNetboot() {
		if err := prepareNetboot(ctx, settings, out); err != nil {
			return err
		}
	}
	admin, err := adminOf(settings.Auth, dir)
	if err != nil {
		return err
	}
	ui, err := completeSettings(&settings, dir)
	if err != nil {
		return err
	}
	defer ui.Close()
	parts, err := roles.Assemble(settings)
	if err != nil {
		return err
	}
	defer parts.Close()
	if _, err := parts.Store.Migrate(ctx); err != nil {
		return err
	}
	// This is the only process, so no earlier release can be running.
	if err := parts.Store.Finalize(ctx); err != nil {
		return err
	}
	filter := settings.PXEFilter
	process, err := parts.Prepare(roles.Set{API: true, Worker: true, Filter: filter.Enabled() && !filter.IsNetboot(), Netboot: filter.IsNetboot()})
	if err != nil {
		return err
	}
	temporal, err := startTemporal(settings.Temporal, dir)
	if err != nil {
		return err
	}
	defer func() { _ = temporal.Stop() }() // its state is on disk, whatever this returns
	stopUI, err := serveUI(ui, settings)
	if err != nil {
		return err
	}
	defer stopUI()
	howToLogIn, removeLogin := shareLogin(admin, process.IntrospectionURL, dir)
	defer removeLogin()

	fmt.Fprintf(out, "Muster is running, with its state in %s. Ctrl-C stops it.\n", dir)
	fmt.Fprintf(out, "  Console            %s/ui/\n", process.IntrospectionURL)
	fmt.Fprintf(out, "  Introspection API  %s\n  Bare Metal API     %s\n  Temporal UI        %s\n  Temporal           %s\n\n",
		process.IntrospectionURL, process.BaremetalURL, settings.Temporal.UIURL, settings.Temporal.Address)
	if process.Netboot != nil {
		fmt.Fprintf(out, "%s\n%s\n", process.Netboot.Describe(), howToLogIn)
	}
	ctx, stop := context.WithCancel(ctx)
	var demo sync.WaitGroup
	var demoErr error
	if simulated.count > 0 {
		demo.Go(func() {
			demoErr = simulate(ctx, process, simulated, out)
			if demoErr != nil {
				stop()
			}
		})
	}
	err = process.Run(ctx)
	stop()
	demo.Wait()
	return errors.Join(err, demoErr)
}

// completeSettings points the settings at the data directory, and gives Temporal's addresses their actual ports.
// It returns the open port of the Temporal UI.
func completeSettings(settings *config.Config, dir string) (net.Listener, error) {
	settings.Database.URL = cmp.Or(settings.Database.URL, store.SQLiteURL(filepath.Join(dir, "muster.db")))
	settings.API.SpoolDir = cmp.Or(settings.API.SpoolDir, dir)
	if settings.Database.KeyFile == "" {
		keyFile, err := ensureKey(dir)
		if err != nil {
			return nil, err
		}
		settings.Database.KeyFile = keyFile
	}

	// Temporal opens its own port. We try it first, to give a clearer error if it is taken.
	server, err := listenForTemporal("temporal.address", settings.Temporal.Address, settings.Auth)
	if err != nil {
		return nil, err
	}
	defer server.Close()
	ui, err := listenForTemporal("temporal.ui_listen", settings.Temporal.UIListen, settings.Auth)
	if err != nil {
		return nil, err
	}

	settings.Temporal = config.Temporal{
		Address:   server.Addr().String(),
		Namespace: settings.Temporal.Namespace,
		UIURL:     cmp.Or(settings.Temporal.UIURL, "http://"+ui.Addr().String()),
	}
	return ui, nil
}

// listenForTemporal opens the address in a setting, unless that would expose Temporal to the network.
func listenForTemporal(key, address string, auth config.Auth) (net.Listener, error) {
	if !config.IsLoopback(address) && !auth.AllowUnauthenticated {
		return nil, fmt.Errorf("%s=%s would expose Temporal, which has no authentication here; use a loopback address, or set auth.allow_unauthenticated=true", key, address)
	}
	return roles.Listen(key, address)
}

func startTemporal(settings config.Temporal, dir string) (*temporaldev.Server, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	state, err := temporaldev.SQLite(dir, settings.Namespace)
	if err != nil {
		return nil, err
	}
	return temporaldev.Start(temporaldev.Options{Address: settings.Address, LogFile: filepath.Join(dir, "temporal.log"), Persistence: state})
}
