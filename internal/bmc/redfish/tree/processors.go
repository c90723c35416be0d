package tree

import (
	"cmp"
	"slices"

	"muster/internal/hardware/inventory"
)

// processor is a CPU, a GPU, an FPGA or the like.
type processor struct {
	resource
	ProcessorType, Socket                      text
	Manufacturer, Model, Version, SerialNumber text
	InstructionSet, ProcessorArchitecture      text
	TotalCores, TotalThreads                   amount
	ProcessorID                                struct{ VendorID text }
	Location                                   location
	Links                                      struct{ PCIeDevice link }
}

type location struct {
	PartLocation        struct{ ServiceLabel text }
	PartLocationContext text // the board that the label is on
}

func (l location) label() string {
	label := known(l.PartLocation.ServiceLabel)
	if board := known(l.PartLocationContext); label != "" && board != "" {
		return board + "/" + label
	}
	return label
}

func (p processor) isCPU() bool { return p.ProcessorType == "CPU" || p.ProcessorType == "" }

func (p processor) slot() string {
	return cmp.Or(p.Location.label(), known(p.Socket), p.id())
}

func (w *walk) readProcessors(processors group, lists ...string) []processor {
	all := presentMembers[processor](w, processors, partsOf(lists...))
	for _, p := range all {
		kind := "processor"
		if p.ProcessorType == "GPU" {
			kind = "gpu"
		}
		w.checkHealth(kind, p.resource, p.slot())
	}
	return all
}

// readBoard returns the processors of a GPU board. Its memory is the GPUs' own, or the host's over again.
func (w *walk) readBoard(board computerSystem) []processor {
	w.checkHealth("board", board.resource, board.id())
	return w.readProcessors(board.Processors, inventory.ListGPUs)
}

// sumUpCPUs counts threads and sockets only if every CPU tells its share.
func (w *walk) sumUpCPUs(system computerSystem, processors []processor) cpu {
	var sum cpu
	allRead := w.isComplete(inventory.ListProcessors)
	allTellThreads := true
	for _, p := range processors {
		isEmptySocket := p.TotalThreads.whole() == 0 && p.TotalCores.whole() == 0 && p.Status.State != "Enabled" && known(p.Model) == ""
		if !p.isCPU() || isEmptySocket {
			continue
		}
		sum.SocketCount++
		sum.Count += p.TotalThreads.whole()
		allTellThreads = allTellThreads && p.TotalThreads.whole() > 0
		sum.ModelName = cmp.Or(sum.ModelName, known(p.Model, p.Version))
		sum.Architecture = cmp.Or(sum.Architecture, p.architecture())
	}

	summary := system.ProcessorSummary
	sum.Architecture = cmp.Or(sum.Architecture, architectureOfModel(summary.Model))
	if !allRead || !allTellThreads || sum.Count == 0 {
		sum.Count = summary.LogicalProcessorCount.whole()
	}
	// The summary may count empty sockets and word the model otherwise. If it stood in
	// for a CPU that could not be read, it would look like a change.
	switch {
	case !allRead:
		sum.SocketCount = 0
	case sum.SocketCount == 0:
		sum.SocketCount = summary.Count.whole()
		sum.ModelName = known(summary.Model)
	default:
		sum.ModelName = cmp.Or(sum.ModelName, known(summary.Model))
	}
	return sum
}

// architecture has the ramdisk's names. A family without a width means 64 bits, as no 32-bit server has Redfish.
func (p processor) architecture() string {
	bySet := map[text]string{"x86-64": "x86_64", "ARM-A64": "aarch64", "ARM-A32": "armv7l", "PowerISA": "ppc64le", "RV64": "riscv64"}
	byFamily := map[text]string{"x86": "x86_64", "ARM": "aarch64", "Power": "ppc64le", "RISC-V": "riscv64"}
	return cmp.Or(bySet[p.InstructionSet], byFamily[p.ProcessorArchitecture],
		architectureOfModel(p.ProcessorID.VendorID+" "+p.Model+" "+p.Version))
}

// architectureOfModel is for the BMCs that tell neither the instruction set nor the family.
func architectureOfModel(model text) string {
	switch {
	case model.contains("genuineintel", "authenticamd", "xeon", "epyc"):
		return "x86_64"
	case model.contains("armv8", "armv9", "neoverse", "grace", "altra", "ampereone"):
		return "aarch64"
	}
	return ""
}

// listGPUs takes the processors that are GPUs, or failing any, the PCIe cards that are.
func (w *walk) listGPUs(m *machine) []inventory.GPU {
	var gpus []inventory.GPU
	for _, p := range slices.Concat(m.processors, m.boardProcessors) {
		if p.ProcessorType != "GPU" {
			continue
		}
		gpu := inventory.GPU{Slot: p.slot(), Manufacturer: known(p.Manufacturer), Model: known(p.Model), Serial: known(p.SerialNumber), RedfishPath: p.path}
		// Lenovo names the model only on the card.
		cardPath := w.pathOf(p.Links.PCIeDevice)
		if i := slices.IndexFunc(m.cards, func(c card) bool { return c.path == cardPath }); i >= 0 {
			gpu.Model = cmp.Or(gpu.Model, m.cards[i].model())
		}
		gpus = append(gpus, gpu)
	}
	if len(gpus) > 0 {
		return gpus
	}
	w.inheritUnread(inventory.ListGPUs, inventory.ListGPUs)
	w.inheritUnread(inventory.ListGPUs, inventory.ListPCIDevices)
	for _, c := range m.cards {
		if c.isGPU() {
			gpus = append(gpus, inventory.GPU{
				Slot:         cmp.Or(c.slot(), c.id()),
				Manufacturer: known(c.Manufacturer),
				Model:        c.model(),
				Serial:       known(c.SerialNumber),
				RedfishPath:  c.path,
			})
		}
	}
	return gpus
}
