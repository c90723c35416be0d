package smbios

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"muster/internal/hardware/inventory"
)

func entry(fields []byte, texts ...string) []byte {
	fields[1] = byte(len(fields))
	return append(fields, strings.Join(texts, "\x00")+"\x00\x00"...)
}

var sample = slices.Concat(
	entry([]byte{0: 1, 3: 0}),
	entry([]byte{0: 17, 0x0d: 0x40, 0x10: 1, 0x11: 2, 0x12: 0x1a, 0x17: 3, 0x18: 4, 0x1a: 5, 0x20: 0x75, 0x21: 0x0b},
		"A1", "Not Specified", "Samsung", "1234ABCD", "M393A2K43DB3-CWE    "),
	entry([]byte{0: 17, 0x10: 1, 0x21: 0}, "A2"),              // empty
	entry([]byte{0: 17, 0x0c: 0xff, 0x0d: 0xff, 0x21: 0}),     // of unknown size
	entry([]byte{0: 17, 0x0d: 0xc0, 0x10: 1, 0x21: 0}, "ROM"), // 16384 KiB
	entry([]byte{0: 17, 0x0c: 0xff, 0x0d: 0x7f, 0x10: 1, 0x12: 0x22, 0x18: 2, 0x1a: 9, 0x1e: 1, 0x20: 0xff, 0x21: 0xff, 0x5a: 1, 0x5b: 0}, "B1", "00000000"),
	entry([]byte{0: 17, 0x0d: 0x04, 0x10: 1, 0x14: 0}, "old"),
	entry([]byte{0: 9, 4: 1, 6: 0x0b, 7: 4, 0x0f: 0x3b, 0x10: 0}, "PCIe Slot 1"),
	entry([]byte{0: 9, 4: 1, 6: 0x02, 7: 4, 0x0d: 1, 0x0f: 0, 0x10: 3<<3 | 1}, "OCP"),
	entry([]byte{0: 9, 4: 1, 7: 3, 0x0f: 0x5e, 0x10: 0}, "unused"),
	entry([]byte{0: 9, 4: 1, 7: 4, 0x0f: 0xff, 0x10: 0xff}, "without an address"),
	entry([]byte{0: 127, 3: 0}),
	entry([]byte{0: 38, 3: 0}),
)

func TestTable(t *testing.T) {
	table := Parse(sample)
	modules := []inventory.MemoryModule{
		{Slot: "A1", SizeMB: 16384, SpeedMTs: 2933, Type: "DDR4", Manufacturer: "Samsung", Serial: "1234ABCD", PartNumber: "M393A2K43DB3-CWE"},
		{Slot: "B1", SizeMB: 65536, SpeedMTs: 65536, Type: "DDR5"},
		{Slot: "old", SizeMB: 1024},
	}
	if diff := cmp.Diff(modules, table.MemoryModules()); diff != "" {
		t.Error(diff)
	}
	slots := map[string]Slot{"0000:3b:00.0": {Name: "PCIe Slot 1", Lanes: 8}, "0001:00:03.1": {Name: "OCP"}}
	if diff := cmp.Diff(slots, table.Slots()); diff != "" {
		t.Error(diff)
	}
	if table.ListsBMC() || !Parse(entry([]byte{0: 38, 3: 0})).ListsBMC() {
		t.Error("a BMC counts only before the table's end")
	}
}

func TestATableThatIsCutShort(t *testing.T) {
	for cut := range sample {
		table := Parse(sample[:cut])
		if len(table.MemoryModules()) > 3 || len(table.Slots()) > 2 {
			t.Errorf("cut at %d: %v and %v", cut, table.MemoryModules(), table.Slots())
		}
	}
}
