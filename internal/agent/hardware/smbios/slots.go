package smbios

import (
	"fmt"

	"muster/internal/hardware/inventory"
)

// Slot is a PCI slot of the board.
type Slot struct {
	Name  string // as the maker labels it
	Lanes int    // that are wired to it; 0 if unknown
}

var lanesByWidthCode = map[int64]int{0x08: 1, 0x09: 2, 0x0a: 4, 0x0b: 8, 0x0c: 12, 0x0d: 16, 0x0e: 32}

// Slots returns the slots by PCI address. Some firmware gives the card's address, and some that of its port.
func (t Table) Slots() map[string]Slot {
	const (
		systemSlot = 9
		unused     = 3
		noSegment  = 0xffff
	)
	slots := map[string]Slot{}
	for _, s := range t.ofType(systemSlot) {
		segment, bus, device := s.number(0x0d, 2), s.number(0x0f, 1), s.number(0x10, 1)
		lacksAddress := bus == device && (bus == 0 || bus == 0xff)
		// The address of an unused slot may be a guess, which another device has been given.
		if lacksAddress || segment == noSegment || s.number(0x07, 1) == unused {
			continue
		}
		name := s.text(0x04)
		if inventory.Known(name) != "" {
			address := fmt.Sprintf("%04x:%02x:%02x.%d", segment, bus, device>>3, device&7)
			slots[address] = Slot{Name: name, Lanes: lanesByWidthCode[s.number(0x06, 1)]}
		}
	}
	return slots
}
