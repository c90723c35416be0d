package inventory

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"muster/internal/hardware/lldp"
)

// NIC is a network port of the machine: the interface that owns a MAC, and its LLDP neighbour.
type NIC struct {
	Interface
	Neighbour lldp.Neighbour
}

// NICs returns the machine's network ports in the order of their MACs, without bonds, VLANs and internal links.
func (r *Report) NICs() []NIC {
	var nics []NIC
	internal := r.InternalLinks()
	neighbours := r.Neighbours()
	groups := ByMAC(r.Inventory.Interfaces)
	for _, mac := range slices.Sorted(maps.Keys(groups)) {
		if owner := groups[mac][0]; !owner.IsLoopback() && !internal[mac] {
			neighbour, _ := neighbours.Of(groups[mac])
			nics = append(nics, NIC{Interface: owner, Neighbour: neighbour})
		}
	}
	return nics
}

// InternalLinks returns the MACs of the interfaces that lead to the machine's own BMC or DPU, and not to
// a network. Such a MAC is often the same on every machine of a model, or new at each boot.
func (r *Report) InternalLinks() map[string]bool {
	internal := map[string]bool{}
	pxeMAC := r.PXEMAC()
	neighbours := r.Neighbours()
	hasOtherNIC := false
	for mac, group := range ByMAC(r.Inventory.Interfaces) {
		// A USB adapter may have the same driver. It shows itself by booting the machine, or by hearing a switch.
		isInternal := group[0].looksInternal() && mac != pxeMAC && len(neighbours.SwitchTLVs(group[0])) == 0
		if isInternal {
			internal[mac] = true
		} else if !group[0].IsLoopback() {
			hasOtherNIC = true
		}
	}
	if !hasOtherNIC {
		// The report came through one of them.
		maps.DeleteFunc(internal, func(mac string, _ bool) bool { return !slices.Contains(internalMACs, mac) })
	}
	return internal
}

var (
	// gadgetDrivers are Linux's drivers for a computer that poses as a USB NIC. Adapters' chips have drivers of their own.
	gadgetDrivers = []string{"rndis_host", "cdc_ether", "cdc_ncm", "cdc_eem", "cdc_subset"}
	// internalMACs are the constants of Supermicro's BMCs and NVIDIA's DPUs.
	internalMACs = []string{"b0:3a:f2:b6:05:9f", "be:3a:f2:b6:05:9f", "00:1a:ca:ff:ff:01", "00:1a:ca:ff:ff:02"}

	internalNames    = []string{"vnic", "ToManager"}
	internalPrefixes = []string{"idrac", "bmc", "ilo", "tmfifo_net"}
	usbName          = regexp.MustCompile(`^(usb\d+|enx[0-9a-f]{12}|en\w*\du\d+([ci]\d+)*)$`)
)

func (i Interface) looksInternal() bool {
	switch {
	case slices.Contains(internalMACs, i.MAC()), slices.Contains(gadgetDrivers, i.Driver):
		return true
	case i.Driver != "":
		return false
	}
	// Older ramdisks do not tell the driver.
	begins := func(prefix string) bool { return strings.HasPrefix(i.Name, prefix) }
	mayBeUSB := begins("enx") || strings.Contains(i.Name, "u") // which spares most names the costlier test
	return slices.Contains(internalNames, i.Name) || slices.ContainsFunc(internalPrefixes, begins) || mayBeUSB && usbName.MatchString(i.Name)
}

// IsPCI reports whether the report shows that the interface is a PCI function.
func (i Interface) IsPCI() bool { return i.Vendor != "" || pciAddress.MatchString(i.PCIAddress) }

// Medium returns "infiniband" or "wireless" for a link that carries no LLDP, and "" for Ethernet.
func (i Interface) Medium() string {
	switch {
	case i.ClientID != "", strings.Contains(i.Driver, "ipoib"), i.Driver == "hfi1", infiniBandName.MatchString(i.Name):
		return "infiniband"
	case strings.HasPrefix(i.Name, "wl"), strings.HasPrefix(i.Name, "ww"):
		return "wireless"
	}
	return ""
}

var (
	infiniBandName = regexp.MustCompile(`^(ib[opsP]?|opa)\d`)
	pciAddress     = regexp.MustCompile(`^((?:[0-9a-fA-F]{4,}:)?([0-9a-fA-F]{2})):[0-9a-fA-F]{2}\.\d+$`)
	// functionName matches the names that systemd, biosdevname and Dell's BMC give to a card's functions.
	functionName = regexp.MustCompile(`^(en\w*s\d+)f\d+(?:n\w+|d\d+)?$|^((?:em|p\d+p)\d+)_\d+$|^(NIC\.\w+\.\w+-\d+)-\d+$`)
)

// Card returns a value that the functions of one card share, or "" if the report does not tell.
// A partitioned port (NPAR, FlexNIC) shows as several functions, which all have the one cable.
func (i Interface) Card() string {
	if match := pciAddress.FindStringSubmatch(i.PCIAddress); match != nil {
		if match[2] == "00" { // The root bus holds many devices.
			device, _, _ := strings.Cut(i.PCIAddress, ".")
			return device
		}
		return match[1] // A card with over eight functions takes several device numbers.
	}
	if match := functionName.FindStringSubmatch(i.Name); match != nil {
		return strings.Join(match[1:], "")
	}
	return ""
}
