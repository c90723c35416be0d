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

// demoDefaults show all that Muster can do, and keep the log from burying the table.
var demoDefaults = []string{"inspection.hooks=$all_hooks", "policies.source=examples", "log.level=warn"}

// Command returns the command.
func Command() *cobra.Command {
	var dir string
	var simulated int
	cmd := &cobra.Command{
		Use:     "dev",
		Short:   "Run everything in one process, with its state in a directory",
		Example: "  muster dev --simulate 12",
		Args:    cobra.NoArgs,
	}
	settings := cli.SettingsFlags(cmd)
	cmd.Flags().StringVar(&dir, "data", ".muster", "directory for the state")
	cmd.Flags().IntVar(&simulated, "simulate", 0, "enrol and inspect `N` simulated servers")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if simulated < 0 || simulated > maxSimulated {
			return fmt.Errorf("--simulate takes a number from 0 to %d", maxSimulated)
		}
		if simulated > 0 {
			settings.Defaults = demoDefaults
		}
		loaded, err := config.Load(*settings)
		if err != nil {
			return err
		}
		return serve(cmd.Context(), loaded, dir, simulated, cmd.OutOrStdout())
	}
	return cmd
}

func serve(ctx context.Context, settings config.Config, dir string, simulated int, out io.Writer) error {
	boundMemory()
	unlock, err := claim(dir)
	if err != nil {
		return err
	}
	defer unlock()
	ui, err := fillIn(&settings, dir)
	if err != nil {
		return err
	}
	parts, err := roles.Assemble(settings)
	if err != nil {
		return err
	}
	defer parts.Close()
	if _, err := parts.Store.Migrate(ctx); err != nil {
		return err
	}
	process, err := parts.Prepare(roles.Set{API: true, Worker: true, Filter: settings.PXEFilter.Enabled()})
	if err != nil {
		return err
	}
	temporal, err := startTemporal(settings.Temporal, dir)
	if err != nil {
		return err
	}
	defer func() { _ = temporal.Stop() }() // its state is on disk, whatever this returns
	defer temporaldev.ServeUI(ui, settings.Temporal.Address, settings.Temporal.Namespace)()

	fmt.Fprintf(out, "Muster is running, with its state in %s. Ctrl-C stops it.\n", dir)
	fmt.Fprintf(out, "  Introspection API  %s\n  Bare Metal API     %s\n  Temporal UI        %s\n  Temporal           %s\n\n",
		process.IntrospectionURL, process.BaremetalURL, settings.Temporal.UIURL, settings.Temporal.Address)
	ctx, stop := context.WithCancel(ctx)
	var demo sync.WaitGroup
	var demoErr error
	if simulated > 0 {
		demo.Go(func() {
			if demoErr = simulate(ctx, process, simulated, out); demoErr != nil {
				stop()
			}
		})
	}
	err = process.Run(ctx)
	stop()
	demo.Wait()
	return errors.Join(err, demoErr)
}

// fillIn points the settings at the data directory, and fixes Temporal's addresses.
func fillIn(settings *config.Config, dir string) (ui *net.TCPAddr, err error) {
	settings.Database.URL = cmp.Or(settings.Database.URL, store.SQLiteURL(filepath.Join(dir, "muster.db")))
	settings.API.SpoolDir = cmp.Or(settings.API.SpoolDir, dir)
	if settings.Database.KeyFile == "" {
		if settings.Database.KeyFile, err = ensureKey(dir); err != nil {
			return nil, err
		}
	}
	// Both servers open their own ports, and are less clear about one that is taken.
	var addresses []*net.TCPAddr
	for _, port := range [][2]string{{"temporal.address", settings.Temporal.Address}, {"temporal.ui_listen", settings.Temporal.UIListen}} {
		if !config.IsLoopback(port[1]) && !settings.Auth.AllowUnauthenticated {
			return nil, fmt.Errorf("%s=%s would expose Temporal, which has no authentication here; use a loopback address, or set auth.allow_unauthenticated=true", port[0], port[1])
		}
		listener, err := roles.Listen(port[0], port[1])
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		addresses = append(addresses, listener.Addr().(*net.TCPAddr))
	}
	settings.Temporal = config.Temporal{
		Address: addresses[0].String(), Namespace: settings.Temporal.Namespace,
		UIURL: cmp.Or(settings.Temporal.UIURL, "http://"+addresses[1].String()),
	}
	return addresses[1], nil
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
