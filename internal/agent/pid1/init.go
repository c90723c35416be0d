//go:build linux

// Package pid1 is the ramdisk's init: it readies the machine, reports, and waits to be powered off.
package pid1

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"muster/internal/agent"
	"muster/internal/agent/hardware"
)

// maxLogBytes bounds the agent's log in the report.
const maxLogBytes = 1 << 20

// IsRamdisk reports whether the kernel started this process as its init.
// The first process of a container has the same ID, but finds /proc mounted.
func IsRamdisk() bool {
	_, err := os.Stat("/proc/self")
	return os.Getpid() == 1 && err != nil
}

// Run never returns, since the kernel panics without its init.
func Run() {
	log := &logBuffer{}
	slog.SetDefault(slog.New(slog.NewTextHandler(io.MultiWriter(log, os.Stdout), nil)))
	if err := inspect(context.Background(), log); err != nil {
		slog.Error("the inspection failed", "error", err)
	}
	slog.Info("waiting to be powered off")
	for {
		time.Sleep(time.Hour)
	}
}

func inspect(ctx context.Context, log *logBuffer) error {
	if err := errors.Join(mount("proc", "/proc"), mount("sysfs", "/sys"), mount("devtmpfs", "/dev")); err != nil {
		return err
	}
	cmdline, err := os.ReadFile("/proc/cmdline")
	if err != nil {
		return err
	}
	params := parseParams(string(cmdline))
	if err := params.callback.Check(); err != nil {
		return fmt.Errorf("kernel parameter ipa-inspection-callback-url: %w", err)
	}

	drivers, err := newLoader()
	if err != nil {
		return err
	}
	watchCtx, stopWatching := context.WithCancel(ctx)
	defer stopWatching()
	if !closesWithin(searchTimeout, drivers.watch(watchCtx)) {
		slog.Warn("drivers are still loading; going on")
	}
	mountFirmwareVariables()
	pollMachineChecksOften()

	linksUp := time.Now()
	links := &network{
		bootMAC:      params.bootMAC(),
		needs:        familiesOf(params.callback.URLs),
		resolvers:    newResolvers("/etc/resolv.conf"),
		static:       params.static,
		callbackURLs: params.callback.URLs,
		probeTimeout: probeTimeout,
	}
	hasAddress := closesWithin(params.dhcpWait, links.start(ctx))
	if !hasAddress {
		slog.Warn("no address yet; going on, and still asking")
	}
	params.collect.LinkWait = max(params.collect.LinkWait-time.Since(linksUp), 0)

	slog.Info("collecting the inventory")
	report := hardware.Collect(ctx, params.collect)
	report.Unread = append(report.Unread, drivers.unread()...)
	if hasAddress { // Otherwise the NIC's driver may be still to come.
		stopWatching()
	}
	slog.Info("collected the inventory")
	report.Logs = log.archive()
	uuid, err := params.callback.DeliverAndTest(ctx, report, tester{log: log})
	if err != nil {
		return err
	}
	slog.Info("the report was accepted", "node", uuid)
	return nil
}

func mount(kind, dir string) error {
	if err := unix.Mount(kind, dir, kind, 0, ""); err != nil {
		return fmt.Errorf("mount %s: %w", dir, err)
	}
	return nil
}

// mountFirmwareVariables shows whether Secure Boot is on. It fails on a machine that did not boot by UEFI.
func mountFirmwareVariables() {
	const dir = "/sys/firmware/efi/efivars"
	if err := unix.Mount("efivarfs", dir, "efivarfs", unix.MS_RDONLY, ""); err != nil && !errors.Is(err, unix.ENOENT) {
		slog.Warn("the firmware's variables cannot be read", "error", err)
	}
}

// pollMachineChecksOften has corrected errors logged within a second. By default the kernel looks every five minutes.
func pollMachineChecksOften() {
	// The setting is shared by all processors. Without the file, the report says that machine checks were not measured.
	_ = os.WriteFile("/sys/devices/system/machinecheck/machinecheck0/check_interval", []byte("1"), 0)
}

func kernelLog() []byte {
	text, err := hardware.KernelLog()
	if err != nil {
		return []byte(err.Error())
	}
	return text
}

// logBuffer keeps the first part of the agent's log, for the report.
type logBuffer struct {
	mu    sync.Mutex
	lines []byte
}

func (b *logBuffer) Write(line []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.lines) < maxLogBytes {
		b.lines = append(b.lines, line...)
	}
	return len(line), nil
}

// archive packs this log and the kernel's, for a report.
func (b *logBuffer) archive() []byte {
	return agent.Archive(map[string][]byte{
		"muster-agent.log": b.text(),
		"dmesg":            kernelLog(),
	})
}

func (b *logBuffer) text() []byte {
	b.mu.Lock()
	defer b.mu.Unlock()
	return bytes.Clone(b.lines)
}
