package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"muster/api/client"
	"muster/internal/hardware/inventory"
	"muster/internal/platform/fault"
	"muster/internal/run"
)

// machine is all that show prints.
type machine struct {
	client.NodeSummary
	Inventory  *inventory.Inventory  `json:"inventory"` // null until a report has been processed
	PCIDevices []inventory.PCIDevice `json:"pci_devices"`
	Warnings   []string              `json:"warnings"`

	nics []inventory.NIC
}

func showCommand() *cobra.Command {
	return withSource(bestSource, clientCommand(&cobra.Command{
		Use:   "show NODE",
		Short: "Show a node's hardware",
		Args:  cobra.ExactArgs(1),
	}, func(s session, args []string) error {
		m, err := s.readMachine(args[0])
		if err != nil {
			return err
		}
		return s.print(m, func() error { return s.printMachine(m) })
	}))
}

func (s session) readMachine(ident string) (machine, error) {
	summary, err := s.api.Node(s.ctx, ident)
	if err != nil {
		return machine{}, err
	}
	m := machine{NodeSummary: summary, PCIDevices: []inventory.PCIDevice{}, Warnings: []string{}}
	if m.Inspection == nil {
		return m, nil // It was never inspected.
	}
	timeline, err := s.api.Timeline(s.ctx, m.UUID, "")
	if err != nil {
		return machine{}, err
	}
	for _, event := range timeline.Events {
		if event.Level == run.Warning {
			m.Warnings = append(m.Warnings, event.Message)
		}
	}
	data, err := s.api.Data(s.ctx, m.UUID, s.source)
	if errors.Is(err, fault.NotFound) {
		return m, nil // No report has been processed yet.
	}
	if err != nil {
		return machine{}, err
	}
	report, err := inventory.Parse(data)
	if err != nil {
		return machine{}, err
	}
	m.Inventory = &report.Inventory
	m.PCIDevices = append(m.PCIDevices, report.PCIDevices...)
	m.nics = report.NICs()
	return m, nil
}

func (s session) printMachine(m machine) error {
	rows := [][]string{
		{"Node", fmt.Sprintf("%s (%s)", m.Label(), m.UUID)},
		{"State", joined(string(m.ProvisionState), string(m.PowerState), "driver "+m.Driver)},
		{"Inspection", describeRun(m.NodeSummary)},
	}
	add := func(label string, values ...string) {
		for _, value := range values {
			if value != "" {
				rows = append(rows, []string{label, value})
				label = "" // Only the first row of a group is labelled.
			}
		}
	}
	if m.Maintenance {
		add("Maintenance", joined("yes", m.MaintenanceReason))
	}
	if inv := m.Inventory; inv != nil {
		vendor := inv.SystemVendor
		add("Model", strings.TrimSpace(vendor.Manufacturer+" "+vendor.ProductName))
		add("Serial", vendor.SerialNumber)
		add("Firmware", joined(strings.TrimSpace(vendor.Firmware.Vendor+" "+vendor.Firmware.Version), inv.Boot.CurrentBootMode))
		add("CPU", describeCPU(inv.CPU))
		add("Memory", describeMemory(inv.Memory))
		report := inventory.Report{Inventory: *inv}
		add("BMC", joined(report.BMCAddresses()...))
		add("Disks", describe(inv.Volumes(), describeDisk)...)
		add("NICs", describe(m.nics, describeNIC)...)
		cards := slices.DeleteFunc(m.PCIDevices, inventory.PCIDevice.IsPlatform)
		add("Cards", describe(cards, describeCard)...)
	}
	capabilities, _ := m.Properties["capabilities"].(string)
	add("Capabilities", strings.ReplaceAll(capabilities, ",", ", "))
	add("Traits", joined(m.Traits...))
	add("Warnings", m.Warnings...)
	return s.table(nil, rows)
}

func describeRun(n client.NodeSummary) string {
	if n.Inspection == nil {
		return "never inspected; run muster inspect " + n.Label()
	}
	started, _ := timesOf(n)
	return joined(stateOf(n), "started "+started, errorOf(n))
}

func describeCPU(cpu inventory.CPU) string {
	var threads string
	switch {
	case cpu.Count == 1:
		threads = "1 thread"
	case cpu.Count > 1:
		threads = fmt.Sprintf("%d threads", cpu.Count)
	}
	return joined(cpu.ModelName, threads, cpu.Architecture)
}

func describeMemory(memory inventory.Memory) string {
	switch {
	case memory.PhysicalMB > 0:
		return inventory.InGiB(memory.PhysicalMB) + " GiB"
	case memory.Total > 0:
		return inventory.InGiB(memory.Total>>20) + " GiB usable"
	}
	return "unknown"
}

func describeDisk(d inventory.Disk) string {
	medium := "SSD"
	if d.Rotational {
		medium = "HDD"
	}
	return joined(d.Name, inventory.Capacity(d.Size)+" "+medium, d.Model, d.Serial)
}

func describeCard(d inventory.PCIDevice) string {
	return joined(d.Bus, d.Kind(), d.Model())
}

func describeNIC(nic inventory.NIC) string {
	link := "no link"
	if nic.HasCarrier {
		link = "link up"
	}
	neighbour := cmp.Or(nic.Neighbour.SystemName(), nic.Neighbour.ChassisID()) + " " + nic.Neighbour.PortID()
	return joined(nic.Name, nic.MAC(), link, nic.IPv4Address, strings.TrimSpace(neighbour))
}

func describe[T any](items []T, as func(T) string) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = as(item)
	}
	return texts
}

// joined lists the parts that are not empty, with commas between them.
func joined(parts ...string) string {
	var known []string
	for _, part := range parts {
		if part != "" {
			known = append(known, part)
		}
	}
	return strings.Join(known, ", ")
}
