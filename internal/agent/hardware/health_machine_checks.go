//go:build linux

package hardware

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"muster/internal/hardware/health"
)

// machineCheckLine finds the status of a bank in the three forms that the kernel logs it in:
// its own, that of Intel's EDAC drivers, and that of AMD's decoder.
var machineCheckLine = regexp.MustCompile(`(?:CPU \d+: Machine Check[^:]*: \w+ Bank -?\d+: |MC\d+_STATUS\[[^\]]*\]: )(?:0x)?([0-9a-f]{16})\b`)

func (t tree) machineChecks() (health.Readings, error) {
	if !t.has("sys/devices/system/machinecheck/machinecheck0") {
		return health.Readings{}, errors.New("the kernel does not watch this processor for machine checks")
	}
	log, err := KernelLog()
	if err != nil {
		return health.Readings{}, fmt.Errorf("the kernel's log cannot be read: %w", err)
	}
	return health.Readings{MachineChecks: countMachineChecks(string(log))}, nil
}

// KernelLog returns the kernel's log, or the last MiB of it.
func KernelLog() ([]byte, error) {
	text := make([]byte, 1<<20)
	n, err := unix.Klogctl(unix.SYSLOG_ACTION_READ_ALL, text)
	if err != nil {
		return nil, err
	}
	return text[:n], nil
}

func countMachineChecks(log string) *health.MachineChecks {
	const (
		uncorrected    = 1 << 61
		enabled        = 1 << 60
		contextCorrupt = 1 << 57
		maxLines       = 5
	)
	found := &health.MachineChecks{}
	for line := range strings.Lines(log) {
		if !strings.Contains(line, "Machine Check") && !strings.Contains(line, "_STATUS[") {
			continue // The pattern is slow over a whole log.
		}
		match := machineCheckLine.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		status, _ := strconv.ParseUint(match[1], 16, 64) // The pattern allows only 16 digits.
		switch {
		case status&(contextCorrupt|enabled) == contextCorrupt:
			// No kernel survives that, and it came before reporting was on. Many firmwares leave such a record at every start.
			continue
		case status&uncorrected != 0:
			found.Uncorrected++
		default:
			found.Corrected++
		}
		if len(found.Lines) < maxLines {
			found.Lines = append(found.Lines, strings.TrimSpace(line))
		}
	}
	return found
}
