package export

import (
	"time"

	"muster/internal/hardware/acceptance"
	"muster/internal/node/summary"
)

type serverRow struct {
	Node        string          `json:"node"`
	UUID        string          `json:"uuid"`
	Rack        string          `json:"rack,omitempty"`
	Verdict     summary.Verdict `json:"verdict"`
	Maker       string          `json:"maker,omitempty"`
	Model       string          `json:"model,omitempty"`
	Serial      string          `json:"serial,omitempty"`
	BIOS        string          `json:"bios,omitempty"`
	BMCFirmware string          `json:"bmc_firmware,omitempty"`
	BMCMAC      string          `json:"bmc_mac,omitempty"`
	CPUModel    string          `json:"cpu_model,omitempty"`
	CPUSockets  int             `json:"cpu_sockets,omitempty"`
	CPUThreads  int             `json:"cpu_threads,omitempty"`
	MemoryMiB   int64           `json:"memory_mib,omitempty"`
	// The counts are nil if the parts were not all measured.
	MemoryModules *int      `json:"memory_modules,omitempty"`
	Disks         *int      `json:"disks,omitempty"`
	NICs          *int      `json:"nics,omitempty"`
	GPUs          *int      `json:"gpus,omitempty"`
	ReportedAt    time.Time `json:"reported_at,omitzero"`
}

func (*writer) servers(s server) []serverRow {
	h := s.hardware
	return []serverRow{{
		Node:          s.Label(),
		UUID:          s.UUID,
		Rack:          s.Extra.Rack(),
		Verdict:       s.Verdict,
		Maker:         h.Maker,
		Model:         h.Model,
		Serial:        h.Serial,
		BIOS:          h.BIOS,
		BMCFirmware:   h.BMCFirmware,
		BMCMAC:        h.BMCMAC,
		CPUModel:      h.CPU.Model,
		CPUSockets:    h.CPU.Sockets,
		CPUThreads:    h.CPU.Threads,
		MemoryMiB:     h.MemoryMB,
		MemoryModules: countOf(h.Modules),
		Disks:         countOf(h.Disks),
		NICs:          countOf(h.NICs),
		GPUs:          countOf(h.GPUs),
		ReportedAt:    s.ReportedAt.Time().Truncate(time.Second),
	}}
}

func countOf[T any](list acceptance.List[T]) *int {
	if !list.Measured {
		return nil
	}
	return new(len(list.Items))
}
