package cli

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"muster/api/client"
	"muster/internal/hardware/health"
	"muster/internal/node"
	"muster/internal/run"
)

// inspectOptions are the flags that say how to inspect a node.
type inspectOptions struct {
	method       *choice[run.Source]
	manageBoot   bool
	testNames    []string
	testDuration time.Duration

	tests []health.Test // testNames, once checked
}

func addInspectOptions(cmd *cobra.Command) *inspectOptions {
	o := &inspectOptions{method: sourceChoice(run.FromRamdisk, "METHOD"), manageBoot: true}
	flags := cmd.Flags()
	flags.Var(o.method, "method", "ramdisk boots the machine; bmc only reads its Redfish BMC, and is safe on a machine in service")
	flags.StringSliceVar(&o.testNames, "tests", nil, "also run these `TESTS`, of cpu, memory and disk; none writes to a disk")
	flags.DurationVar(&o.testDuration, "test-duration", health.DefaultDuration, "how long each test runs")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error { return o.check(cmd.Flags().Changed) }
	return o
}

func (o *inspectOptions) check(isGiven func(flag string) bool) (err error) {
	for _, flag := range []string{"manage-boot", "tests"} {
		if o.method.chosen == run.FromBMC && isGiven(flag) {
			return fmt.Errorf("--method bmc boots nothing, so leave out --%s", flag)
		}
	}
	if !isGiven("tests") && isGiven("test-duration") {
		return errors.New("--test-duration needs --tests, such as --tests cpu,memory,disk")
	}
	if !isGiven("tests") {
		return nil
	}
	for _, name := range o.testNames {
		o.tests = append(o.tests, health.Test(strings.ToLower(strings.TrimSpace(name))))
	}
	return health.CheckTests(o.tests, o.testDuration)
}

func (o *inspectOptions) action() action {
	if o.method.chosen == run.FromBMC {
		return action{verb: "read the BMCs of", harmless: true, whyNot: func(n client.NodeSummary) string {
			if n.Redfish {
				return ""
			}
			return "it has no Redfish BMC"
		}}
	}
	whyNot := func(n client.NodeSummary) string { return node.WhyNotBooted(n.ProvisionState, n.Maintenance) }
	if !o.manageBoot {
		return action{verb: "wait for the reports of", harmless: true, whyNot: whyNot}
	}
	return action{verb: "reboot and inspect", whyNot: whyNot}
}

func (o *inspectOptions) eligible(n client.NodeSummary) bool {
	if o.method.chosen == run.FromBMC {
		return n.Redfish
	}
	return n.ProvisionState.Startable()
}

func (o *inspectOptions) start(s session, ident string) error {
	switch {
	case o.method.chosen == run.FromBMC:
		return s.api.StartOutOfBand(s.ctx, ident)
	case o.tests != nil:
		return s.api.StartTests(s.ctx, ident, client.TestRequest{Tests: o.tests, Seconds: int32(o.testDuration.Seconds()), ManageBoot: &o.manageBoot})
	default:
		return s.api.Start(s.ctx, ident, client.StartOptions{CallerBoots: !o.manageBoot})
	}
}
