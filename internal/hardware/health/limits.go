package health

import (
	"fmt"
	"slices"

	"muster/internal/hardware/inventory"
	"muster/internal/node/finding"
)

// Limits far above any real machine's. They bound the time that judging takes, and what is stored.
const (
	maxEntries    = 1024 // of one list
	maxAttributes = 64   // of one drive; ATA has room for 30
	maxFindings   = 500
	maxText       = 500
)

// limited cuts a list short, and says so.
func limited[T any](entries []T, check finding.Check, gaps *[]finding.Gap) []T {
	if len(entries) <= maxEntries {
		return entries
	}
	*gaps = append(*gaps, finding.Gap{Check: check, Reason: fmt.Sprintf("only the first %d of %d readings are judged", maxEntries, len(entries))})
	return entries[:maxEntries]
}

func boundedGaps(gaps []finding.Gap) []finding.Gap {
	gaps = slices.Clone(gaps[:min(len(gaps), maxEntries)])
	for i, gap := range gaps {
		gaps[i] = finding.Gap{Check: finding.Check(short(string(gap.Check))), Part: short(gap.Part), Reason: short(gap.Reason)}
	}
	return gaps
}

func (r Readings) bounded() Readings {
	r.NotMeasured = boundedGaps(r.NotMeasured)
	r.Disks = limited(r.Disks, CheckSMART, &r.NotMeasured)
	r.Memory = limited(r.Memory, CheckMemoryErrors, &r.NotMeasured)
	r.PCILinks = limited(r.PCILinks, CheckPCILinks, &r.NotMeasured)
	r.NICs = limited(r.NICs, CheckNICs, &r.NotMeasured)
	r.Sensors = limited(r.Sensors, CheckSensors, &r.NotMeasured)
	if r.EventLog != nil {
		r.EventLog.Events = limited(r.EventLog.Events, CheckEventLog, &r.NotMeasured)
	}
	for _, disk := range r.Disks {
		if disk.ATA != nil {
			disk.ATA.Attributes = disk.ATA.Attributes[:min(len(disk.ATA.Attributes), maxAttributes)]
		}
	}
	return r
}

func (t TestResults) bounded() *TestResults {
	t.Before = t.Before.bounded()
	t.NotMeasured = boundedGaps(t.NotMeasured)
	t.Disks = limited(t.Disks, CheckDiskTest, &t.NotMeasured)
	if t.CPU != nil {
		t.CPU.Wrong = limited(t.CPU.Wrong, CheckCPUTest, &t.NotMeasured)
	}
	return &t
}

// short makes a machine's text short and printable.
func short(text string) string { return inventory.Excerpt(text, maxText) }
