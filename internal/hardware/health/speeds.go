package health

import (
	"cmp"
	"fmt"
	"slices"

	"muster/internal/hardware/inventory"
	"muster/internal/node/finding"
)

// Speed is how fast one part was in a test. It is judged against like parts, as any fixed floor would be wrong for the next model.
type Speed struct {
	Check  finding.Check `json:"check"`
	Part   string        `json:"part"`
	Serial string        `json:"serial,omitempty"`
	Like   string        `json:"like"` // what the parts that it is compared with have in common; empty if that is unknown
	Value  float64       `json:"value"`
}

// SpeedsOf returns the speeds that a report's tests measured.
func SpeedsOf(m Measured, inv inventory.Inventory) (speeds []Speed) {
	add := func(check finding.Check, part, model, size string, value float64) {
		speed := Speed{Check: check, Part: short(part), Serial: short(m.Serials[part]), Value: value}
		if model != "" {
			speed.Like = short(fmt.Sprintf("%s: %s, %s", check, model, size))
		}
		if value > 0 {
			speeds = append(speeds, speed)
		}
	}
	tests := cmp.Or(m.Tests, &TestResults{})
	if tests.CPU != nil {
		add(CheckCPUTest, "processors", inv.CPU.ModelName, fmt.Sprint(tests.CPU.Threads, " threads"), tests.CPU.RoundsPerSecond)
	}
	if tests.Memory != nil {
		size := fmt.Sprintf("%d threads, %d MiB", inv.CPU.Count, inv.Memory.PhysicalMB)
		add(CheckMemoryTest, "memory", inv.CPU.ModelName, size, tests.Memory.BytesPerSecond)
	}
	disks := map[string]inventory.Disk{}
	for _, disk := range inv.Disks {
		disks[disk.Name] = disk
	}
	for _, scan := range tests.Disks {
		disk := disks[scan.Name]
		add(CheckDiskTest, scan.Name, disk.Model, inventory.Capacity(disk.Size), scan.BytesPerSecond)
	}
	return speeds
}

// Peers has the speeds of every part in the fleet, by Speed.Like.
type Peers map[string][]float64

// Add adds a node's speeds.
func (p Peers) Add(speeds []Speed) {
	for _, s := range speeds {
		p[s.Like] = append(p[s.Like], s.Value)
	}
}

// fewestPeers is the fewest parts, the one in question included, whose median one slow part cannot move.
const fewestPeers = 3

// Yardstick judges speeds.
type Yardstick struct {
	medians map[string]float64
	counts  map[string]int
	// slowPercent is the share of the median below which a part is slow.
	slowPercent int
}

// Yardstick returns what the peers' own speeds are judged by.
func (p Peers) Yardstick(slowPercent int) Yardstick {
	y := Yardstick{medians: map[string]float64{}, counts: map[string]int{}, slowPercent: slowPercent}
	for like, values := range p {
		if like != "" {
			y.medians[like] = slices.Sorted(slices.Values(values))[len(values)/2]
			y.counts[like] = len(values)
		}
	}
	return y
}

// Judge returns the record with a finding for each slow part, and a gap for each that has too few like it.
// The record stores neither, since they change as other machines are tested.
func (y Yardstick) Judge(r Record) Record {
	r.NotMeasured = slices.Clone(r.NotMeasured)
	for _, s := range r.Speeds {
		if y.counts[s.Like] < fewestPeers {
			reason := fmt.Sprintf("its speed of %s is not judged until %d like parts have been tested", s.format(s.Value), fewestPeers)
			r.NotMeasured = append(r.NotMeasured, finding.Gap{Check: s.Check, Part: s.Part, Reason: reason})
		}
	}
	return r.With(y.Slow(r.Speeds).Findings)
}

// Slow has a finding for each slow part.
func (y Yardstick) Slow(speeds []Speed) (slow finding.Group) {
	for _, s := range speeds {
		median, count := y.medians[s.Like], y.counts[s.Like]
		if count < fewestPeers || s.Value*100 >= median*float64(y.slowPercent) {
			continue
		}
		slow.Findings = append(slow.Findings, finding.Finding{
			Kind: finding.Health, Severity: finding.Warn, Check: s.Check, Part: s.Part, Serial: s.Serial,
			Expected: "about " + s.format(median),
			Found:    s.format(s.Value),
			Summary:  fmt.Sprintf("is slow: %s, where the median of %d like parts is %s", s.format(s.Value), count, s.format(median)),
		})
	}
	return slow
}

func (s Speed) format(value float64) string {
	if s.Check == CheckCPUTest {
		return fmt.Sprintf("%.1f rounds/s", value)
	}
	return fmt.Sprintf("%.1f MB/s", value/1e6)
}
