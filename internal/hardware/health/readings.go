// Package health holds what tells whether a machine works: the readings and test results that a
// ramdisk reports, and the findings that are made of them. It judges nothing; Rego does.
package health

import "muster/internal/node/finding"

// Readings are the counters and states of a machine's parts at one time. They are the key health of a report.
// What could not be read is left out, and is never given as 0.
type Readings struct {
	Disks         []Disk         `json:"disks,omitempty"`
	Memory        []MemoryErrors `json:"memory,omitempty"`
	MachineChecks *MachineChecks `json:"machine_checks,omitempty"`
	PCILinks      []PCILink      `json:"pci_links,omitempty"`
	NICs          []NIC          `json:"nics,omitempty"`
	Sensors       []Sensor       `json:"sensors,omitempty"`
	EventLog      *EventLog      `json:"event_log,omitempty"`
	NotMeasured   []finding.Gap  `json:"not_measured,omitempty"`
}

// The checks. The values are public.
const (
	CheckSMART         finding.Check = "smart"
	CheckMemoryErrors  finding.Check = "memory_errors"
	CheckMachineChecks finding.Check = "machine_checks"
	CheckPCILinks      finding.Check = "pci_links"
	CheckNICs          finding.Check = "nics"
	CheckSensors       finding.Check = "sensors"
	CheckEventLog      finding.Check = "event_log"
	CheckBMC           finding.Check = "bmc" // the health that Redfish gives
	CheckCPUTest       finding.Check = "cpu_test"
	CheckMemoryTest    finding.Check = "memory_test"
	CheckDiskTest      finding.Check = "disk_test"
	CheckUnderLoad     finding.Check = "under_load" // the counters that grew during any test
)

// Disk is what a drive says of itself. One of NVMe, ATA and SCSI is set.
type Disk struct {
	Name string `json:"name"` // as in the inventory
	// Serial is needed only for a drive that the inventory does not list, as behind a RAID controller.
	Serial string      `json:"serial,omitempty"`
	NVMe   *NVMeHealth `json:"nvme,omitempty"`
	ATA    *ATAHealth  `json:"ata,omitempty"`
	SCSI   *SCSIHealth `json:"scsi,omitempty"`
}

// NVMeHealth is the SMART log page of an NVMe controller.
type NVMeHealth struct {
	// CriticalWarning has the bits 0 spare, 1 temperature, 2 reliability, 3 read-only and 4 backup of volatile memory.
	CriticalWarning    *int64 `json:"critical_warning,omitempty"`
	AvailableSpare     *int64 `json:"available_spare,omitempty"` // percent
	SpareThreshold     *int64 `json:"spare_threshold,omitempty"` // percent
	PercentageUsed     *int64 `json:"percentage_used,omitempty"`
	MediaErrors        *int64 `json:"media_errors,omitempty"`
	PowerOnHours       *int64 `json:"power_on_hours,omitempty"`
	TemperatureCelsius *int64 `json:"temperature_celsius,omitempty"`
}

// ATAHealth is the SMART data of a SATA drive.
type ATAHealth struct {
	Attributes []ATAAttribute `json:"attributes"`
}

// ATAAttribute is one row of that.
type ATAAttribute struct {
	ID        int    `json:"id"`
	Value     *int64 `json:"value,omitempty"` // normalised; lower is worse
	Threshold *int64 `json:"threshold,omitempty"`
	Raw       *int64 `json:"raw,omitempty"` // the count, without the other fields that some makers pack beside it
}

// SCSIHealth is from the log pages of a SAS drive.
type SCSIHealth struct {
	Status            string `json:"status,omitempty"`             // OK, or the failure that the drive predicts
	UncorrectedErrors *int64 `json:"uncorrected_errors,omitempty"` // of reads, writes and verifies
	GrownDefects      *int64 `json:"grown_defects,omitempty"`
	PowerOnHours      *int64 `json:"power_on_hours,omitempty"`
}

// MemoryErrors are EDAC's counts since the boot, for one module, or for a controller that cannot tell which.
type MemoryErrors struct {
	Label       string `json:"label"` // unique in a machine; the slot, where EDAC knows it
	Corrected   int64  `json:"corrected"`
	Uncorrected int64  `json:"uncorrected"`
}

// MachineChecks are the hardware errors that the processors have reported since the boot.
type MachineChecks struct {
	Corrected   int64    `json:"corrected"`
	Uncorrected int64    `json:"uncorrected"`
	Lines       []string `json:"lines,omitempty"` // the first few, from the kernel's log
}

// PCILink is the link from a PCIe device up to its port. A device with several functions has one entry.
type PCILink struct {
	Address string `json:"address"`
	Slot    string `json:"slot,omitempty"`
	Name    string `json:"name,omitempty"`  // of the card at the end of the link, for people
	Class   string `json:"class,omitempty"` // likewise, as six hex digits

	Width    int     `json:"width,omitempty"` // lanes
	SpeedGTs float64 `json:"speed_gts,omitempty"`
	// The best that both ends can do: the lower of the device's maximum and its port's.
	BestWidth    int     `json:"best_width,omitempty"`
	BestSpeedGTs float64 `json:"best_speed_gts,omitempty"`

	// AER's counts since the boot.
	FatalErrors     *int64 `json:"fatal_errors,omitempty"`
	NonFatalErrors  *int64 `json:"non_fatal_errors,omitempty"`
	CorrectedErrors *int64 `json:"corrected_errors,omitempty"`
}

// NIC is the link of one physical interface that has a carrier, or has had one since the boot.
type NIC struct {
	Name           string `json:"name"` // as in the inventory
	SpeedMbps      int    `json:"speed_mbps,omitempty"`
	Duplex         string `json:"duplex,omitempty"` // full or half
	CRCErrors      *int64 `json:"crc_errors,omitempty"`
	CarrierChanges *int64 `json:"carrier_changes,omitempty"`
}

// Severity is how the BMC rates a sensor's reading or an event.
type Severity string

// The BMC's ratings.
const (
	OK       Severity = "ok"
	Warning  Severity = "warning"
	Critical Severity = "critical"
)

// Sensor is one reading of the BMC, or of the kernel's own sensors.
type Sensor struct {
	Name    string   `json:"name"`
	Reading string   `json:"reading"` // with its unit, or the states that are asserted
	Status  Severity `json:"status"`
}

// EventLog is the BMC's system event log.
type EventLog struct {
	Entries int     `json:"entries"`
	Events  []Event `json:"events,omitempty"` // the newest that are not OK, oldest first
}

// Event is one entry of that log.
type Event struct {
	ID       int      `json:"id"`
	Time     string   `json:"time,omitempty"` // RFC 3339, by the BMC's clock
	Sensor   string   `json:"sensor"`
	Text     string   `json:"text"`
	Severity Severity `json:"severity"`
	// Cleared says that a later entry deasserts this one.
	Cleared bool `json:"cleared,omitempty"`
}
