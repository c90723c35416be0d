//go:build linux

package hardware

import (
	"unsafe"

	"golang.org/x/sys/unix"

	"muster/internal/hardware/inventory"
)

// askDriver returns a NIC's firmware version and its transceiver. Many drivers can tell neither, so a refusal is no error.
func askDriver(nic string) (firmware string, optics inventory.Optics) {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return "", optics
	}
	defer unix.Close(socket)
	if info, err := unix.IoctlGetEthtoolDrvinfo(socket, nic); err == nil {
		firmware = inventory.Known(unix.ByteSliceToString(info.Fw_version[:]))
	}
	return firmware, parseOptics(readTransceiver(socket, nic))
}

// readTransceiver returns the first page of a transceiver's memory, or nil.
func readTransceiver(socket int, nic string) []byte {
	// These are the kernel's struct ethtool_eeprom and struct ifreq.
	type eeprom struct {
		command, _, _, length uint32
		data                  [opticsPageLength]byte
	}
	var request struct {
		name   [unix.IFNAMSIZ]byte
		eeprom *eeprom
		_      [16]byte
	}
	copy(request.name[:unix.IFNAMSIZ-1], nic)
	request.eeprom = &eeprom{command: unix.ETHTOOL_GMODULEEEPROM, length: opticsPageLength}
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(socket), unix.SIOCETHTOOL, uintptr(unsafe.Pointer(&request))); errno != 0 {
		return nil
	}
	return request.eeprom.data[:]
}
