package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"muster/internal/boot/ramdisk"
)

func ramdiskCommand() *cobra.Command {
	var options ramdisk.Options
	var arch string
	build := &cobra.Command{
		Use:     "build",
		Short:   "Build a ramdisk that runs muster-agent, and gather its kernel and boot loaders",
		Args:    cobra.NoArgs,
		Example: "  muster ramdisk build --dir /var/lib/muster/boot\n  muster ramdisk build --dir /var/lib/muster/boot --arch arm64",
	}
	format := formatFlag(build)
	flags := build.Flags()
	flags.StringVar(&options.Output, "dir", "boot", "the directory to write the boot files to")
	flags.StringVar(&arch, "arch", "", "x86_64 or arm64 (default: the agent's)")
	flags.StringVar(&options.Agent, "agent", "", "a static muster-agent (default: the one beside muster, or on PATH; muster-agent-ARCH for the other architecture)")
	flags.StringVar(&options.KernelRoot, "kernel-root", "/", "the directory that holds boot/ and lib/modules/; if / has no kernel that suits, one is downloaded")
	flags.StringVar(&options.KernelVersion, "kernel-version", "", "the kernel to use (default: the newest)")
	flags.StringSliceVar(&options.Modules, "module", nil, "one more kernel module, loaded on every machine; repeatable")
	flags.StringVar(&options.CAFile, "ca-file", "", "the authorities to trust for an https callback (default: the bundle under the kernel root)")
	flags.StringVar(&options.Cache, "cache", ramdisk.DefaultCache(), "the directory that keeps downloaded packages")
	flags.BoolVar(&options.Offline, "offline", false, "download nothing: use installed packages and the cache")
	build.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if arch != "" {
			if options.Arch, err = ramdisk.ParseArch(arch); err != nil {
				return err
			}
		}
		built, err := ramdisk.Build(cmd.Context(), options)
		if err != nil {
			return err
		}
		o := output{out: cmd.OutOrStdout(), format: format.chosen}
		return o.print(built, func() error {
			describeBuild(o, built, options.Output)
			return nil
		})
	}
	return parent("ramdisk", "Build the inspection ramdisk", build)
}

func describeBuild(o output, built ramdisk.Result, dir string) {
	o.line("Built from kernel %s, with %d modules. Serve it with:", built.KernelVersion, len(built.Modules))
	o.line("  --set boot.kernel=%s --set boot.ramdisk=%s", built.Kernel, built.Ramdisk)
	if built.Arch != "" {
		o.line("Or, with the boot loaders and the ISO for %s:", built.Arch)
		o.line("  --set boot.dir=%s", dir)
	}
	if len(built.LackFirmware) > 0 {
		o.line("No firmware was found for %s. If your cards need it, install it and build again.", strings.Join(built.LackFirmware, ", "))
	}
	for _, missing := range built.Missing {
		o.line("%s is missing. It needs the package %s: %s", missing.File, missing.Package, missing.Reason)
	}
	if built.Arch != "" && built.Files[ramdisk.ISO] == "" {
		o.line("Without %s and %s there is no ISO, and so no virtual media.", ramdisk.Shim, ramdisk.CDGRUB)
	}
}
