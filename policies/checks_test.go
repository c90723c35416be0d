package policies_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"muster/internal/hardware/health"
	"muster/internal/hardware/inventory"
	"muster/internal/node/finding"
	"muster/internal/testenv/inventorytest"
	"muster/policies"
)

// measuredIn is the input of a run whose report has these keys beside its inventory.
func measuredIn(t *testing.T, keys string) policies.Input {
	t.Helper()
	body := `{"inventory": {"disks": [{"name": "/dev/sda", "size": 960197124096, "serial": "S1"}]}, ` + keys + `}`
	parsed, err := inventory.Parse([]byte(body))
	if err != nil {
		t.Fatal(err)
	}
	in := input(t, body)
	in.Health = health.OfRamdisk(parsed, nil)
	if parsed.Extras["bmc"] != nil {
		in.Health = health.OfBMC(parsed)
	}
	return in
}

func findings(t *testing.T, set *policies.Set, in policies.Input) (lines []string) {
	t.Helper()
	v := judge(t, set, in)
	same(t, v.Warnings, nil)
	same(t, v.Failures, nil)
	for _, f := range (health.Record{}).With(v.Findings).Findings {
		lines = append(lines, fmt.Sprintf("%s %s: %s %s", f.Severity, f.Check, f.Part, f.Summary))
	}
	return lines
}

func nvme(fields string) string {
	return `"health": {"disks": [{"name": "/dev/sda", "nvme": {` + fields + `}}]}`
}

func ata(attributes string) string {
	return `"health": {"disks": [{"name": "/dev/sda", "ata": {"attributes": [` + attributes + `]}}]}`
}

func link(fields string) string {
	return `"health": {"pci_links": [{"address": "0000:81:00.0", "slot": "Slot 3", ` + fields + `}]}`
}

// underLoad is a report with the readings from before the tests and from after them.
func underLoad(before, after string) string {
	return `"health": {` + after + `}, "tests": {"before": {` + before + `}}`
}

