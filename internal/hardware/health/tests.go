package health

import (
	"slices"
	"time"

	"muster/internal/node/finding"
	"muster/internal/platform/fault"
)

// A ramdisk that can test says so in its report, by the key can_test. All that follows goes to its one callback URL:
//
//  1. If the run asks for tests, the service does not keep that report, and answers with an Order under the key tests.
//  2. While it tests, the ramdisk posts {"test_progress": Progress}. A refusal means that the run has ended, and it stops.
//  3. It then posts its whole report again, with new Readings, and with TestResults under the key tests.

// Test names a short test.
type Test string

// The tests.
const (
	CPUTest    Test = "cpu"
	MemoryTest Test = "memory"
	DiskTest   Test = "disk"
)

// Tests lists them in the order in which they run.
var Tests = []Test{CPUTest, MemoryTest, DiskTest}

// How long each test runs.
const (
	DefaultDuration = 2 * time.Minute
	LongestDuration = 8 * time.Hour
)

// CheckTests refuses a request for tests that no ramdisk could follow.
func CheckTests(tests []Test, duration time.Duration) error {
	if len(tests) == 0 {
		return fault.Invalid.Errorf("no test is named; the tests are cpu, memory and disk")
	}
	for _, test := range tests {
		if !slices.Contains(Tests, test) {
			return fault.Invalid.Errorf("there is no test %.40q; the tests are cpu, memory and disk", test)
		}
	}
	if duration < time.Second || duration > LongestDuration {
		return fault.Invalid.Errorf("a test can run for 1s to %s, not for %s", LongestDuration, duration)
	}
	return nil
}

// Order tells a ramdisk what to test.
type Order struct {
	Run     string `json:"run"`
	Tests   []Test `json:"tests"`
	Seconds int    `json:"seconds"` // for each test; all disks are read at once
	// ProgressSeconds is how often to post progress, besides at the start of each test.
	ProgressSeconds int `json:"progress_seconds"`
}

// Duration is how long each test runs.
func (o Order) Duration() time.Duration { return time.Duration(o.Seconds) * time.Second }

// Progress says that a ramdisk is still testing.
type Progress struct {
	Run     string `json:"run"`
	Test    Test   `json:"test"`
	Percent int    `json:"percent"` // of that test
}

// TestResults are what the tests found. A test that could not run is left out, and is in NotMeasured.
type TestResults struct {
	// Before are the readings from before the tests. The report's own are from after them.
	Before      Readings         `json:"before"`
	CPU         *CPUResult       `json:"cpu,omitempty"`
	Memory      *MemoryResult    `json:"memory,omitempty"`
	Disks       []DiskScanResult `json:"disks,omitempty"`
	NotMeasured []finding.Gap    `json:"not_measured,omitempty"`
}

// CPUResult is of the same known-answer work on every thread.
type CPUResult struct {
	Threads int `json:"threads"`
	// RoundsPerSecond is the median over the threads.
	RoundsPerSecond float64       `json:"rounds_per_second,omitempty"`
	Wrong           []WrongAnswer `json:"wrong,omitempty"`
}

// WrongAnswer counts the rounds that one thread got wrong.
type WrongAnswer struct {
	CPU    int   `json:"cpu"` // the kernel's number for the thread
	Socket int   `json:"socket"`
	Rounds int64 `json:"rounds"`
}

// MemoryResult is of writing patterns over the free memory, and reading them back.
type MemoryResult struct {
	TestedBytes    int64   `json:"tested_bytes"` // that were verified at least once
	BytesPerSecond float64 `json:"bytes_per_second,omitempty"`
	Errors         int64   `json:"errors"`
	// FirstErrors describes a few, with their physical address where the kernel tells it.
	FirstErrors []string `json:"first_errors,omitempty"`
}

// DiskScanResult is of reading one disk. Nothing is ever written.
type DiskScanResult struct {
	Name      string `json:"name"`       // as in the inventory
	ReadBytes int64  `json:"read_bytes"` // spread over the whole surface, if time does not allow all of it
	// BytesPerSecond leaves out the time that failed reads took.
	BytesPerSecond float64 `json:"bytes_per_second,omitempty"`
	BadSectors     int64   `json:"bad_sectors"`
	// FirstBadSectors are numbered in units of the disk's logical sector.
	FirstBadSectors []int64 `json:"first_bad_sectors,omitempty"`
	// Stalled says that a read never returned.
	Stalled bool `json:"stalled,omitempty"`
}
