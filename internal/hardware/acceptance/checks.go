package acceptance

import "muster/internal/node/finding"

// The checks of expected hardware and of cabling plans. The values are public.
const (
	MissingCPU       finding.Check = "missing_cpu"
	ExtraCPU         finding.Check = "extra_cpu"
	DifferentCPU     finding.Check = "different_cpu"
	DifferentThreads finding.Check = "different_threads"
	MissingMemory    finding.Check = "missing_memory"
	ExtraMemory      finding.Check = "extra_memory"
	DifferentMemory  finding.Check = "different_memory"
	MisplacedMemory  finding.Check = "misplaced_memory"
	SlowMemory       finding.Check = "slow_memory"
	MissingDisk      finding.Check = "missing_disk"
	ExtraDisk        finding.Check = "extra_disk"
	DifferentDisk    finding.Check = "different_disk"
	MisplacedDisk    finding.Check = "misplaced_disk"
	MissingNIC       finding.Check = "missing_nic"
	ExtraNIC         finding.Check = "extra_nic"
	DifferentNIC     finding.Check = "different_nic"
	SlowLink         finding.Check = "slow_link"
	MissingGPU       finding.Check = "missing_gpu"
	ExtraGPU         finding.Check = "extra_gpu"
	DifferentGPU     finding.Check = "different_gpu"
	MisplacedGPU     finding.Check = "misplaced_gpu"
	OldFirmware      finding.Check = "old_firmware"

	WrongPort   finding.Check = "wrong_port"
	WrongNIC    finding.Check = "wrong_nic"
	NoLink      finding.Check = "no_link"
	NoNeighbour finding.Check = "no_neighbour"
	UnknownNIC  finding.Check = "unknown_nic"
)

// The sections of a file.
const (
	cpuSection      = "cpu"
	memorySection   = "memory"
	disksSection    = "disks"
	nicsSection     = "nics"
	gpusSection     = "gpus"
	firmwareSection = "firmware"
)

// gapCheck names a section in what was not measured.
func gapCheck(section string) finding.Check { return finding.Check("expected_" + section) }

const cablingGap finding.Check = "cabling_plan"

type cause struct {
	section     string // empty for a check of cabling plans
	title, todo string
}

const (
	haveReplaced = "Have the vendor replace it, or accept it if it will do."
	tellVendor   = "Check the order. Accept it, or have the vendor take it back."
	moveToSlot   = "Move it to its slot, or accept it where it is."
)

var causes = map[finding.Check]cause{
	MissingCPU:       {cpuSection, "missing CPU", "Have the vendor fit or reseat it."},
	ExtraCPU:         {cpuSection, "extra CPU", tellVendor},
	DifferentCPU:     {cpuSection, "CPU not as ordered", haveReplaced},
	DifferentThreads: {cpuSection, "wrong number of CPU threads", "Check the BIOS settings for hyper-threading and disabled cores, then the CPUs."},
	MissingMemory:    {memorySection, "missing memory module", "Reseat the module if it is there. Otherwise have the vendor supply it."},
	ExtraMemory:      {memorySection, "extra memory module", tellVendor},
	DifferentMemory:  {memorySection, "memory module not as ordered", haveReplaced},
	MisplacedMemory:  {memorySection, "memory module in the wrong slot", moveToSlot},
	SlowMemory:       {memorySection, "slow memory", "Check the BIOS's memory speed and the modules' labels. Have the vendor replace a slower module."},
	MissingDisk:      {disksSection, "missing disk", "Reseat the disk if it is there, and check the RAID controller. Otherwise have the vendor supply it."},
	ExtraDisk:        {disksSection, "extra disk", tellVendor},
	DifferentDisk:    {disksSection, "disk not as ordered", haveReplaced},
	MisplacedDisk:    {disksSection, "disk in the wrong slot", moveToSlot},
	MissingNIC:       {nicsSection, "missing NIC", "Reseat the card, and check that the BIOS enables it. Otherwise have the vendor supply it."},
	ExtraNIC:         {nicsSection, "extra NIC", tellVendor},
	DifferentNIC:     {nicsSection, "NIC not as ordered", haveReplaced},
	SlowLink:         {nicsSection, "slow link", "Check the cable, the transceivers and the speed of the switch port."},
	MissingGPU:       {gpusSection, "missing GPU", "Reseat the GPU and its power cable if it is there. Otherwise have the vendor supply it."},
	ExtraGPU:         {gpusSection, "extra GPU", tellVendor},
	DifferentGPU:     {gpusSection, "GPU not as ordered", haveReplaced},
	MisplacedGPU:     {gpusSection, "GPU in the wrong slot", moveToSlot},
	OldFirmware:      {firmwareSection, "old firmware", "Update it, and inspect the server again."},

	WrongPort:   {"", "cable in the wrong switch port", "Move the cable to its planned port, or correct the plan."},
	WrongNIC:    {"", "cable in the wrong NIC", "Move the cable to its planned NIC, or correct the plan."},
	NoLink:      {"", "no link", "Plug the cable in at both ends, and check that the switch port is enabled."},
	NoNeighbour: {"", "no switch heard", "Turn LLDP on for the switch port and off in the NIC's firmware, or trace the cable by hand."},
	UnknownNIC:  {"", "planned NIC not found", "Correct the NIC's name or MAC in the plan, or find out why the server lacks it."},
}

// Cause says in words what a check of an expectation or a cabling plan found, and what to do about it.
func Cause(check finding.Check) (title, todo string, ok bool) {
	c, ok := causes[check]
	return c.title, c.todo, ok
}
