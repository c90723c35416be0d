//go:build linux

package hardware

import (
	"encoding/binary"
	"strings"

	"muster/internal/hardware/inventory"
)

// opticsPageLength is how much of a transceiver's memory says what it is.
const opticsPageLength = 256

// opticsLayout gives the offsets of the fields in a transceiver's memory. Its texts are 16 bytes long.
type opticsLayout struct {
	vendor, partNumber, serial int
	wavelength                 func(memory []byte) int
}

var (
	// SFF-8472. A cable has its compliance codes where a laser has its wavelength.
	sfpLayout = opticsLayout{vendor: 20, partNumber: 40, serial: 68, wavelength: func(memory []byte) int {
		const cableBits = 0x0c
		if memory[8]&cableBits != 0 {
			return 0
		}
		return int(binary.BigEndian.Uint16(memory[60:]))
	}}
	// SFF-8636. It counts in twentieths of a nanometre.
	qsfpLayout = opticsLayout{vendor: 148, partNumber: 168, serial: 196, wavelength: func(memory []byte) int {
		const firstCopperTechnology = 0x0a
		if memory[147]>>4 >= firstCopperTechnology {
			return 0
		}
		return int(binary.BigEndian.Uint16(memory[186:])) / 20
	}}
	// CMIS. Its wavelength is on a page that this call does not return.
	cmisLayout = opticsLayout{vendor: 129, partNumber: 148, serial: 166, wavelength: func([]byte) int { return 0 }}
)

// opticsForms are by the memory's first byte, as SFF-8024 assigns it.
var opticsForms = map[byte]struct {
	name   string
	layout opticsLayout
}{
	0x03: {"SFP", sfpLayout},
	0x0c: {"QSFP", qsfpLayout},
	0x0d: {"QSFP+", qsfpLayout},
	0x11: {"QSFP28", qsfpLayout},
	0x18: {"QSFP-DD", cmisLayout},
	0x19: {"OSFP", cmisLayout},
	0x1e: {"QSFP", cmisLayout},
}

// parseOptics reads a transceiver's memory. It returns the zero Optics for one that it does not know.
func parseOptics(memory []byte) inventory.Optics {
	const textLength = 16
	if len(memory) < opticsPageLength {
		return inventory.Optics{}
	}
	form, known := opticsForms[memory[0]]
	if !known {
		return inventory.Optics{}
	}
	text := func(offset int) string { return strings.ToValidUTF8(trim(memory[offset:offset+textLength]), "") }
	optics := inventory.Optics{
		Form:       form.name,
		Vendor:     text(form.layout.vendor),
		PartNumber: text(form.layout.partNumber),
		Serial:     text(form.layout.serial),
	}
	if optics.PartNumber == "" {
		return inventory.Optics{} // It is still starting, and would later look like another one.
	}
	optics.WavelengthNM = form.layout.wavelength(memory)
	return optics
}
