package netboot

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"muster/internal/boot/ramdisk"
	"muster/internal/node"
	"muster/internal/run"
)

// A machine's files are named ARCH/MAC/FILE. So each request says whose it is, also behind
// a proxy, which knows no addresses. No part of a name reaches the file system.

const (
	grubConfigName = "grub.cfg"
	// The signed GRUB asks for this one name on every machine. The reply sends it on to the machine's own.
	firstGRUBConfigName = "grub/" + grubConfigName
	firstGRUBConfig     = "configfile /${grub_cpu}/${net_default_mac}/" + grubConfigName + "\n"

	// With Secure Boot on, iPXE can start the kernel only through shim, and shim cannot fetch GRUB through Debian's iPXE.
	// So if the firmware refuses the kernel, this script boots the ISO. It takes the architecture, the usual script and the ISO.
	romScriptName = "rom.ipxe"
	romScript     = "#!ipxe\nkernel /boot/kernel?arch=%s && chain --replace %s ||\nsanboot --no-describe %s\n"
)

// errNoSuchFile is all that a client learns, whatever the reason.
var errNoSuchFile = errors.New("no such file")

// download is an open file, and what it means for a machine to have fetched it.
type download struct {
	io.ReadSeeker
	close func() error
	size  int64
	mac   string // empty if it is for no machine in particular
	step  string
	what  string
}

func (d download) fetched(how string) run.Event {
	return run.Event{At: run.Now(), Step: d.step, Message: d.mac + " fetched " + d.what + " by " + how}
}

// files opens the boot files for the machines that the gate admits.
type files struct {
	loaders
	gate *Gate
}

// stored are the files that are sent as they are in the boot directory.
var stored = map[ramdisk.File]struct{ step, what string }{
	ramdisk.IPXEBIOS: {run.StepBootLoader, "iPXE"},
	ramdisk.IPXEUEFI: {run.StepUnsignedLoader, "iPXE"},
	ramdisk.Shim:     {run.StepShim, "shim"},
	ramdisk.NetGRUB:  {run.StepBootLoader, "GRUB"},
	ramdisk.Kernel:   {run.StepKernel, "the kernel"},
	ramdisk.Ramdisk:  {run.StepRamdisk, "the ramdisk"},
}

func (f files) open(name string) (download, error) {
	// Firmware writes backslashes and doubled slashes, and some ends a name with the byte 255.
	parts := strings.FieldsFunc(strings.TrimSuffix(name, "\xff"), func(r rune) bool { return r == '/' || r == '\\' })
	if strings.Join(parts, "/") == firstGRUBConfigName && f.gate.isOpen() {
		return textDownload(firstGRUBConfig), nil
	}
	if len(parts) != 3 {
		return download{}, errNoSuchFile
	}
	arch, err := ramdisk.ParseArch(parts[0])
	mac, isMAC := node.ParseMAC(parts[1])
	if err != nil || !isMAC || !f.gate.admit(mac).served() {
		return download{}, errNoSuchFile
	}
	d, err := f.openFor(arch, mac, parts[2])
	d.mac = mac
	return d, err
}

func (f files) openFor(arch ramdisk.Arch, mac, name string) (download, error) {
	entry := f.entry(mac)
	switch name {
	case grubConfigName:
		dir := "/" + string(arch) + "/" + mac + "/"
		entry.Kernel = dir + string(ramdisk.Kernel)
		entry.Ramdisk = dir + string(ramdisk.Ramdisk)
		d := textDownload(entry.GRUBConfig())
		d.step = run.StepBootScript
		d.what = "GRUB's configuration"
		return d, nil
	case romScriptName:
		return textDownload(fmt.Sprintf(romScript, arch, scriptPath(arch, mac), ramdisk.ISO)), nil
	case string(ramdisk.ISO):
		image, err := f.dir.OpenISO(arch, entry)
		if err != nil {
			return download{}, err
		}
		return download{ReadSeeker: image, close: image.Close, size: image.Size(), step: run.StepBootImage, what: "the ISO"}, nil
	case arch.GRUBName():
		return f.openStored(arch, ramdisk.NetGRUB)
	}
	return f.openStored(arch, ramdisk.File(name))
}

func (f files) openStored(arch ramdisk.Arch, name ramdisk.File) (download, error) {
	meaning, isOurs := stored[name]
	if !isOurs {
		return download{}, errNoSuchFile
	}
	path, err := f.dir.Path(arch, name)
	if err != nil {
		return download{}, err
	}
	file, err := os.Open(path)
	if err != nil {
		return download{}, err
	}
	stat, err := file.Stat()
	if err != nil {
		file.Close()
		return download{}, err
	}
	return download{ReadSeeker: file, close: file.Close, size: stat.Size(), step: meaning.step, what: meaning.what}, nil
}

func textDownload(text string) download {
	return download{ReadSeeker: strings.NewReader(text), close: func() error { return nil }, size: int64(len(text))}
}
