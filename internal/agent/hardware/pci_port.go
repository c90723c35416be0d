//go:build linux

package hardware

import (
	"encoding/binary"
	"io"
	"os"
)

// pciPort is what a bridge's configuration tells, and sysfs has no file for.
type pciPort struct {
	// leadsToLink says that it is a root port or a switch's downstream port. Below other bridges
	// there is no PCIe link, but a bus or the inside of a switch.
	leadsToLink bool
	slotNumber  int  // of the slot that it leads to, or 0
	isHidden    bool // The configuration cannot be read, which takes root.
}

func readPort(bridge tree) pciPort {
	const firstCapability, mostCapabilities, pciExpress = 0x34, 48, 0x10
	file, err := os.Open(string(bridge.at("config")))
	if err != nil {
		return pciPort{isHidden: true}
	}
	defer file.Close()
	var config [256]byte
	if _, err := io.ReadFull(file, config[:]); err != nil {
		return pciPort{isHidden: true}
	}
	// Each capability begins with its ID and the offset of the next.
	at := config[firstCapability] &^ 3
	for i := 0; at != 0 && i < mostCapabilities; i++ {
		if config[at] == pciExpress {
			return parseExpressCapability(config[at:])
		}
		at = config[at+1] &^ 3
	}
	return pciPort{}
}

func parseExpressCapability(capability []byte) pciPort {
	const (
		rootPort, downstreamPort, bridgeToPCIe = 4, 6, 8
		slotRegister                           = 0x14
	)
	kind := capability[2] >> 4
	port := pciPort{leadsToLink: kind == rootPort || kind == downstreamPort || kind == bridgeToPCIe}
	hasSlot := capability[3]&1 != 0
	if port.leadsToLink && hasSlot && len(capability) >= slotRegister+4 {
		port.slotNumber = int(binary.LittleEndian.Uint32(capability[slotRegister:]) >> 19)
	}
	return port
}
