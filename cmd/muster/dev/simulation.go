package dev

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"muster/api/client"
	"muster/cmd/muster/cli"
	"muster/cmd/muster/roles"
	"muster/internal/inspection/report"
	"muster/internal/sim"
)

const maxSimulated = 10000

// simulation is what the flags ask to be simulated.
type simulation struct {
	count    int
	delivery *sim.Delivery // nil for the usual servers

	wantsDelivery bool
	seed          uint64
}

func (s *simulation) addFlags(cmd *cobra.Command) {
	cmd.Flags().IntVar(&s.count, "simulate", 0, "enrol and inspect `N` simulated servers")
	cmd.Flags().BoolVar(&s.wantsDelivery, "simulate-delivery", false, "enrol and inspect five simulated racks with faults, against their order and cabling plan")
	cmd.Flags().Uint64Var(&s.seed, "seed", 1, "chooses which servers of that delivery have the faults")
	cmd.MarkFlagsMutuallyExclusive("simulate", "simulate-delivery")
}

// demoDefaults quieten the log, so that the results are easy to see.
var demoDefaults = []string{"inspection.hooks=$recommended_hooks", "log.level=warn"}

// prepare returns the settings that the simulation has by default. A delivery also changes the default of the data directory.
func (s *simulation) prepare(cmd *cobra.Command, dir *string) (defaults []string, err error) {
	switch {
	case s.count < 0 || s.count > maxSimulated:
		return nil, fmt.Errorf("--simulate takes a number from 0 to %d", maxSimulated)
	case cmd.Flags().Changed("seed") && !s.wantsDelivery:
		return nil, errors.New("--seed goes with --simulate-delivery")
	case s.count > 0:
		return append([]string{"policies.source=examples"}, demoDefaults...), nil
	case !s.wantsDelivery:
		return nil, nil
	}
	if !cmd.Flags().Changed("data") {
		// Its servers have the MACs of the other simulation's.
		*dir = filepath.Join(*dir, fmt.Sprint("delivery-", s.seed))
	}
	s.count = sim.DeliverySize
	s.delivery = sim.NewDelivery(s.seed)
	source := filepath.Join(*dir, "expectations")
	// The timeout is how long the demo waits for the server that never boots.
	return append([]string{"policies.source=" + source, "policies.poll_period=2s", "inspection.timeout=20s"}, demoDefaults...), s.writeExpectations(source)
}

// writeExpectations leaves the files of an earlier start alone, as the user may have edited them.
func (s simulation) writeExpectations(dir string) error {
	if _, err := os.Stat(dir); err == nil {
		return nil
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	for name, text := range s.delivery.Files() {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			return err
		}
	}
	return nil
}

func (s simulation) printResults(ctx context.Context, p *roles.Process, results []client.NodeSummary, out io.Writer) error {
	const stillServing = "\nStill serving. In another terminal, try `%s` or `%s`.\n"
	if s.delivery == nil {
		if err := cli.PrintResults(out, results); err != nil {
			return err
		}
		_, err := fmt.Fprintf(out, stillServing, "muster show sim-001", "muster fleet outliers")
		return err
	}
	made, err := report.Service{Verdicts: p.Verdicts}.Report(ctx, report.Request{})
	if err != nil {
		return err
	}
	if err := cli.PrintTotals(out, made); err != nil {
		return err
	}
	fmt.Fprintf(out, "The order and the cabling plan are in %s. Edit them, and the verdicts follow.", p.Config.Policies.Source)
	_, err = fmt.Fprintf(out, stillServing, "muster report", "muster report --rma")
	return err
}
