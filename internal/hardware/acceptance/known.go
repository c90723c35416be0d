package acceptance

import (
	"cmp"

	"muster/internal/hardware/inventory"
	"muster/internal/run"
)

// Known is a node's hardware as each source last measured it.
type Known struct {
	Ramdisk   *Hardware `json:"ramdisk,omitempty"`
	RamdiskAt run.Time  `json:"ramdisk_at,omitempty"`
	BMC       *Hardware `json:"bmc,omitempty"`
	BMCAt     run.Time  `json:"bmc_at,omitempty"`
}

// With returns what is known once a run's report is.
func (k Known) With(r run.Run, report *inventory.Report) Known {
	measured := HardwareOf(report)
	if r.Source() == run.FromBMC {
		k.BMC = new(measured.FilledFrom(*cmp.Or(k.BMC, &Hardware{})))
		k.BMCAt = r.ReportedAt
		return k
	}
	k.Ramdisk = new(measured.FilledFrom(*cmp.Or(k.Ramdisk, &Hardware{})))
	k.RamdiskAt = r.ReportedAt
	return k
}

// Empty reports whether neither source has measured the node.
func (k Known) Empty() bool { return k.Ramdisk == nil && k.BMC == nil }

// Hardware is what expectations are judged on.
func (k Known) Hardware() Hardware { return Combine(k.Ramdisk, k.BMC, k.BMCAt > k.RamdiskAt) }
