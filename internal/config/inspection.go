package config

import (
	"errors"
	"fmt"
	"time"
)

// Inspection says how a run goes.
type Inspection struct {
	Processing

	Timeout       time.Duration `key:"timeout" default:"15m" help:"How long to wait for the ramdisk's report, counted from power-on."`
	BMCTimeout    time.Duration `key:"bmc_timeout" default:"10m" help:"How long the bmc method may take to read one machine, up to 30m. What is unread by then is not measured."`
	TestSilence   time.Duration `key:"test_silence" default:"2m" help:"How long a ramdisk that runs tests may be silent. A quarter more is allowed, in case Muster itself was down."`
	SlowPercent   int           `key:"slow_percent" default:"50" help:"A tested part is slow below this percentage of the median speed of like parts."`
	PowerOnDelay  time.Duration `key:"power_on_delay" default:"0s" help:"The least time between two power-ons, across all workers."`
	PowerOff      bool          `key:"power_off" default:"true" help:"Power a machine off after a successful inspection. After a failed one it is always powered off."`
	PermitActive  bool          `key:"permit_active" default:"false" help:"Accept reports from machines in service (active or rescue). Their power and existing ports are never touched."`
	RepairPeriod  time.Duration `key:"repair_period" default:"30s" help:"How often to look for runs whose workflow has gone."`
	RefusedToKeep int           `key:"refused_to_keep" default:"1000" help:"How many refused reports are remembered."`
}

// LongestBMCTimeout bounds inspection.bmc_timeout, as a workflow gives the reading a fixed time.
const LongestBMCTimeout = 30 * time.Minute

func (i Inspection) check(*Config) error {
	if i.BMCTimeout > LongestBMCTimeout {
		return fmt.Errorf("setting inspection.bmc_timeout: %s is too long; give at most %s", i.BMCTimeout, LongestBMCTimeout)
	}
	if i.SlowPercent > 100 {
		return fmt.Errorf("setting inspection.slow_percent: %d is over 100", i.SlowPercent)
	}
	return errors.Join(
		atLeast("inspection.test_silence", i.TestSilence, 2*time.Second),
		atLeast("inspection.bmc_timeout", i.BMCTimeout, time.Second),
		atLeast("inspection.timeout", i.Timeout, time.Second),
		atLeast("inspection.repair_period", i.RepairPeriod, time.Second))
}

// AutoDiscovery says what happens to a report from an unknown machine.
type AutoDiscovery struct {
	Enabled  bool   `key:"enabled" default:"false" help:"Enrol unknown machines that send a report."`
	Driver   string `key:"driver" help:"The driver of discovered nodes. Required when discovery is enabled."`
	MaxNodes int    `key:"max_nodes" default:"20000" help:"Discovery stops at this many discovered nodes, since anyone can send a report."`
	MaxMiB   int    `key:"max_mib" default:"20480" help:"Discovery also stops when the reports that enrolled nodes take this many MiB."`
}

func (d AutoDiscovery) check(*Config) error {
	if d.Enabled && d.Driver == "" {
		return errors.New("auto_discovery.enabled needs auto_discovery.driver: set it to ipmi, redfish or fake-hardware")
	}
	return nil
}
