package health_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"muster/internal/hardware/health"
	"muster/internal/hardware/inventory"
	"muster/internal/node/finding"
)

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// report has disks, each given as NAME=SERIAL, and other keys.
func report(t *testing.T, disks, keys string) *inventory.Report {
	t.Helper()
	var listed []string
	for _, disk := range strings.Fields(disks) {
		name, serial, _ := strings.Cut(disk, "=")
		listed = append(listed, fmt.Sprintf(`{"name": "/dev/%s", "serial": %q, "model": "M", "size": 960000000000}`, name, serial))
	}
	parsed, err := inventory.Parse(fmt.Appendf(nil, `{"inventory": {"disks": [%s]}, "error": null%s}`, strings.Join(listed, ","), keys))
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func gapsOf(gaps []finding.Gap, check finding.Check) (lines []string) {
	for _, gap := range gaps {
		if gap.Check == check {
			lines = append(lines, strings.TrimSpace(gap.Part+" "+gap.Reason))
		}
	}
	return lines
}

const smartOfSDA = `, "health": {"disks": [{"name": "/dev/sda", "nvme": {"critical_warning": 0}}]}`

func TestWhatAReportDoesNotTellIsNotMeasured(t *testing.T) {
	for name, c := range map[string]struct {
		keys  string
		check finding.Check
		want  []string
	}{
		"no readings":        {"", health.CheckSMART, []string{"the ramdisk does not report it"}},
		"one disk of two":    {smartOfSDA, health.CheckSMART, []string{"/dev/sdb the ramdisk does not report it for this disk"}},
		"a wrong type":       {`, "health": {"memory": [{"label": "A1", "uncorrected": "many"}]}`, health.CheckMemoryErrors, []string{"the ramdisk's readings are malformed"}},
		"the agent's reason": {`, "health": {"not_measured": [{"check": "nics", "reason": "it hung"}]}`, health.CheckNICs, []string{"it hung"}},
		"no tests":           {"", health.CheckDiskTest, []string{"this ramdisk cannot run tests; Muster's own can"}},
		"malformed tests":    {`, "tests": 7`, health.CheckDiskTest, []string{"the ramdisk's results are malformed"}},
		"one disk scanned":   {`, "tests": {"disks": [{"name": "/dev/sdb"}]}`, health.CheckDiskTest, []string{"/dev/sda the ramdisk does not report it for this disk"}},
		"a test not asked":   {"", health.CheckCPUTest, nil},
		"too many readings": {`, "health": {"sensors": [{}` + strings.Repeat(",{}", 2000) + `]}`, health.CheckSensors,
			[]string{"only the first 1024 of 2001 readings are judged"}},
	} {
		t.Run(name, func(t *testing.T) {
			m := health.OfRamdisk(report(t, "sda=S1 sdb=S2", c.keys), []health.Test{health.DiskTest})
			same(t, gapsOf(m.NotMeasured, c.check), c.want)
		})
	}
}

func TestAFindingStandsUntilItsPartIsMeasuredAgain(t *testing.T) {
	before := health.Record{Findings: []finding.Finding{
		{Check: health.CheckSMART, Part: "/dev/sda", Serial: "S1"},
		{Check: health.CheckDiskTest, Part: "/dev/sda", Serial: "S1"},
		{Check: health.CheckBMC, Part: "PSU2", Path: "/redfish/v1/Chassis/1/Power"},
	}}
	ramdisk := func(disks, keys string, asked ...health.Test) health.Measured {
		return health.OfRamdisk(report(t, disks, keys), asked)
	}
	const wellBMC = `, "bmc": {"health": "OK"}`
	unreadPower := health.OfBMC(report(t, "", wellBMC))
	unreadPower.NotMeasured = []finding.Gap{{Check: health.CheckBMC, Part: "/redfish/v1/Chassis/1"}}
	for name, c := range map[string]struct {
		next health.Measured
		want string
	}{
		"a ramdisk without readings": {ramdisk("sda=S1", ""), "smart /dev/sda, disk_test /dev/sda, bmc PSU2"},
		"one that cannot test":       {ramdisk("sda=S1", "", health.DiskTest), "smart /dev/sda, disk_test /dev/sda, bmc PSU2"},
		"SMART is read again":        {ramdisk("sda=S1", smartOfSDA), "disk_test /dev/sda, bmc PSU2"},
		"the disk is scanned again":  {ramdisk("sda=S1", smartOfSDA+`, "tests": {"disks": [{"name": "/dev/sda"}]}`, health.DiskTest), "bmc PSU2"},
		"the disks swap names":       {ramdisk("sda=S2 sdb=S1", smartOfSDA), "smart /dev/sdb, disk_test /dev/sdb, bmc PSU2"},
		"the disk is replaced":       {ramdisk("sda=S9", ""), "bmc PSU2"},
		"its serial is unknown":      {ramdisk("sda=", ""), "smart /dev/sda, disk_test /dev/sda, bmc PSU2"},
		"not every disk came up":     {ramdisk("sda=S9", smartOfSDA+`, "unread": [{"list": "disks", "whole": true}]`), "smart /dev/sda, disk_test /dev/sda, bmc PSU2"},
		"no disk is listed":          {ramdisk("", ""), "smart /dev/sda, disk_test /dev/sda, bmc PSU2"},
		"the BMC is read again":      {health.OfBMC(report(t, "", wellBMC)), "smart /dev/sda, disk_test /dev/sda"},
		"but not that part of it":    {unreadPower, "smart /dev/sda, disk_test /dev/sda, bmc PSU2"},
	} {
		t.Run(name, func(t *testing.T) {
			var standing []string
			for _, f := range before.After(c.next).Findings {
				standing = append(standing, string(f.Check)+" "+f.Part)
			}
			same(t, strings.Join(standing, ", "), c.want)
		})
	}
}

func TestSpeedsAreJudgedByLikeParts(t *testing.T) {
	scanned := func(megabytes int) health.Record {
		r := report(t, "sda=S1", fmt.Sprintf(`, "tests": {"disks": [{"name": "/dev/sda", "bytes_per_second": %de6}]}`, megabytes))
		return health.Record{Speeds: health.SpeedsOf(health.OfRamdisk(r, nil), r.Inventory)}
	}
	slow, peers := scanned(249), health.Peers{"another model": {9e9, 9e9, 9e9}}
	peers.Add(slow.Speeds)
	peers.Add(scanned(500).Speeds)
	judged := peers.Yardstick(50).Judge(slow)
	same(t, judged.Findings, []finding.Finding{})
	same(t, gapsOf(judged.NotMeasured, health.CheckDiskTest), []string{"/dev/sda its speed of 249.0 MB/s is not judged until 3 like parts have been tested"})

	peers.Add(scanned(510).Speeds)
	same(t, peers.Yardstick(50).Judge(slow).Findings, []finding.Finding{{
		Kind: "health", Severity: "warn", Check: "disk_test", Part: "/dev/sda", Serial: "S1", Expected: "about 500.0 MB/s", Found: "249.0 MB/s",
		Summary: "is slow: 249.0 MB/s, where the median of 3 like parts is 500.0 MB/s",
	}})
	same(t, peers.Yardstick(50).Judge(scanned(250)).Findings, []finding.Finding{})
}
