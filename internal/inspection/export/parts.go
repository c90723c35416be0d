package export

import (
	"muster/internal/hardware/acceptance"
)

// The kinds of part.
const (
	cpu    = "cpu"
	memory = "memory"
	disk   = "disk"
	nic    = "nic"
	gpu    = "gpu"
)

// maxSockets is far above any real machine's. A report may claim any number.
const maxSockets = 64

type partRow struct {
	Node         string `json:"node"`
	UUID         string `json:"uuid"`
	ServerSerial string `json:"server_serial,omitempty"`
	Kind         string `json:"kind"`
	Name         string `json:"name,omitempty"`
	acceptance.Part
	Type      string `json:"type,omitempty"`
	SizeBytes int64  `json:"size_bytes,omitempty"`
	SpeedMTs  int    `json:"speed_mts,omitempty"`
	SpeedMbps int    `json:"speed_mbps,omitempty"`
	MAC       string `json:"mac,omitempty"`
	PCIID     string `json:"pci_id,omitempty"`
}

func (w *writer) parts(s server) []partRow {
	if !w.isMeasured(s) {
		return nil
	}
	h := s.hardware
	rows := w.processors(s)
	for _, m := range itemsOf(w, s, "memory modules", h.Modules) {
		rows = append(rows, partRow{Kind: memory, Part: m.Part, Type: m.Type, SizeBytes: m.SizeMB << 20, SpeedMTs: m.SpeedMTs})
	}
	for _, d := range itemsOf(w, s, "disks", h.Disks) {
		rows = append(rows, partRow{Kind: disk, Part: d.Part, Name: d.Name, Type: d.Type, SizeBytes: d.Bytes})
	}
	for _, n := range itemsOf(w, s, "NICs", h.NICs) {
		rows = append(rows, partRow{Kind: nic, Part: n.Part, Name: n.Name, Type: n.Medium, SpeedMbps: linkSpeed(n), MAC: n.MAC, PCIID: n.PCIID})
	}
	for _, g := range itemsOf(w, s, "GPUs", h.GPUs) {
		rows = append(rows, partRow{Kind: gpu, Part: g.Part, PCIID: g.PCIID})
	}
	for i := range rows {
		rows[i].Node = s.Label()
		rows[i].UUID = s.UUID
		rows[i].ServerSerial = h.Serial
	}
	return rows
}

// processors has a row for each socket, or one if only the model is known.
func (w *writer) processors(s server) []partRow {
	sockets := s.hardware.CPU.Sockets
	if sockets < 1 || sockets > maxSockets {
		w.warn("CPUs were not counted, so some may be missing", s.Label())
		sockets = min(1, len(s.hardware.CPU.Model))
	}
	rows := make([]partRow, sockets)
	for i := range rows {
		rows[i] = partRow{Kind: cpu, Part: acceptance.Part{Model: s.hardware.CPU.Model}}
	}
	return rows
}

// itemsOf warns if a list may lack parts.
func itemsOf[T any](w *writer, s server, plural string, list acceptance.List[T]) []T {
	if !list.Measured {
		w.warn(plural+" were not all measured, so some may be missing", s.Label())
	}
	return list.Items
}

// linkSpeed is 0 if the report tells only the most that the NIC can do.
func linkSpeed(n acceptance.NIC) int {
	if n.SpeedIsLimit {
		return 0
	}
	return max(n.SpeedMbps, 0)
}
