package netboot

import (
	"cmp"
	"fmt"
	"net/netip"
	"strings"

	"muster/internal/boot/ramdisk"
	"muster/internal/config"
)

// loaders chooses what each client boots. Nothing in a request says whether Secure Boot
// is on, so UEFI gets the signed loaders wherever they can work.
type loaders struct {
	dir      ramdisk.Dir
	boot     config.Boot
	settings config.Netboot
	address  netip.Addr
}

// bootFile returns the name for a DHCP reply, or "" for a client that does not boot.
func (l loaders) bootFile(r request) (string, error) {
	c := r.client
	if !c.boots() {
		return "", nil
	}
	if c.firmware == "" {
		return "", fmt.Errorf("there is no boot loader for its architecture, %d in DHCP's option 93; set it to boot x86-64 or arm64 by 64-bit UEFI", c.code)
	}
	if err := l.require(c.arch, ramdisk.Kernel, ramdisk.Ramdisk); err != nil {
		return "", err
	}
	dir := string(c.arch) + "/" + dashed(r.mac) + "/"
	file, err := l.firstFile(c.arch, c.firmware)
	switch {
	case c.runsScripts && file == ramdisk.Shim && l.dir.Has(c.arch, ramdisk.ISO):
		// We gave this machine no iPXE, so it is the NIC's own, which can run with Secure Boot on.
		return l.url(httpPrefix + dir + romScriptName), nil
	case c.runsScripts: // Given a loader, iPXE would load itself for ever.
		return l.url(scriptPath(c.arch, r.mac)), nil
	case err != nil:
		return "", err
	}
	path := dir + string(file)
	switch {
	case c.firmware == uefiHTTP:
		return l.url(httpPrefix + path), nil
	case c.isIPXE: // It would look for a bare name beside its last URL.
		return "tftp://" + l.address.String() + "/" + path, nil
	}
	return path, nil
}

// dashed is for names and URLs, in which iPXE would read a colon as the end of a scheme.
func dashed(mac string) string { return strings.ReplaceAll(mac, ":", "-") }

func scriptPath(arch ramdisk.Arch, mac string) string {
	return "/boot/inspect.ipxe?mac=" + dashed(mac) + "&arch=" + string(arch)
}

func (l loaders) url(path string) string {
	return fmt.Sprintf("http://%s:%d%s", l.address, l.settings.HTTPPort, path)
}

// firstFile returns the best file that is there for the firmware to start. The error is about the best.
func (l loaders) firstFile(arch ramdisk.Arch, kind firmware) (file ramdisk.File, err error) {
	for _, chain := range l.chains(kind) {
		missing := l.require(arch, chain...)
		if missing == nil {
			return chain[0], nil
		}
		err = cmp.Or(err, missing)
	}
	return "", err
}

// chains lists the ways to boot, best first. Each is the files that it needs, in the order of their use.
func (l loaders) chains(kind firmware) [][]ramdisk.File {
	if kind == bios {
		return [][]ramdisk.File{{ramdisk.IPXEBIOS}}
	}
	ipxe := []ramdisk.File{ramdisk.IPXEUEFI}
	grub := []ramdisk.File{ramdisk.Shim, ramdisk.NetGRUB}
	if kind == uefiHTTP {
		grub = []ramdisk.File{ramdisk.ISO} // The signed GRUB cannot fetch by HTTP, so all comes in one image.
	}
	// GRUB asks only the server that gave the address for its configuration, and boots only the directory's kernel.
	grubMayFail := (l.settings.IsProxy() && kind == uefiPXE) || l.boot.Kernel != ""
	switch {
	case l.settings.UEFILoader == "grub":
		return [][]ramdisk.File{grub}
	case l.settings.UEFILoader == "ipxe":
		return [][]ramdisk.File{ipxe}
	case grubMayFail:
		return [][]ramdisk.File{ipxe, grub}
	}
	return [][]ramdisk.File{grub, ipxe}
}

func (l loaders) require(arch ramdisk.Arch, files ...ramdisk.File) error {
	for _, file := range files {
		if _, err := l.dir.Path(arch, file); err != nil {
			return err
		}
	}
	return nil
}

// entry is what GRUB is to boot for a machine.
func (l loaders) entry(mac string) ramdisk.Entry {
	return ramdisk.Entry{BootMAC: mac, CallbackURL: cmp.Or(l.boot.CallbackURL, l.url("/v1/continue")), ExtraParams: l.boot.KernelParams}
}

// offered says how each architecture boots, and which ways fail, or fail with Secure Boot on, for lack of a file.
func (l loaders) offered() (ways, gaps []string) {
	for _, arch := range l.dir.Archs() {
		var kinds []string
		for _, kind := range []firmware{bios, uefiPXE, uefiHTTP} {
			if kind == bios && arch != ramdisk.X86_64 {
				continue
			}
			file, err := l.firstFile(arch, kind)
			if err != nil {
				gaps = append(gaps, fmt.Sprintf("%s cannot boot by %s: %v", arch, kind, err))
				continue
			}
			kinds = append(kinds, string(kind))
			if missing := l.require(arch, l.chains(kind)[0]...); missing != nil && file == ramdisk.IPXEUEFI {
				gaps = append(gaps, fmt.Sprintf("%s boots by %s only with Secure Boot off: %v", arch, kind, missing))
			}
		}
		if len(kinds) > 0 {
			ways = append(ways, fmt.Sprintf("%s by %s", arch, strings.Join(kinds, ", ")))
		}
	}
	return ways, gaps
}
