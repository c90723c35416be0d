package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"muster/internal/run"
)

// choice is the value of a flag that takes one of a few words.
type choice[T ~string] struct {
	chosen  T
	allowed []string
	noun    string // stands for the value in the help
}

func (c *choice[T]) String() string { return string(c.chosen) }
func (c *choice[T]) Type() string   { return c.noun }

func (c *choice[T]) Set(value string) error {
	if !slices.Contains(c.allowed, value) {
		return fmt.Errorf("use one of %s", strings.Join(c.allowed, ", "))
	}
	c.chosen = T(value)
	return nil
}

func formatFlag(cmd *cobra.Command, more ...string) *choice[string] {
	format := &choice[string]{chosen: "table", allowed: append([]string{"table", "json"}, more...), noun: "FORMAT"}
	cmd.Flags().VarP(format, "output", "o", "one of "+strings.Join(format.allowed, ", "))
	return format
}

// onlyFormats replaces the choices of a client command's -o. The first is the default.
func onlyFormats(cmd *cobra.Command, formats ...string) {
	flag := cmd.Flags().Lookup("output")
	format := flag.Value.(*choice[string])
	format.allowed = formats
	format.chosen = formats[0]
	flag.DefValue = formats[0]
	flag.Usage = "one of " + strings.Join(formats, ", ")
}

// sourceChoice is the value of --source or --method, which take the same words.
func sourceChoice(chosen run.Source, noun string) *choice[run.Source] {
	return &choice[run.Source]{chosen: chosen, allowed: []string{string(run.FromRamdisk), string(run.FromBMC)}, noun: noun}
}

// What a command reads without --source.
const (
	bestSource   = "the ramdisk's if there is one"
	newestSource = "the newer"
)

// withSource gives a client command the flag --source, whose value its session then has.
func withSource(byDefault string, cmd *cobra.Command) *cobra.Command {
	cmd.Flags().Var(sourceChoice(run.BestSource, "SOURCE"), "source", "which inventory to use, ramdisk or bmc; by default "+byDefault)
	return cmd
}

func sourceOf(cmd *cobra.Command) run.Source {
	flag := cmd.Flags().Lookup("source")
	if flag == nil {
		return run.BestSource
	}
	return run.Source(flag.Value.String())
}
