package tree

import (
	"fmt"
	"strconv"
	"strings"
)

type pcieFunction struct {
	resource
	FunctionType, DeviceClass                              text
	VendorID, DeviceID, ClassCode, RevisionID              text
	SegmentNumber, BusNumber, DeviceNumber, FunctionNumber text
	Links                                                  struct{ EthernetInterfaces group }
}

// describe writes the IDs as a ramdisk does: in lower-case hex, without 0x.
func (f pcieFunction) describe() pciDevice {
	base := 16
	if isDecimalVendor(f.VendorID) {
		base = 10
	}
	device := pciDevice{
		VendorID:    pciID(parseNumber(f.VendorID, base)),
		ProductID:   pciID(parseNumber(f.DeviceID, base)),
		Class:       pciClass(parseNumber(f.ClassCode, base), f.DeviceClass),
		Bus:         f.address(),
		RedfishPath: f.path,
	}
	// iLO 5 puts the firmware's version here.
	if revision := parseNumber(f.RevisionID, base); base == 16 && revision >= 0 && revision <= 0xff {
		device.Revision = fmt.Sprintf("%02x", revision)
	}
	return device
}

// isDecimalVendor tells iLO 5's decimal IDs from hex that lacks its 0x. Vendors' IDs begin at 0x1000, so a
// smaller number is hex. So are the IDs of Intel and Adaptec, which have no letters either.
func isDecimalVendor(id text) bool {
	number, err := strconv.Atoi(string(id))
	return err == nil && number >= 0x1000 && id != "8086" && id != "9005"
}

// parseNumber returns -1 for what is not a number. One with 0x is hex, whatever the base.
func parseNumber(t text, base int) int64 {
	digits, isHex := strings.CutPrefix(strings.ToLower(string(t)), "0x")
	if isHex {
		base = 16
	}
	number, err := strconv.ParseUint(digits, base, 32)
	if err != nil {
		return -1
	}
	return int64(number)
}

// pciID returns "" for the values that stand for no device.
func pciID(id int64) string {
	if id <= 0 || id >= 0xffff {
		return ""
	}
	return fmt.Sprintf("%04x", id)
}

// baseClasses has the PCI numbers of Redfish's device classes.
var baseClasses = map[text]string{
	"MassStorageController":      "01",
	"NetworkController":          "02",
	"DisplayController":          "03",
	"MultimediaController":       "04",
	"MemoryController":           "05",
	"Bridge":                     "06",
	"CommunicationController":    "07",
	"GenericSystemPeripheral":    "08",
	"Processor":                  "0b",
	"SerialBusController":        "0c",
	"EncryptionController":       "10",
	"SignalProcessingController": "11",
	"ProcessingAccelerators":     "12",
}

// pciClass returns six digits, or two if only the base class is told.
func pciClass(code int64, deviceClass text) string {
	const lastBaseClass, unassigned = 0x13, 0xff
	switch base := code >> 16; {
	case code > 0 && code <= lastBaseClass:
		return fmt.Sprintf("%02x", code)
	case base > 0 && base <= lastBaseClass, base == unassigned:
		return fmt.Sprintf("%06x", code)
	}
	return baseClasses[deviceClass]
}

// address is "" unless all its four parts are told.
func (f pcieFunction) address() string {
	var parts []any
	for _, part := range []text{f.SegmentNumber, f.BusNumber, f.DeviceNumber, f.FunctionNumber} {
		number := parseNumber(part, 10)
		if number < 0 {
			return ""
		}
		parts = append(parts, number)
	}
	return fmt.Sprintf("%04x:%02x:%02x.%x", parts...)
}
