//go:build linux

package hardware

import (
	"fmt"
	"strings"

	"muster/internal/agent/hardware/smbios"
)

// pciSlots are the slots that the firmware names, and those that the kernel knows by number.
type pciSlots struct {
	named    map[string]smbios.Slot // by the address of a function
	numbered map[string]smbios.Slot // by the address of a device, which lacks the function's number
}

func (t tree) pciSlots() pciSlots {
	slots := pciSlots{named: t.smbios().Slots(), numbered: map[string]smbios.Slot{}}
	for _, slot := range t.children("sys/bus/pci/slots") {
		// Firmware gives 0 to ports that are no slot, and the kernel tells those apart as 0-1, 0-2 and so on.
		if number, _, _ := strings.Cut(slot.name(), "-"); number != "0" {
			slots.numbered[slot.text("address")] = smbios.Slot{Name: "Slot " + slot.name()}
		}
	}
	return slots
}

// of returns the nearest slot on the way from a function up to the root, or the zero Slot.
func (s pciSlots) of(f *pciFunction) smbios.Slot {
	if f.leadsToLink && f.parent == nil {
		return smbios.Slot{} // A root port leads to a slot, and is not in it.
	}
	for at := f; at != nil; at = at.parent {
		if at == f && f.leadsToLink {
			continue
		}
		if slot, found := s.namedAt(at); found {
			return slot
		}
		// The firmware's name, if it is at the port, says more than the kernel's number.
		if at.parent != nil {
			if slot, found := s.named[at.parent.Bus]; found && at.parent.leadsToLink {
				return slot
			}
		}
		device, _, _ := strings.Cut(at.Bus, ".")
		if slot, found := s.numbered[device]; found {
			return slot
		}
	}
	// The ports' own numbers come last, as boards are not always labelled by them.
	for port := f.parent; port != nil; port = port.parent {
		if port.slotNumber > 0 {
			return smbios.Slot{Name: fmt.Sprint("Slot ", port.slotNumber)}
		}
	}
	return smbios.Slot{}
}

// namedAt finds a card's slot, which the firmware lists under the card's first function.
func (s pciSlots) namedAt(f *pciFunction) (smbios.Slot, bool) {
	address := f.Bus
	if f.parent != nil && f.parent.leadsToLink {
		address = address[:strings.LastIndexByte(address, ':')] + ":00.0"
	}
	slot, found := s.named[address]
	return slot, found
}
