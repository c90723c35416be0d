package cli

import (
	"fmt"
	"strings"

	"muster/internal/hardware/inventory"
)

// addSecurity shows what a ramdisk found. A BMC's own facts have rows of their own.
func (rows *labelledRows) addSecurity(inv inventory.Inventory) {
	if inv.Boot.SecureBoot != nil {
		rows.add("Secure Boot", onOrOff(*inv.Boot.SecureBoot))
	}
	rows.add("TPM", inv.TPM.Describe())
}

func describeNUMANode(node inventory.NUMASummary) string {
	memory := "no memory"
	if node.MemoryMB > 0 {
		memory = inventory.InGiB(node.MemoryMB) + " GiB usable"
	}
	threads := describeCPU(inventory.CPU{Count: node.Threads})
	return fmt.Sprintf("node %d: %s", node.Node, joined(threads, memory, strings.Join(node.NICs, " ")))
}

func firmwareVersion(version string) string {
	if inventory.Known(version) == "" {
		return ""
	}
	return "firmware " + version
}

func linkMode(nic inventory.Interface) string {
	if nic.Duplex == "" {
		return ""
	}
	return strings.TrimSpace(nic.LinkSpeed() + " " + nic.Duplex + " duplex")
}

func describeOptics(nic inventory.Interface) string {
	optics := nic.Optics
	if optics == (inventory.Optics{}) {
		return ""
	}
	var wavelength string
	if optics.WavelengthNM > 0 {
		wavelength = fmt.Sprintf("%d nm", optics.WavelengthNM)
	}
	return joined(nic.Name, optics.Form, wavelength, optics.Vendor, optics.PartNumber, optics.Serial)
}

func describePCILink(link inventory.PCILink) string {
	now := lanesAndSpeed(link.Width, link.SpeedGTs)
	most := lanesAndSpeed(link.MaxWidth, link.MaxSpeedGTs)
	if now == "" || most == "" || now == most {
		return now
	}
	return now + " (the card can do " + most + ")"
}

func lanesAndSpeed(width int, speedGTs float64) string {
	if width == 0 || speedGTs == 0 {
		return ""
	}
	return fmt.Sprintf("x%d at %v GT/s", width, speedGTs)
}
