package ramdisk

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

// Entry is what a boot loader is to start.
type Entry struct {
	Kernel      string // where the loader finds it: a URL for iPXE, a path for GRUB
	Ramdisk     string // likewise
	BootMAC     string // by default, that of the NIC which the loader came by
	CallbackURL string
	ExtraParams string // they come last, so they win
}

// Both loaders try a failed fetch again, as the service may be restarting.
const (
	ipxeScript = `#!ipxe
:again
imgfree
kernel --name kernel --timeout 60000 %s initrd=ramdisk BOOTIF=%s %s || goto failed
initrd --name ramdisk --timeout 60000 %s || goto failed
boot ||
:failed
sleep 5
goto again
`
	grubConfig = `while true; do
  if linux %s BOOTIF=%s %s; then
    if initrd %s; then boot; fi
  fi
  sleep 5
done
`
)

// kernelParam matches one parameter. As for the kernel, double quotes protect spaces.
var kernelParam = regexp.MustCompile(`(?:"[^"]*"|\S)+`)

// KernelParams are the parameters apart from BOOTIF.
func (e Entry) KernelParams() []string {
	params := []string{
		"ipa-inspection-callback-url=" + e.CallbackURL,
		"ipa-inspection-collectors=default,logs,pci-devices",
		"ipa-collect-lldp=1",
	}
	return append(params, kernelParam.FindAllString(e.ExtraParams, -1)...)
}

// IPXEScript boots the entry. Relative URLs are relative to the script's own.
func (e Entry) IPXEScript() string {
	// In iPXE, netX is the NIC that was opened last, which is the one that got the lease.
	return fmt.Sprintf(ipxeScript, e.Kernel, cmp.Or(e.BootMAC, "${netX/mac}"), strings.Join(e.KernelParams(), " "), e.Ramdisk)
}

// GRUBConfig is a grub.cfg that boots the entry at once.
func (e Entry) GRUBConfig() string {
	params := e.KernelParams()
	for i, param := range params {
		// GRUB itself puts double quotes around a parameter with spaces, and would escape ours.
		params[i] = grubQuote(strings.ReplaceAll(param, `"`, ""))
	}
	return fmt.Sprintf(grubConfig, grubQuote(e.Kernel), cmp.Or(e.BootMAC, "${net_default_mac}"), strings.Join(params, " "), grubQuote(e.Ramdisk))
}

// grubQuote keeps GRUB from reading the ;, & or $ in a word.
func grubQuote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }
