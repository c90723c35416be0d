//go:build linux

// Package smart asks NVMe and SATA drives for their SMART data. It opens them read-only, and sends only commands that read.
package smart

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"muster/internal/hardware/health"
)

// page is what each of the commands returns.
type page [512]byte

// commandTimeout is long, since the kernel resets a drive whose command times out. A caller may give up sooner.
const commandTimeout = time.Minute

// nvmeCommand is the kernel's struct nvme_passthru_cmd.
type nvmeCommand struct {
	opcode     uint8
	_          [3]byte
	namespace  uint32
	_          [16]byte
	data       uint64
	_          uint32
	dataLength uint32
	dword10    uint32
	_          [5]uint32
	timeoutMS  uint32
	_          uint32
}

// ReadNVMe returns the SMART log page of the controller that a namespace, such as /dev/nvme0n1, belongs to.
func ReadNVMe(device string) (*health.NVMeHealth, error) {
	const (
		adminIoctl    = 0xc0484e41
		getLogPage    = 0x02
		smartLog      = 0x02
		allNamespaces = 0xffffffff
	)
	log := new(page)
	var pinner runtime.Pinner // The command holds the page's address as a plain number.
	pinner.Pin(log)
	defer pinner.Unpin()
	lastDword := uint32(len(log)/4 - 1)
	command := nvmeCommand{
		opcode:     getLogPage,
		namespace:  allNamespaces,
		data:       uint64(uintptr(unsafe.Pointer(log))),
		dataLength: uint32(len(log)),
		dword10:    lastDword<<16 | smartLog,
		timeoutMS:  uint32(commandTimeout.Milliseconds()),
	}
	status, err := ioctl(device, adminIoctl, unsafe.Pointer(&command))
	if err != nil {
		return nil, err
	}
	if status != 0 {
		return nil, fmt.Errorf("the drive refused to give its SMART log (NVMe status %#x)", status)
	}
	return parseNVMe(log)
}

func parseNVMe(log *page) (*health.NVMeHealth, error) {
	if *log == (page{}) {
		return nil, errors.New("the drive's SMART log is empty")
	}
	found := &health.NVMeHealth{
		CriticalWarning: new(int64(log[0])),
		AvailableSpare:  new(int64(log[3])),
		SpareThreshold:  new(int64(log[4])),
		PercentageUsed:  new(int64(log[5])),
		PowerOnHours:    new(counter128(log[128:])),
		MediaErrors:     new(counter128(log[160:])),
	}
	if kelvin := binary.LittleEndian.Uint16(log[1:]); kelvin != 0 {
		found.TemperatureCelsius = new(int64(kelvin) - 273)
	}
	return found, nil
}

// counter128 reads a 128-bit counter, up to the largest number that every reader of JSON keeps exactly.
func counter128(field []byte) int64 {
	const largest = 1<<53 - 1
	count := binary.LittleEndian.Uint64(field)
	if binary.LittleEndian.Uint64(field[8:]) != 0 {
		count = math.MaxUint64
	}
	return int64(min(count, largest))
}

func ioctl(device string, request uintptr, argument unsafe.Pointer) (result uintptr, err error) {
	file, err := os.OpenFile(device, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	result, _, errno := unix.Syscall(unix.SYS_IOCTL, file.Fd(), request, uintptr(argument))
	if errno != 0 {
		return 0, fmt.Errorf("the command did not reach the drive: %w", errno)
	}
	return result, nil
}
