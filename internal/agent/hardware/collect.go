//go:build linux

// Package hardware finds out what the Linux machine it runs on is made of, and how its parts are. It reads
// /proc and /sys and needs no other program, as the ramdisk has none, not even udev.
package hardware

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"slices"
	"time"

	"muster/internal/agent"
	"muster/internal/agent/hardware/bmc"
	"muster/internal/hardware/health"
	"muster/internal/hardware/inventory"
)

// Options say how to collect. The waits run side by side, and 0 turns one off.
type Options struct {
	BootInterface string        // BOOTIF, if the machine was booted from the network
	LLDPTimeout   time.Duration // how long to listen on each link for its switch
	LinkWait      time.Duration // how long a NIC without a link may take to get one
	DiskWait      time.Duration // how long late disks may take to appear
}

// Collect describes this machine. It returns within a bound, and the report names what could not be read.
// What only root may read is left out for other users.
func Collect(ctx context.Context, options Options) agent.Report {
	c := &collector{root: "/", options: options, limit: readLimit}
	return c.collect(ctx)
}

// collector gathers one report.
type collector struct {
	root    tree
	options Options
	limit   time.Duration // for each read
	unread  []inventory.Unread
}

// The lists in Unread that no comparison needs to know of, since a missing value is no change.
const (
	listSystem     = "system"
	listSecureBoot = "secure_boot"
	listNUMA       = "numa_topology"
	listBMC        = "bmc"
	listLLDP       = "lldp"
	listAddresses  = "addresses"
	listNICDetails = "details"
)

func (c *collector) collect(ctx context.Context) agent.Report {
	// The BMC is slow, so it is read during the waits.
	var (
		identity  bmc.Identity
		bmcErr    error
		bmcHealth health.Readings
		bmcIsRead = make(chan struct{})
	)
	go func() {
		defer close(bmcIsRead)
		identity, bmcErr = withBMC(ctx, c.root, bmc.Identify)
		bmcHealth = c.root.bmcHealth(ctx)
	}()
	neighbours := c.awaitLateParts(ctx)

	found, pci := c.inventory(ctx)
	// The addresses come first, since a driver that hangs holds a lock that reading them needs.
	c.addToNICs(ctx, found.Interfaces, listAddresses, withAddresses)
	c.addToNICs(ctx, found.Interfaces, listNICDetails, c.root.withDetails)
	for i, nic := range found.Interfaces {
		found.Interfaces[i].LLDP = neighbours[nic.Name]
	}
	nics := slices.Clone(found.Interfaces)
	numa := start(ctx, c, listNUMA, func() (*inventory.NUMATopology, error) { return c.root.numa(nics), nil })()
	hostHealth := c.root.hostHealth(ctx, c.limit, found)

	<-bmcIsRead
	found.BMCAddress = identity.Address
	found.BMCMAC = identity.MAC
	found.BMCFirmware = identity.Firmware
	// A user who may not open the BMC's device knows that.
	if !errors.Is(bmcErr, errNoBMC) && os.Geteuid() == 0 {
		c.noteUnread(listBMC, "", bmcErr)
	}

	report := agent.NewReport("muster-agent", found, pci)
	report.AddNUMA(numa)
	report.Health = new(joinReadings(hostHealth, bmcHealth))
	report.Unread = c.unread
	return report
}

// awaitLateParts waits for disks and links, and returns the LLDP frames that came meanwhile.
func (c *collector) awaitLateParts(ctx context.Context) map[string][]inventory.TLV {
	o := c.options
	disks := begin(ctx, o.DiskWait+c.limit, func() (struct{}, error) { return struct{}{}, c.root.awaitDisks(ctx, o.DiskWait) })
	neighbours, err := guarded(ctx, o.LinkWait+o.LLDPTimeout+c.limit, func() (map[string][]inventory.TLV, error) {
		return linkWatch{options: o, nics: c.root.interfaces, listen: listenLLDP}.run(ctx), nil
	})
	c.noteUnread(listLLDP, "", err)
	if _, waitErr := disks(); waitErr != nil {
		// The drive may have come up since, while the links were waited for.
		if starting, err := guarded(ctx, c.limit, infallible(c.root.startingDisks)); err != nil || len(starting) > 0 {
			c.noteUnread(inventory.ListDisks, "", waitErr)
		}
	}
	return neighbours
}

func (c *collector) inventory(ctx context.Context) (inventory.Inventory, []inventory.PCIDevice) {
	t := c.root
	var (
		cpu        = start(ctx, c, inventory.ListProcessors, t.cpu)
		memory     = start(ctx, c, inventory.ListModules, t.memory)
		disks      = start(ctx, c, inventory.ListDisks, listing(t, "sys/block", t.disks))
		nics       = start(ctx, c, inventory.ListInterfaces, listing(t, "sys/class/net", t.interfaces))
		pci        = start(ctx, c, inventory.ListPCIDevices, infallible(t.pciDevices))
		vendor     = start(ctx, c, listSystem, infallible(t.vendor))
		secureBoot = start(ctx, c, listSecureBoot, infallible(t.secureBoot))
	)
	found := inventory.Inventory{
		CPU:          cpu(),
		Memory:       memory(),
		Disks:        disks(),
		Interfaces:   nics(),
		SystemVendor: vendor(),
		Boot:         inventory.Boot{CurrentBootMode: t.bootMode(), PXEInterface: c.options.BootInterface, SecureBoot: secureBoot()},
		TPM:          t.tpm(),
	}
	found.CPU.Architecture = architecture()
	if name, _ := os.Hostname(); name != "(none)" { // the kernel's word for unset
		found.Hostname = name
	}
	return found, pci()
}

// addToNICs adds something to each NIC. One for which that fails stays as it is.
func (c *collector) addToNICs(ctx context.Context, nics []inventory.Interface, list string, add func(inventory.Interface) inventory.Interface) {
	var results []func() (inventory.Interface, error)
	for _, nic := range nics {
		results = append(results, begin(ctx, c.limit, func() (inventory.Interface, error) { return add(nic), nil }))
	}
	for i, result := range results {
		detailed, err := result()
		c.noteUnread(list, nics[i].Name, err)
		if err == nil {
			nics[i] = detailed
		}
	}
}

// start begins to read one list, and returns the function that waits for it. If it fails, that notes it as unread.
func start[T any](ctx context.Context, c *collector, list string, read func() (T, error)) func() T {
	result := begin(ctx, c.limit, read)
	return func() T {
		value, err := result()
		c.noteUnread(list, "", err)
		return value
	}
}

func (c *collector) noteUnread(list, part string, err error) {
	if err == nil {
		return
	}
	slog.Warn("a part could not be read", "list", list, "part", part, "error", err)
	c.unread = append(c.unread, inventory.Unread{List: list, Path: part, Whole: part == "", Reason: err.Error()})
}

func infallible[T any](read func() T) func() (T, error) {
	return func() (T, error) { return read(), nil }
}

// listing fails if the directory cannot be listed, which read would take for an empty one.
func listing[T any](t tree, dir string, read func() []T) func() ([]T, error) {
	return func() ([]T, error) {
		if _, err := os.ReadDir(string(t.at(dir))); err != nil {
			return nil, err
		}
		return read(), nil
	}
}