func TestTheShippedRulesJudgeEachReading(t *testing.T) {
	const event = `{"id": 7, "sensor": "PSU2", "text": "failure detected", "severity": "critical"}`
	set := load(t, nil)
	for name, c := range map[string]struct {
		report string
		want   []string
	}{
		"a healthy NVMe drive": {nvme(`"critical_warning": 0, "available_spare": 100, "spare_threshold": 10, "percentage_used": 79, "media_errors": 0`), nil},
		"QEMU's NVMe drive":    {nvme(`"critical_warning": 0, "available_spare": 0, "spare_threshold": 0`), nil},
		"two critical warnings": {nvme(`"critical_warning": 12`), []string{
			"fail smart: /dev/sda has a critical warning: it has become read-only",
			"fail smart: /dev/sda has a critical warning: its reliability is degraded",
		}},
		"few spare blocks": {nvme(`"available_spare": 9, "spare_threshold": 10`), []string{"fail smart: /dev/sda has 9% of its spare blocks left, and needs 10%"}},
		"media errors":     {nvme(`"media_errors": 3`), []string{"fail smart: /dev/sda has media errors: 3"}},
		"worn":             {nvme(`"percentage_used": 80`), []string{"warn smart: /dev/sda is worn: 80% of its rated life is used"}},
		"worn out":         {nvme(`"percentage_used": 100`), []string{"fail smart: /dev/sda is worn: 100% of its rated life is used"}},

		"a healthy SATA drive": {ata(`{"id": 1, "value": 80, "threshold": 44, "raw": 99999999}, {"id": 5, "value": 100, "threshold": 10, "raw": 0},
			{"id": 180, "value": 0, "threshold": 0, "raw": 5}`), nil},
		"at its threshold": {ata(`{"id": 1, "value": 44, "threshold": 44}`), []string{"fail smart: /dev/sda is failing: SMART attribute 1 is at 44, and must be over 44"}},
		"pending and reallocated sectors": {ata(`{"id": 197, "raw": 2}, {"id": 5, "raw": 8}`), []string{
			"fail smart: /dev/sda has pending sectors: 2",
			"warn smart: /dev/sda has reallocated sectors: 8",
		}},
		"a SAS drive": {`"health": {"disks": [{"name": "/dev/sda", "scsi": {"status": "OK", "uncorrected_errors": 1, "grown_defects": 4}}]}`, []string{
			"fail smart: /dev/sda has uncorrected errors: 1",
			"warn smart: /dev/sda has grown defects: 4",
		}},

		"an uncorrected memory error": {`"health": {"memory": [{"label": "A1", "uncorrected": 1}, {"label": "A2", "corrected": 5}]}`,
			[]string{"fail memory_errors: A1 has uncorrected memory errors: 1"}},
		"corrected memory errors that grow": {
			underLoad(`"memory": [{"label": "A1", "corrected": 2}, {"label": "A2", "corrected": 5}]`, `"memory": [{"label": "A1", "corrected": 9}, {"label": "A2", "corrected": 5}]`),
			[]string{"warn under_load: A1 had corrected memory errors during the tests: 7"}},
		"machine checks": {`"health": {"machine_checks": {"corrected": 2, "uncorrected": 1}}`, []string{
			"fail machine_checks: processors has uncorrected machine checks: 1",
			"warn machine_checks: processors has corrected machine checks: 2",
		}},

		"a link at its best": {link(`"width": 16, "best_width": 16, "speed_gts": 16, "best_speed_gts": 16, "fatal_errors": 0, "corrected_errors": 3`), nil},
		"an unknown width":   {link(`"best_width": 16, "best_speed_gts": 16`), nil},
		"half the lanes":     {link(`"width": 8, "best_width": 16`), []string{"fail pci_links: Slot 3 0000:81:00.0 runs on 8 of its 16 lanes"}},
		"a slow link":        {link(`"speed_gts": 2.5, "best_speed_gts": 16`), []string{"warn pci_links: Slot 3 0000:81:00.0 runs at 2.5 GT/s, and could at 16 GT/s"}},
		"an idle GPU":        {link(`"class": "030200", "speed_gts": 2.5, "best_speed_gts": 16`), nil},
		"a fatal PCIe error": {link(`"fatal_errors": 1`), []string{"fail pci_links: Slot 3 0000:81:00.0 has fatal PCIe errors: 1"}},
		"PCIe errors that grow": {underLoad(`"pci_links": [{"address": "a", "corrected_errors": 1}]`, `"pci_links": [{"address": "a", "corrected_errors": 4}]`),
			[]string{"warn under_load: a had corrected PCIe errors during the tests: 3"}},

		"half duplex": {`"health": {"nics": [{"name": "eno1", "duplex": "half"}, {"name": "eno2", "duplex": "full", "speed_mbps": 100, "crc_errors": 9}]}`,
			[]string{"fail nics: eno1 runs at half duplex"}},
		"a link that flaps": {underLoad(`"nics": [{"name": "eno1", "crc_errors": 1, "carrier_changes": 2}]`, `"nics": [{"name": "eno1", "crc_errors": 1, "carrier_changes": 4}]`),
			[]string{"warn under_load: eno1 had changes of its link during the tests: 2"}},

		"sensors": {`"health": {"sensors": [{"name": "Fan3", "reading": "0 RPM", "status": "critical"}, {"name": "Inlet", "reading": "21 C", "status": "ok"}]}`,
			[]string{"fail sensors: Fan3 reads 0 RPM, which is rated critical"}},
		"an old event":    {`"health": {"event_log": {"events": [` + event + `]}}`, []string{"warn event_log: PSU2 is in the BMC's event log: failure detected"}},
		"a cleared event": {`"health": {"event_log": {"events": [{"id": 7, "sensor": "PSU2", "text": "lost", "severity": "critical", "cleared": true}]}}`, nil},
		"a new event": {underLoad(`"event_log": {"entries": 0}`, `"event_log": {"events": [`+event+`]}`),
			[]string{"fail under_load: PSU2 entered the BMC's event log during the tests: failure detected"}},
		"a part that the BMC names": {`"bmc": {"health": "Critical", "unhealthy": [{"kind": "power_supply", "name": "PSU2", "health": "Critical"}]}`,
			[]string{"fail bmc: power supply PSU2 is rated Critical by the BMC"}},
		"a BMC that names no part": {`"bmc": {"health": "Warning"}`, []string{"warn bmc: system is rated Warning by the BMC"}},

		"tests that pass": {`"tests": {"cpu": {"threads": 4}, "memory": {"errors": 0}, "disks": [{"name": "/dev/sda", "bad_sectors": 0}]}`, nil},
		"tests that fail": {`"tests": {"cpu": {"wrong": [{"cpu": 5, "socket": 1, "rounds": 2}]}, "memory": {"errors": 1, "first_errors": ["bit 3"]},
			"disks": [{"name": "/dev/sda", "bad_sectors": 1, "first_bad_sectors": [10240000], "stalled": true}]}`, []string{
			"fail disk_test: /dev/sda has bad sectors (the first: 10240000): 1",
			"fail disk_test: /dev/sda stopped answering while it was read",
			"fail memory_test: memory has words that read back wrong (the first: bit 3): 1",
			"fail cpu_test: socket 1, thread 5 has wrong answers: 2",
		}},

		"ironic-python-agent's SMART data": {`"data": [["disk", "sda", "SMART/Current_Pending_Sector(197)/raw", "16"], ["disk", "nvme0n1", "SMART/critical_warning", "0x04"],
			["disk", "sdb{megaraid,3}", "SMART/read_total_uncorrected_errors", "1,204"]]`, []string{
			"fail smart: /dev/nvme0n1 has a critical warning: its reliability is degraded",
			"fail smart: /dev/sda has pending sectors: 16",
			"fail smart: /dev/sdb{megaraid,3} has uncorrected errors: 1204",
		}},
		"parts that are listed twice": {underLoad(`"memory": [{"label": "A", "corrected": 1}, {"label": "A", "corrected": 2}]`,
			`"memory": [{"label": "A", "corrected": 2}, {"label": "A", "corrected": 1}], "disks": [{"name": "d", "nvme": {"power_on_hours": 1}, "scsi": {"power_on_hours": 2}}]`), nil},
	} {
		t.Run(name, func(t *testing.T) { same(t, findings(t, set, measuredIn(t, c.report)), c.want) })
	}
}

