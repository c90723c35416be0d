package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"muster/internal/boot/ramdisk"
)

func ramdiskCommand() *cobra.Command {
	var options ramdisk.Options
	build := &cobra.Command{
		Use:     "build",
		Short:   "Build a kernel and a ramdisk that runs muster-agent",
		Args:    cobra.NoArgs,
		Example: "  CGO_ENABLED=0 go build ./cmd/muster-agent\n  muster ramdisk build --agent ./muster-agent --dir /var/lib/muster/boot",
	}
	format := formatFlag(build)
	flags := build.Flags()
	flags.StringVar(&options.Output, "dir", "boot", "the directory to write kernel and ramdisk to")
	flags.StringVar(&options.Agent, "agent", "", "a static muster-agent (default: the one beside muster, or on PATH)")
	flags.StringVar(&options.KernelRoot, "kernel-root", "/", "the directory that holds boot/ and lib/modules/")
	flags.StringVar(&options.KernelVersion, "kernel-version", "", "the kernel to use (default: the newest)")
	flags.StringSliceVar(&options.Modules, "module", nil, "one more kernel module, loaded on every machine; repeatable")
	flags.StringVar(&options.CAFile, "ca-file", "", "the authorities to trust for an https callback (default: the bundle under the kernel root)")
	build.RunE = func(cmd *cobra.Command, _ []string) error {
		if options.Agent == "" {
			options.Agent = installedAgent()
		}
		built, err := ramdisk.Build(options)
		if err != nil {
			return err
		}
		o := output{out: cmd.OutOrStdout(), format: format.chosen}
		return o.print(built, func() error {
			o.line("Built from kernel %s, with %d modules. Serve it with:", built.KernelVersion, len(built.Modules))
			o.line("  --set boot.kernel=%s --set boot.ramdisk=%s", built.Kernel, built.Ramdisk)
			if len(built.LackFirmware) > 0 {
				o.line("No firmware was found for %s. If your cards need it, install it and build again.", strings.Join(built.LackFirmware, ", "))
			}
			return nil
		})
	}
	return parent("ramdisk", "Build the inspection ramdisk", build)
}

// installedAgent looks for muster-agent beside muster, then on PATH.
// If there is none it returns the bare name, which the build's error then shows.
func installedAgent() string {
	const name = "muster-agent"
	self, _ := os.Executable()
	for _, candidate := range []string{filepath.Join(filepath.Dir(self), name), name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	return name
}
