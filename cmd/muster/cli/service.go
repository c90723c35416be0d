package cli

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"muster/cmd/muster/roles"
	"muster/internal/config"
	"muster/internal/outbox/cluster"
	"muster/internal/platform/heap"
	"muster/internal/platform/retry"
	"muster/internal/platform/secret"
	"muster/worker"
)

// SettingsFlags adds --config and --set. The result is complete once the flags are parsed.
func SettingsFlags(cmd *cobra.Command) *config.Sources {
	sources := &config.Sources{Environ: os.Environ()}
	cmd.Flags().StringVar(&sources.File, "config", "", "a YAML `FILE` of settings")
	cmd.Flags().StringArrayVar(&sources.Set, "set", nil, "one setting, as `section.key=value`; muster settings lists them")
	return sources
}

// withParts makes a command that works on the database and Temporal directly.
func withParts(cmd *cobra.Command, run func(*cobra.Command, *roles.Parts) error) *cobra.Command {
	return withPartsFrom(cmd, SettingsFlags(cmd), run)
}

func withPartsFrom(cmd *cobra.Command, sources *config.Sources, run func(*cobra.Command, *roles.Parts) error) *cobra.Command {
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		settings, err := config.Load(*sources)
		if err != nil {
			return err
		}
		parts, err := roles.Assemble(settings)
		if err != nil {
			return err
		}
		defer parts.Close()
		return run(cmd, parts)
	}
	return cmd
}

// roleCommand makes a command that serves until SIGTERM.
func roleCommand(use, short string, set roles.Set) *cobra.Command {
	return withParts(&cobra.Command{Use: use, Short: short}, serveRoles(set))
}

// minHeap is how far the heap of a serving process may grow before it is collected.
const minHeap = 96 << 20

func serveRoles(set roles.Set) func(*cobra.Command, *roles.Parts) error {
	return func(cmd *cobra.Command, parts *roles.Parts) error {
		heap.KeepMinimum(minHeap)
		if set.Worker {
			go worker.ExpireCache(cmd.Context())
		}
		process, err := parts.Prepare(set)
		if err != nil {
			return err
		}
		return process.Run(cmd.Context())
	}
}

func apiCommand() *cobra.Command {
	return roleCommand("api", "Serve both APIs", roles.Set{API: true})
}

func workerCommand() *cobra.Command {
	return roleCommand("worker", "Run inspections", roles.Set{Worker: true})
}

func migrateCommand() *cobra.Command {
	var databaseOnly, finalize bool
	cmd := withParts(&cobra.Command{
		Use:   "migrate",
		Short: "Bring the database's schema and the Temporal namespace up to date",
	}, func(cmd *cobra.Command, parts *roles.Parts) error {
		version, err := parts.Store.Migrate(cmd.Context())
		if err != nil {
			return err
		}
		fmt.Fprintf(cmd.OutOrStdout(), "The database is at schema %d.\n", version)
		if err := reportUpgrade(cmd, parts, finalize); err != nil {
			return err
		}
		if databaseOnly {
			return nil
		}
		return prepareNamespace(cmd, parts)
	})
	cmd.Flags().BoolVar(&databaseOnly, "database-only", false, "leave Temporal alone, where its namespace is managed by others")
	cmd.Flags().BoolVar(&finalize, "finalize", false, "declare that every process runs this release; earlier releases then refuse to start")
	return cmd
}

// reportUpgrade finalizes the upgrade if asked to, and otherwise says if that is still to be done.
func reportUpgrade(cmd *cobra.Command, parts *roles.Parts, finalize bool) error {
	if finalize {
		summedUp := newCounter(cmd.ErrOrStderr(), "Summed up")
		err := parts.Store.FinalizeWithProgress(cmd.Context(), summedUp.count)
		summedUp.erase()
		if err != nil {
			return err
		}
		fmt.Fprintln(cmd.OutOrStdout(), "The upgrade is complete.")
		return nil
	}
	complete, err := parts.Store.UpgradeComplete(cmd.Context())
	if err != nil {
		return err
	}
	if !complete {
		fmt.Fprintln(cmd.OutOrStdout(), "The previous release can still run on it. Replace every process, then run `muster migrate --finalize`.")
	}
	return nil
}

// prepareNamespace retries for a minute, since Temporal may be starting, and takes some seconds to know a new namespace.
func prepareNamespace(cmd *cobra.Command, parts *roles.Parts) error {
	settings := parts.Config.Temporal
	attempt := func() error {
		ctx, cancel := context.WithTimeout(cmd.Context(), 15*time.Second)
		defer cancel()
		return cluster.Prepare(ctx, parts.Temporal, settings.Namespace)
	}
	policy := retry.Policy{FirstPause: time.Second, LongestPause: time.Second, Limit: time.Minute}
	if err := policy.Do(cmd.Context(), attempt, retry.Always); err != nil {
		return fmt.Errorf("cannot prepare the namespace %s at %s: %w; check temporal.address, or pass --database-only", settings.Namespace, settings.Address, err)
	}
	cluster.AddOptionalAttributes(cmd.Context(), parts.Temporal, settings.Namespace, parts.Log)
	fmt.Fprintf(cmd.OutOrStdout(), "The Temporal namespace %s is ready.\n", settings.Namespace)
	return nil
}

func keyCommand() *cobra.Command {
	newKey := &cobra.Command{
		Use:   "new",
		Short: "Print a new key, as a line for database.key_file",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), secret.NewKey())
			return err
		},
	}
	rotate := withParts(&cobra.Command{
		Use:   "rotate",
		Short: "Encrypt all stored secrets under the first key of database.key_file",
	}, func(cmd *cobra.Command, parts *roles.Parts) error {
		if err := parts.Store.CheckSchema(cmd.Context()); err != nil {
			return err
		}
		count, err := parts.Store.Rekey(cmd.Context())
		if err != nil {
			return err
		}
		fmt.Fprintf(cmd.OutOrStdout(), "Encrypted %d values under the first key. The other keys can now be removed.\n", count)
		return nil
	})
	return parent("key", "Manage the keys that encrypt BMC credentials", newKey, rotate)
}

func settingsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "settings",
		Short: "List every setting with its default",
		Args:  cobra.NoArgs,
		Run: func(cmd *cobra.Command, _ []string) {
			for _, s := range config.Settings() {
				fmt.Fprintf(cmd.OutOrStdout(), "%s=%s\n    %s\n", s.Key, s.Default, s.Meaning())
			}
		},
	}
}
