package netboot

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/insomniacslk/dhcp/dhcpv4"
)

func TestWhatEachClientBoots(t *testing.T) {
	const (
		x86    = "x86_64/52-54-00-00-00-0a/"
		arm    = "arm64/52-54-00-00-00-0a/"
		byHTTP = "http://192.0.2.1:5051/netboot/"
		script = "http://192.0.2.1:5051/boot/inspect.ipxe?mac=52-54-00-00-00-0a&arch=x86_64"
	)
	for name, c := range map[string]struct {
		client            dhcpv4.Modifier
		settings, lacking string
		want, warning     string
	}{
		"BIOS":                    {client: booting(pxeClass, 0), want: x86 + "undionly.kpxe"},
		"BIOS without option 93":  {client: dhcpv4.WithOption(dhcpv4.OptClassIdentifier(pxeClass)), want: x86 + "undionly.kpxe"},
		"iPXE":                    {client: asIPXE(0, 19, 24), want: script},
		"iPXE in a UEFI ROM":      {client: asIPXE(7, 19, 36), want: byHTTP + x86 + "rom.ipxe"},
		"our own iPXE for UEFI":   {client: asIPXE(7, 19, 36), settings: "netboot.uefi_loader=ipxe", want: script},
		"iPXE without HTTP":       {client: asIPXE(0, 21, 24), want: "tftp://192.0.2.1/" + x86 + "undionly.kpxe"},
		"UEFI":                    {client: booting(pxeClass, 7), want: x86 + "shim.efi"},
		"UEFI as 9":               {client: booting(pxeClass, 9), want: x86 + "shim.efi"},
		"UEFI on arm64":           {client: booting(pxeClass, 11), want: arm + "shim.efi"},
		"HTTP boot":               {client: booting(httpClass, 16), want: byHTTP + x86 + "inspect.iso"},
		"HTTP boot on arm64":      {client: booting(httpClass, 19), want: byHTTP + arm + "inspect.iso"},
		"UEFI, iPXE chosen":       {client: booting(pxeClass, 7), settings: "netboot.uefi_loader=ipxe", want: x86 + "snponly.efi"},
		"HTTP boot, iPXE chosen":  {client: booting(httpClass, 16), settings: "netboot.uefi_loader=ipxe", want: byHTTP + x86 + "snponly.efi"},
		"UEFI, another ramdisk":   {client: booting(pxeClass, 7), settings: "boot.kernel=k boot.ramdisk=r", want: x86 + "snponly.efi"},
		"UEFI by proxy":           {client: booting(pxeClass, 7), settings: "netboot.mode=proxy", want: x86 + "snponly.efi"},
		"UEFI by proxy, GRUB":     {client: booting(pxeClass, 7), settings: "netboot.mode=proxy netboot.uefi_loader=grub", want: x86 + "shim.efi"},
		"arm64 by proxy":          {client: booting(pxeClass, 11), settings: "netboot.mode=proxy", want: arm + "shim.efi"},
		"HTTP boot by proxy":      {client: booting(httpClass, 16), settings: "netboot.mode=proxy", want: byHTTP + x86 + "inspect.iso"},
		"UEFI without GRUB":       {client: booting(pxeClass, 7), lacking: "x86_64/grub-net.efi", want: x86 + "snponly.efi"},
		"BIOS without iPXE":       {client: booting(pxeClass, 0), lacking: "x86_64/undionly.kpxe", warning: "it needs the package ipxe"},
		"arm64 without its files": {client: booting(pxeClass, 11), lacking: "arm64", warning: "muster ramdisk build --arch arm64"},
		"32-bit UEFI":             {client: booting(pxeClass, 6), warning: "no boot loader for its architecture, 6"},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHostOn(t, &memoryStore{}, strings.Fields(c.settings)...)
			if c.lacking != "" {
				must(t, os.RemoveAll(filepath.Join(h.dir, c.lacking)))
			}
			offer := h.ask(discover, macA, c.client)
			if c.warning != "" {
				expect(t, "the reply", offer.summary(), "silence")
				expectText(t, h.steps(), "no-loader: ", c.warning)
				return
			}
			expect(t, "the file", offer.BootFileName, c.want)
			expect(t, "its server", offer.ServerIPAddr.String(), ownAddress)
		})
	}
}

func TestMissingLoadersAreNamedAtTheStart(t *testing.T) {
	h := newHostOn(t, &memoryStore{})
	_, gaps := h.loaders.offered()
	expect(t, "gaps", len(gaps), 0)
	must(t, os.Remove(filepath.Join(h.dir, "x86_64/shim.efi")))
	must(t, os.Remove(filepath.Join(h.dir, "arm64/shim.efi")))
	_, gaps = h.loaders.offered()
	expectText(t, strings.Join(gaps, "\n"), "x86_64 boots by UEFI PXE only with Secure Boot off", "arm64 cannot boot by UEFI PXE", "shim-signed")
}
