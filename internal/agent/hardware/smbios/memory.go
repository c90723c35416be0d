package smbios

import "muster/internal/hardware/inventory"

var memoryTypes = map[int64]string{
	0x12: "DDR", 0x13: "DDR2", 0x18: "DDR3", 0x1a: "DDR4", 0x22: "DDR5",
	0x1d: "LPDDR3", 0x1e: "LPDDR4", 0x23: "LPDDR5",
	0x1f: "Non-volatile", 0x20: "HBM", 0x21: "HBM2", 0x24: "HBM3",
}

// MemoryModules returns the modules whose size is known, and so none of the empty slots.
func (t Table) MemoryModules() (modules []inventory.MemoryModule) {
	const memoryDevice = 17
	for _, s := range t.ofType(memoryDevice) {
		size := sizeMB(s)
		if size == 0 {
			continue
		}
		modules = append(modules, inventory.MemoryModule{
			Slot:         inventory.KnownPlace(s.text(0x10)),
			Bank:         inventory.KnownPlace(s.text(0x11)),
			SizeMB:       size,
			SpeedMTs:     configuredSpeed(s),
			Type:         memoryTypes[s.number(0x12, 1)],
			Manufacturer: inventory.Known(s.text(0x17)),
			Serial:       inventory.Known(s.text(0x18)),
			PartNumber:   inventory.Known(s.text(0x1a)),
		})
	}
	return modules
}

func sizeMB(s structure) int64 {
	const (
		isExtended = 0x7fff
		inKBFlag   = 0x8000 // set for an unknown size, and for small devices that are not RAM, such as the firmware's flash chip
	)
	size := s.number(0x0c, 2)
	switch {
	case size == isExtended:
		return s.number(0x1c, 4)
	case size&inKBFlag != 0:
		return 0
	}
	return size
}

func configuredSpeed(s structure) int {
	const isExtended = 0xffff
	speed := s.number(0x20, 2)
	if speed == isExtended {
		speed = s.number(0x58, 4)
	}
	return int(speed)
}
