package sim

import "time"

// MediaQuirks are the ways in which vendors' BMCs handle virtual media.
type MediaQuirks struct {
	None     bool   // the link to them leads nowhere (Supermicro X10)
	OnSystem bool   // the slots are the system's, and not the manager's (iDRAC10)
	Slots    []Slot // in place of one CD drive
	Shared   bool   // the manager, and so its slots, are those of all the fleet's servers

	ByPatch bool     // slots have no actions, and are written with their ETag (Lenovo XCC)
	Refuses []string // parameters that an insert may not have (Supermicro X11 and X12)
	Needs   []string // parameters that it must have (Nokia, NVIDIA DGX)

	EmptyImage     string        // what an empty slot shows as its Image (Gigabyte)
	StaleFor       time.Duration // after an eject, the old image shows and an insert gets 500 (iDRAC)
	CannotConnect  bool          // an insert is refused, as the BMC cannot reach the URL
	IgnoresInsert  bool          // an insert is accepted, and nothing comes of it
	EjectNeedsBody bool          // (iLO)
	EjectComplains bool          // an eject works, and gets 500
	RefusesEject   bool

	// OffersUsbCd adds that boot target (Supermicro).
	OffersUsbCd bool
	// BootsAs is the boot target that starts the virtual drive, if not Cd. For an iDRAC it may be FirstBootDevice.
	BootsAs string
	// Firmware is the manager's version, if not the usual one.
	Firmware string
}

// FirstBootDevice, as MediaQuirks.BootsAs, says that only the manager's attributes start the virtual drive.
const FirstBootDevice = "VCD-DVD"

// Slot is a virtual drive.
type Slot struct {
	ID    string
	Types []string // nil leaves MediaTypes out
	Kind  SlotKind
}

// SlotKind says what comes of an insert.
type SlotKind int

// The kinds of slot.
const (
	Bootable    SlotKind = iota
	NotBootable          // it takes the image, and the machine cannot boot that (iDRAC10's second; Lenovo's RDOC)
	Reserved             // it refuses (Cisco UCS)
	ConsoleOnly          // it has no insert action (OpenBMC)
)

func (q MediaQuirks) slots() []Slot {
	if q.Slots == nil {
		return []Slot{{ID: "CD", Types: []string{"CD", "DVD"}}}
	}
	return q.Slots
}
