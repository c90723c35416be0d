package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"muster/api/client"
	"muster/internal/hardware/inventory"
	"muster/internal/inspection/findings"
	"muster/internal/inspection/report"
	"muster/internal/node/finding"
	"muster/internal/platform/fault"
	"muster/internal/run"
)

// machine is all that show prints.
type machine struct {
	client.NodeSummary
	Source run.Source `json:"source,omitempty"`
	// Inventory is null until a report has been processed. A BMC's is shown as it is stored, without what is not measured.
	Inventory  any                   `json:"inventory"`
	PCIDevices []inventory.PCIDevice `json:"pci_devices"`
	BMC        any                   `json:"bmc,omitempty"` // plugin_data.bmc
	Warnings   []string              `json:"warnings"`
	Health     findings.Node         `json:"health"`
	// Findings and NotMeasured are what the verdict follows from.
	Findings    []report.Finding `json:"findings"`
	NotMeasured []finding.Gap    `json:"not_measured"`

	report *inventory.Report
}

func showCommand() *cobra.Command {
	return withSource(bestSource, clientCommand(&cobra.Command{
		Use:   "show NODE",
		Short: "Show a node's hardware, health and findings",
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
	m := machine{NodeSummary: summary, PCIDevices: []inventory.PCIDevice{}, Warnings: []string{}, Health: findings.Unmeasured(summary.UUID)}
	judged, err := s.verdictOf(m.UUID)
	if err != nil {
		return machine{}, err
	}
	m.Verdict = cmp.Or(judged.Verdict, m.Verdict)
	m.Findings = judged.Findings
	m.NotMeasured = judged.NotMeasured
	if m.Inspection == nil {
		return m, nil // It was never inspected.
	}
	timeline, err := s.api.Timeline(s.ctx, m.UUID, "")
	if err != nil {
		return machine{}, err
	}
	for _, event := range timeline.Events {
		if event.Level == run.Warning && event.Step != run.StepHealth {
			m.Warnings = append(m.Warnings, event.Message)
		}
	}
	m.Health, err = s.findingsOf(m.UUID)
	if err != nil {
		return machine{}, err
	}
	data, source, err := s.readData(m.UUID)
	if errors.Is(err, fault.NotFound) && s.source == run.BestSource {
		return m, nil // No report has been processed yet.
	}
	if err != nil {
		return machine{}, err
	}
	m.report, err = inventory.Parse(data)
	if err != nil {
		return machine{}, err
	}
	m.Source = source
	m.Inventory = m.report.Inventory
	m.PCIDevices = append(m.PCIDevices, m.report.PCIDevices...)
	if source == run.FromBMC {
		m.Inventory = m.report.Document
		m.BMC = m.report.Extras["bmc"]
	}
	return m, nil
}

// readData asks for one source at a time, as the reply does not name its own.
func (s session) readData(uuid string) (data []byte, source run.Source, err error) {
	source = cmp.Or(s.source, run.FromRamdisk)
	data, err = s.api.Data(s.ctx, uuid, source)
	if errors.Is(err, fault.NotFound) && s.source == run.BestSource {
		source = run.FromBMC
		data, err = s.api.Data(s.ctx, uuid, source)
	}
	return data, source, err
}

// labelledRows are the rows of a table in which only the first of each group has a label.
type labelledRows [][]string

func (rows *labelledRows) add(label string, values ...string) {
	for _, value := range values {
		if value != "" {
			*rows = append(*rows, []string{label, value})
			label = ""
		}
	}
}

func (s session) printMachine(m machine) error {
	var rows labelledRows
	rows.add("Node", fmt.Sprintf("%s (%s)", m.Label(), m.UUID))
	rows.add("State", joined(string(m.ProvisionState), string(m.PowerState), "driver "+m.Driver))
	rows.add("Inspection", describeRun(m.NodeSummary))
	if m.Inspection != nil {
		rows.add("Verdict", string(m.Verdict))
	}
	if m.Maintenance {
		rows.add("Maintenance", joined("yes", m.MaintenanceReason))
	}
	if m.Source == run.FromBMC {
		rows.add("Source", "its BMC, which knows the machine as it was at its last start")
	}
	if m.report != nil {
		rows.addHardware(m.report, m.Source)
	}
	if m.Source == run.FromBMC {
		rows.addBMCFacts(m.BMC)
	}
	capabilities, _ := m.Properties["capabilities"].(string)
	rows.add("Capabilities", strings.ReplaceAll(capabilities, ",", ", "))
	rows.add("Traits", joined(m.Traits...))
	rows.addFindings(m)
	rows.add("Warnings", m.Warnings...)
	return s.table(nil, rows)
}

func describeRun(n client.NodeSummary) string {
	if n.Inspection == nil {
		return "never inspected; run muster inspect " + n.Label()
	}
	started, _ := timesOf(n)
	return joined(stateOf(n), progressOf(n), "started "+started, errorOf(n))
}
