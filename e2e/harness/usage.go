package harness

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// CPUSeconds is the CPU time of a process and of its children, living or ended.
func CPUSeconds(t testing.TB, pid int) (seconds float64) {
	t.Helper()
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0 // a child that has just ended, and now counts with its parent
	}
	_, afterName, _ := strings.Cut(string(stat), ") ")
	// These are utime, stime, cutime and cstime of proc(5), in hundredths of a second.
	for _, field := range strings.Fields(afterName)[11:15] {
		ticks, err := strconv.ParseFloat(field, 64)
		if err != nil {
			t.Fatal(err)
		}
		seconds += ticks / 100
	}
	children, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", pid))
	for child := range strings.FieldsSeq(string(children)) {
		id, _ := strconv.Atoi(child)
		seconds += CPUSeconds(t, id)
	}
	return seconds
}

// PeakMB is the most memory that a process has had resident.
func PeakMB(t testing.TB, pid int) float64 {
	t.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		t.Fatal(err)
	}
	match := regexp.MustCompile(`VmHWM:\s+(\d+)`).FindSubmatch(status)
	kilobytes, _ := strconv.ParseFloat(string(match[1]), 64) // The pattern allows only digits.
	return kilobytes * 1024 / 1e6
}
