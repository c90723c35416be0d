package health

import (
	"cmp"
	"slices"

	"muster/internal/hardware/inventory"
	"muster/internal/node/finding"
	"muster/internal/platform/jsondoc"
)

// Measured is all that one report tells of a machine's health, whichever program made it. It is a policy's input.health.
// Its NotMeasured has every gap: those that the report names, and those that it is silent on.
type Measured struct {
	Readings
	Tests *TestResults `json:"tests,omitempty"`
	BMC   *BMCHealth   `json:"bmc,omitempty"`
	// Checks are those that the run should have made.
	Checks []finding.Check `json:"checks"`
	// Serials has the serial number of each disk, by its name. It is empty for one that has none.
	Serials map[string]string `json:"serials,omitempty"`
	// DisksUnread says that some disks may be missing from that.
	DisksUnread bool `json:"disks_unread,omitempty"`
}

// BMCHealth is the part of plugin_data.bmc that is judged.
type BMCHealth struct {
	Health    string          `json:"health,omitempty"` // OK, Warning or Critical
	Unhealthy []UnhealthyPart `json:"unhealthy,omitempty"`
}

// UnhealthyPart is one that a BMC does not call OK.
type UnhealthyPart struct {
	Kind        string `json:"kind"`
	Name        string `json:"name"`
	Health      string `json:"health"`
	Reason      string `json:"reason"`
	RedfishPath string `json:"redfish_path"`
}

// Empty reports whether there is nothing to judge.
func (m Measured) Empty() bool {
	return m.BMC == nil && !slices.ContainsFunc(m.Checks, m.has)
}

// AskedForTests reports whether the run should have made any test.
func (m Measured) AskedForTests() bool {
	return slices.ContainsFunc(Tests, func(t Test) bool { return slices.Contains(m.Checks, t.Check()) })
}

// MissedTests returns the gaps in the tests that the run should have made.
func (m Measured) MissedTests() []finding.Gap {
	return slices.DeleteFunc(slices.Clone(m.NotMeasured), func(gap finding.Gap) bool {
		return !slices.ContainsFunc(Tests, func(t Test) bool { return gap.Check == t.Check() })
	})
}

// OfBMC returns what was read from a BMC.
func OfBMC(report *inventory.Report) Measured {
	m := Measured{Checks: []finding.Check{CheckBMC}, BMC: &BMCHealth{}}
	if err := jsondoc.Convert(report.Extras["bmc"], m.BMC); err != nil || m.BMC.Health == "" {
		m.addGap(CheckBMC, "", "the BMC does not tell the system's health")
	}
	for _, unread := range report.Unread {
		m.addGap(CheckBMC, unread.Path, unread.Reason)
	}
	m.NotMeasured = slices.Compact(m.NotMeasured)
	return m
}

// readingChecks are made in every run that boots a ramdisk.
var readingChecks = []finding.Check{CheckSMART, CheckMemoryErrors, CheckMachineChecks, CheckPCILinks, CheckNICs, CheckSensors, CheckEventLog}

// Check returns the check that a test makes.
func (t Test) Check() finding.Check { return finding.Check(t + "_test") }

// OfRamdisk returns what a ramdisk reported, in a run that asked for these tests.
func OfRamdisk(report *inventory.Report, asked []Test) Measured {
	m := Measured{Checks: slices.Clone(readingChecks), Serials: map[string]string{}}
	silence := "the ramdisk does not report it"
	if !decode(report.Extras["health"], &m.Readings) {
		silence = "the ramdisk's readings are malformed"
	}
	if len(m.Disks) == 0 {
		m.Disks = extraHardwareDisks(report.Extras)
	}
	m.Readings = m.bounded()
	m.addTests(report, asked)

	for _, disk := range m.Disks {
		m.Serials[disk.Name] = disk.Serial
	}
	disks := report.Inventory.Volumes()
	for _, disk := range disks {
		m.Serials[disk.Name] = cmp.Or(disk.Serial, m.Serials[disk.Name])
	}
	for _, check := range m.Checks {
		if !m.has(check) && !slices.ContainsFunc(m.NotMeasured, func(g finding.Gap) bool { return g.Check == check }) {
			m.addGap(check, "", silence)
		}
	}
	m.DisksUnread = !report.Complete(inventory.ListDisks)
	m.addSkippedDisks(disks[:min(len(disks), maxEntries)])
	return m
}

// decode reports false, and leaves the value empty, if the document has a wrong type. Half of it would read as zeros.
func decode[T any](document any, into *T) bool {
	var value T
	if err := jsondoc.Convert(document, &value); err != nil {
		return false
	}
	*into = value
	return true
}

func (m *Measured) addTests(report *inventory.Report, asked []Test) {
	wellFormed := decode(report.Extras["tests"], &m.Tests)
	if m.Tests != nil {
		m.Tests = m.Tests.bounded()
		m.NotMeasured = append(m.NotMeasured, m.Tests.NotMeasured...)
		m.Checks = append(m.Checks, CheckUnderLoad)
	}
	for _, test := range Tests {
		wasAsked := slices.Contains(asked, test)
		if wasAsked || m.has(test.Check()) {
			m.Checks = append(m.Checks, test.Check())
		}
		switch {
		case wasAsked && !wellFormed:
			m.addGap(test.Check(), "", "the ramdisk's results are malformed")
		case wasAsked && m.Tests == nil:
			m.addGap(test.Check(), "", "this ramdisk cannot run tests; Muster's own can")
		}
	}
}

// has reports whether a check measured anything.
func (m Measured) has(check finding.Check) bool {
	tests := cmp.Or(m.Tests, &TestResults{})
	return map[finding.Check]bool{
		CheckSMART:         len(m.Disks) > 0,
		CheckMemoryErrors:  len(m.Memory) > 0,
		CheckMachineChecks: m.MachineChecks != nil,
		CheckPCILinks:      len(m.PCILinks) > 0,
		CheckNICs:          len(m.NICs) > 0,
		CheckSensors:       len(m.Sensors) > 0,
		CheckEventLog:      m.EventLog != nil,
		CheckCPUTest:       tests.CPU != nil,
		CheckMemoryTest:    tests.Memory != nil,
		CheckDiskTest:      len(tests.Disks) > 0,
		CheckUnderLoad:     m.Tests != nil,
	}[check]
}

// addSkippedDisks adds a gap for each disk that a check passed over without a word.
func (m *Measured) addSkippedDisks(disks []inventory.Disk) {
	mentioned := map[finding.Gap]bool{}
	for _, gap := range m.NotMeasured {
		mentioned[finding.Gap{Check: gap.Check, Part: gap.Part}] = true
	}
	for _, disk := range m.Disks {
		mentioned[finding.Gap{Check: CheckSMART, Part: disk.Name}] = true
	}
	for _, scan := range cmp.Or(m.Tests, &TestResults{}).Disks {
		mentioned[finding.Gap{Check: CheckDiskTest, Part: scan.Name}] = true
	}
	for _, check := range []finding.Check{CheckSMART, CheckDiskTest} {
		if !slices.Contains(m.Checks, check) || mentioned[finding.Gap{Check: check}] {
			continue
		}
		for _, disk := range disks {
			if !mentioned[finding.Gap{Check: check, Part: disk.Name}] {
				m.addGap(check, disk.Name, "the ramdisk does not report it for this disk")
			}
		}
	}
}

func (m *Measured) addGap(check finding.Check, part, reason string) {
	m.NotMeasured = append(m.NotMeasured, finding.Gap{Check: check, Part: part, Reason: reason})
}
