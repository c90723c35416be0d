package netboot

import (
	"fmt"
	"strings"

	"github.com/insomniacslk/dhcp/dhcpv4"
	"github.com/insomniacslk/dhcp/iana"

	"muster/internal/boot/ramdisk"
)

// What firmware's option 60 begins with. A reply repeats it, to say that it names something to boot.
const (
	pxeClass  = "PXEClient"
	httpClass = "HTTPClient"
)

// firmware is a way to boot from the network.
type firmware string

const (
	bios     firmware = "BIOS PXE"
	uefiPXE  firmware = "UEFI PXE"
	uefiHTTP firmware = "UEFI HTTP boot"
)

// client is the program on a machine that asks.
type client struct {
	class    string // pxeClass or httpClass; empty for what does not boot, such as the ramdisk
	code     iana.Arch
	firmware firmware // empty if the code is none that we know
	arch     ramdisk.Arch
	// isIPXE is set for any iPXE, and runsScripts for one that can fetch our script and start a kernel.
	isIPXE, runsScripts bool
}

// architectures has the codes of option 93. The standard swapped 7 and 9, so firmware sends either.
var architectures = map[iana.Arch]client{
	0:  {firmware: bios, arch: ramdisk.X86_64},
	7:  {firmware: uefiPXE, arch: ramdisk.X86_64},
	9:  {firmware: uefiPXE, arch: ramdisk.X86_64},
	11: {firmware: uefiPXE, arch: ramdisk.ARM64},
	16: {firmware: uefiHTTP, arch: ramdisk.X86_64},
	19: {firmware: uefiHTTP, arch: ramdisk.ARM64},
}

func clientOf(message *dhcpv4.DHCPv4) client {
	var class string
	switch vendorClass := message.ClassIdentifier(); {
	case strings.HasPrefix(vendorClass, pxeClass):
		class = pxeClass
	case strings.HasPrefix(vendorClass, httpClass):
		class = httpClass
	default:
		return client{}
	}
	var code iana.Arch // Old BIOS ROMs send none.
	if codes := message.ClientArch(); len(codes) > 0 {
		code = codes[0]
	}
	c := architectures[code]
	c.class = class
	c.code = code
	c.isIPXE, c.runsScripts = ipxeFeatures(message)
	return c
}

// ipxeFeatures reads option 175, in which iPXE lists what it was built with. Some NICs' ROMs are an iPXE that has only TFTP.
func ipxeFeatures(message *dhcpv4.DHCPv4) (isIPXE, runsScripts bool) {
	const (
		http    = 19
		bzImage = 24
		efi     = 36
	)
	list := message.Options.Get(dhcpv4.OptionEtherboot)
	if len(list) == 0 {
		saysSo := string(message.Options.Get(dhcpv4.OptionUserClassInformation)) == "iPXE"
		return saysSo, saysSo
	}
	features := dhcpv4.Options{}
	_ = features.FromBytes(list) // What comes before a malformed part still counts.
	has := func(feature uint8) bool { return features.Has(dhcpv4.GenericOptionCode(feature)) }
	return true, has(http) && (has(bzImage) || has(efi))
}

func (c client) boots() bool { return c.class != "" }

// describe ends a sentence that begins "It asked".
func (c client) describe() string {
	switch {
	case !c.boots():
		return "for an address"
	case c.firmware == "":
		return fmt.Sprintf("to boot architecture %d", c.code)
	case c.isIPXE:
		return fmt.Sprintf("to boot %s by %s, with iPXE", c.arch, c.firmware)
	}
	return fmt.Sprintf("to boot %s by %s", c.arch, c.firmware)
}
