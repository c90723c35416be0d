package dev

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"muster/internal/boot/netboot"
	"muster/internal/boot/ramdisk"
	"muster/internal/config"
)

// loadSettings gives a process that boots real machines other defaults: a password, its own boot files, and more hooks.
func loadSettings(sources config.Sources, dir string) (config.Config, error) {
	settings, err := config.Load(sources)
	if err != nil {
		return config.Config{}, err
	}
	if !settings.PXEFilter.IsNetboot() {
		return settings, nil
	}
	sources.Defaults = append(sources.Defaults,
		"auth.strategy=basic",
		"auth.htpasswd_file="+htpasswdPath(dir),
		"boot.dir="+filepath.Join(dir, "boot"),
		"inspection.hooks=$recommended_hooks")
	return config.Load(sources)
}

// prepareNetboot checks the host and builds the boot files if there are none. It reports all problems at once.
func prepareNetboot(ctx context.Context, settings config.Config, out io.Writer) error {
	problems := netboot.CheckNetwork(settings)
	if _, err := ramdisk.Open(settings.Boot.Dir); err != nil {
		if err := buildBootFiles(ctx, settings.Boot.Dir, out); err != nil {
			problems = append(problems, fmt.Errorf("the boot files cannot be built: %w", err))
		}
	}
	if len(problems) > 0 {
		return problems
	}
	return nil
}

func buildBootFiles(ctx context.Context, dir string, out io.Writer) error {
	fmt.Fprintf(out, "Building the boot files in %s. Packages that are not installed are downloaded.\n", dir)
	built, err := ramdisk.Build(ctx, ramdisk.Options{Output: dir, Cache: ramdisk.DefaultCache()})
	if err != nil {
		return err
	}
	for _, missing := range built.Missing {
		fmt.Fprintf(out, "%s is missing. It needs the package %s: %s\n", missing.File, missing.Package, missing.Reason)
	}
	if len(built.LackFirmware) > 0 {
		fmt.Fprintf(out, "No firmware was found for %s. If your cards need it, install it and run: muster ramdisk build --dir %s\n",
			strings.Join(built.LackFirmware, ", "), dir)
	}
	return nil
}
