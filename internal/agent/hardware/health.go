//go:build linux

package hardware

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"muster/internal/hardware/health"
	"muster/internal/hardware/inventory"
	"muster/internal/node/finding"
)

// ReadHealth reads the counters and states of this machine's parts. It returns within a bound, and names what it could not read.
func ReadHealth(ctx context.Context, found inventory.Inventory) health.Readings {
	const root = tree("/")
	fromBMC := make(chan health.Readings, 1)
	go func() { fromBMC <- root.bmcHealth(ctx) }()
	fromHost := root.hostHealth(ctx, readLimit, found)
	return joinReadings(fromHost, <-fromBMC)
}

// probe makes one check, of one part or of the whole machine.
type probe struct {
	check finding.Check
	part  string
	read  func() (health.Readings, error)
}

// hostHealth reads all that does not come from the BMC.
func (t tree) hostHealth(ctx context.Context, limit time.Duration, found inventory.Inventory) health.Readings {
	return runProbes(ctx, limit, slices.Concat(
		t.diskProbes(found),
		[]probe{
			{check: health.CheckMemoryErrors, read: t.memoryErrors},
			{check: health.CheckMachineChecks, read: t.machineChecks},
			{check: health.CheckPCILinks, read: t.pciLinks},
		},
		t.nicProbes(found),
		t.temperatureProbes(),
	))
}

// runProbes runs all at once, and joins their readings in order. One that fails leaves a gap.
func runProbes(ctx context.Context, limit time.Duration, probes []probe) health.Readings {
	var results []func() (health.Readings, error)
	for _, p := range probes {
		results = append(results, begin(ctx, limit, p.read))
	}
	var all health.Readings
	for i, p := range probes {
		readings, err := results[i]()
		if err != nil {
			readings.NotMeasured = append(readings.NotMeasured, finding.Gap{Check: p.check, Part: p.part, Reason: err.Error()})
		}
		all = joinReadings(all, readings)
	}
	return all
}

func joinReadings(a, b health.Readings) health.Readings {
	return health.Readings{
		Disks:         slices.Concat(a.Disks, b.Disks),
		Memory:        slices.Concat(a.Memory, b.Memory),
		MachineChecks: cmp.Or(a.MachineChecks, b.MachineChecks),
		PCILinks:      slices.Concat(a.PCILinks, b.PCILinks),
		NICs:          slices.Concat(a.NICs, b.NICs),
		Sensors:       slices.Concat(a.Sensors, b.Sensors),
		EventLog:      cmp.Or(a.EventLog, b.EventLog),
		NotMeasured:   slices.Concat(a.NotMeasured, b.NotMeasured),
	}
}

// unmeasurable is the probe of something that is known not to be readable.
func unmeasurable(check finding.Check, part, reason string) probe {
	return probe{check: check, part: part, read: func() (health.Readings, error) { return health.Readings{}, errors.New(reason) }}
}