func TestTheRealInventoriesHaveNoFinding(t *testing.T) {
	set, samples := load(t, nil), inventorytest.Samples(t)
	var drives int
	for _, name := range slices.Sorted(maps.Keys(samples)) {
		parsed, err := inventory.Parse(samples[name])
		if err != nil {
			t.Fatal(err)
		}
		in := processed(t, samples[name], false)
		in.Health = health.OfRamdisk(parsed, nil)
		drives += len(in.Health.Disks)
		same(t, findings(t, set, in), nil)
	}
	same(t, drives, 5)
}

func TestASiteChangesTheLimits(t *testing.T) {
	set := load(t, policies.Files{"site.yaml": "checks: {limits: {worn_warn_percent: 10, new_drive_hours: 100, least_nic_mbps: 25000}}"})
	in := measuredIn(t, `"health": {"disks": [{"name": "/dev/sda", "nvme": {"percentage_used": 12, "power_on_hours": 9000}, "scsi": {"power_on_hours": 8}}],
		"nics": [{"name": "eno1", "speed_mbps": 10000}, {"name": "eno2"}]}`)
	same(t, findings(t, set, in), []string{
		"fail nics: eno1 runs at 10000 Mb/s, and needs 25000 Mb/s",
		"warn smart: /dev/sda is not new: it has been on for 9000 hours",
		"warn smart: /dev/sda is worn: 12% of its rated life is used",
	})
}

func TestAMistypedLimitIsRefused(t *testing.T) {
	for limits, want := range map[string]string{
		"{worn_warn_procent: 10}":  "the nearest is worn_warn_percent",
		"{worn_warn_percent: 80%}": "worn_warn_percent must be a number",
		"[worn_warn_percent]":      "data.checks.limits must be an object",
	} {
		_, err := policies.Check(t.Context(), policies.Files{"p.rego": "package muster.p", "site.yaml": "checks: {limits: " + limits + "}"})
		mentions(t, fmt.Sprint(err), want)
	}
}

const hotDrive = `package checks.site
findings contains {"severity": "warn", "check": "smart", "part": d.name, "summary": "is hot"} if {
	some d in input.health.disks
	d.nvme.temperature_celsius > 60
}`

func TestASiteAddsRulesOrReplacesThem(t *testing.T) {
	in := measuredIn(t, nvme(`"media_errors": 1, "temperature_celsius": 70`))
	const shipped = "fail smart: /dev/sda has media errors: 1"
	same(t, findings(t, load(t, policies.Files{"site.rego": hotDrive}), in), []string{shipped, "warn smart: /dev/sda is hot"})
	same(t, findings(t, load(t, policies.Files{"health.rego": policies.HealthRules}), in), []string{shipped})
	same(t, findings(t, load(t, policies.Files{"health.rego": "package checks.health\nfindings := set()"}), in), nil)
}

func TestABrokenCheckJudgesNothingAndFailsNoRun(t *testing.T) {
	set := load(t, policies.Files{"site.rego": `package checks.site
findings contains {"severity": "bad", "check": "smart", "summary": "x"}`})
	v := judge(t, set, measuredIn(t, nvme(`"media_errors": 1`)))
	same(t, v.HealthJudged, false)
	same(t, v.Failures, nil)
	mentions(t, fmt.Sprint(v.Warnings), "health was not judged", "checks.site", `"warn" or "fail"`)
}

func TestAPolicyReadsOldAndNewFindings(t *testing.T) {
	set := load(t, policy(`maintenance contains concat(" ", [f.part, f.serial]) if { some f in input.findings; f.severity == "fail" }`))
	in := measuredIn(t, nvme(`"media_errors": 1`))
	in.Findings = []finding.Finding{{Severity: finding.Fail, Part: "/dev/sdb", Serial: "S2"}}
	mentions(t, judge(t, set, in).Node.MaintenanceReason, "/dev/sda S1", "/dev/sdb S2")
}
