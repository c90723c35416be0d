package finding_test

import (
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"

	"muster/internal/node/finding"
	"muster/internal/node/summary"
	"muster/internal/platform/fault"
	"muster/internal/run"
)

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

var (
	missingDisk = finding.Finding{Kind: finding.Hardware, Severity: finding.Fail, Check: "missing_disk", Part: "a disk", Expected: "960 GB", Found: "none"}
	wornDisk    = finding.Finding{Kind: finding.Health, Severity: finding.Warn, Check: "smart", Part: "/dev/sda", Serial: "S1", Found: "93% used"}
	oldBIOS     = finding.Finding{Kind: finding.Firmware, Severity: finding.Fail, Check: "old_firmware", Part: "BIOS", Expected: "2.4", Found: "2.1"}
	byOperator  = finding.Acceptance{By: "operator", Reason: "agreed"}
)

func having(findings ...finding.Finding) finding.Groups {
	return finding.Groups{finding.Expectations: {Findings: findings}}
}

func TestTheVerdict(t *testing.T) {
	gap := finding.Groups{finding.Tests(run.FromRamdisk): {NotMeasured: []finding.Gap{{Check: "cpu_test"}}}}
	inspected := finding.Record{Inspected: true}
	for want, records := range map[summary.Verdict][]finding.Record{
		summary.Pass:    {inspected, inspected.With(having(missingDisk)).With(having())},
		summary.Warn:    {inspected.With(having(wornDisk))},
		summary.Unknown: {{}, inspected.With(gap), inspected.With(gap).With(having(wornDisk))},
		summary.Fail:    {inspected.With(having(wornDisk, missingDisk)).With(gap), finding.Record{}.With(having(missingDisk))},
	} {
		for _, record := range records {
			same(t, "the verdict", record.Verdict(), want)
		}
	}
}

func TestAnAcceptanceLastsUntilWhatIsFoundChanges(t *testing.T) {
	edited := func(f finding.Finding, edit func(*finding.Finding)) finding.Finding {
		edit(&f)
		return f
	}
	for name, c := range map[string]struct {
		accepted finding.Finding
		later    [][]finding.Finding
		want     summary.Verdict
	}{
		"found again":               {missingDisk, [][]finding.Finding{{missingDisk}, {missingDisk}}, summary.Pass},
		"the kernel renames a disk": {wornDisk, [][]finding.Finding{{edited(wornDisk, func(f *finding.Finding) { f.Part = "/dev/sdb" })}}, summary.Pass},
		"a higher least version":    {oldBIOS, [][]finding.Finding{{edited(oldBIOS, func(f *finding.Finding) { f.Expected = "2.5" })}}, summary.Pass},
		"more wear":                 {wornDisk, [][]finding.Finding{{edited(wornDisk, func(f *finding.Finding) { f.Found = "99% used" })}}, summary.Warn},
		"another disk as worn":      {wornDisk, [][]finding.Finding{{edited(wornDisk, func(f *finding.Finding) { f.Serial = "S2" })}}, summary.Warn},
		"another disk is missing":   {missingDisk, [][]finding.Finding{{edited(missingDisk, func(f *finding.Finding) { f.Expected = "8 TB" })}}, summary.Fail},
		"a second like it":          {missingDisk, [][]finding.Finding{{missingDisk, missingDisk}}, summary.Fail},
		"mended, then back":         {missingDisk, [][]finding.Finding{{}, {missingDisk}}, summary.Fail},
	} {
		record, changed, err := finding.Record{Inspected: true}.With(having(c.accepted)).Accept(nil, byOperator)
		if err != nil || len(changed) != 1 || *changed[0].Accepted != byOperator {
			t.Fatalf("%s: accepted %v: %v", name, changed, err)
		}
		for _, findings := range c.later {
			record = record.With(having(findings...))
		}
		same(t, name, record.Verdict(), c.want)
	}
}

func TestChosenFindingsAreAcceptedAndWithdrawn(t *testing.T) {
	record := finding.Record{Inspected: true}.With(having(missingDisk, wornDisk, oldBIOS))
	step := func(after finding.Record, changed []finding.Finding, err error) (checks []finding.Check) {
		t.Helper()
		same(t, "the error", err, nil)
		record = after
		for _, f := range changed {
			checks = append(checks, f.Check)
		}
		return checks
	}
	same(t, "by ID", step(record.Accept(finding.Choice{record.Findings()[0].ID}, byOperator)), []finding.Check{"old_firmware"})
	same(t, "by kind", step(record.Accept(finding.Choice{"Hardware"}, byOperator)), []finding.Check{"missing_disk"})
	same(t, "the verdict", record.Verdict(), summary.Warn)
	same(t, "the rest", step(record.Accept(nil, finding.Acceptance{By: "another"})), []finding.Check{"smart"})
	same(t, "the first signer stays", record.Findings()[0].Accepted.By, "operator")
	same(t, "withdrawn by check", step(record.Withdraw(finding.Choice{"old_firmware"})), []finding.Check{"old_firmware"})
	same(t, "the verdict", record.Verdict(), summary.Fail)
	if _, _, err := record.Accept(finding.Choice{"cabling"}, byOperator); !errors.Is(err, fault.NotFound) {
		t.Errorf("a choice of nothing gave %v", err)
	}
}

func TestWhatRunsRaiseAndClear(t *testing.T) {
	var (
		refused    = run.Run{Kind: run.Inspection, ManageBoot: true, Outcome: run.Failed, Error: "could not boot the node: the BMC refused the login"}
		silent     = run.Run{Kind: run.Inspection, ManageBoot: true, WaitingAt: 1, Outcome: run.TimedOut, Error: run.TimeoutText}
		noFilter   = run.Run{Kind: run.Inspection, ManageBoot: true, Outcome: run.Failed, Error: "could not open the PXE filter: no such chain"}
		noWorker   = run.Run{Kind: run.Inspection, ManageBoot: true, Outcome: run.Failed, Error: "could not boot the node: " + run.NoWorkerText}
		staysOn    = run.Run{Kind: run.Inspection, ManageBoot: true, WaitingAt: 1, Outcome: run.Reported, Applied: true, Error: "could not power the node off: 500"}
		unapplied  = run.Run{Kind: run.Reapply, Outcome: run.Reported, Error: "no policies are in force"}
		booted     = run.Run{Kind: run.Inspection, ManageBoot: true, WaitingAt: 1, Outcome: run.Reported}
		selfBooted = run.Run{Kind: run.Inspection, WaitingAt: 1, Outcome: run.Reported}
		read       = run.Run{Kind: run.OutOfBand, Outcome: run.Reported}
		reapplied  = run.Run{Kind: run.Reapply, Outcome: run.Reported}
	)
	for name, c := range map[string]struct {
		runs []run.Run
		want string
	}{
		"a wrong password":                      {[]run.Run{refused}, "fail bmc"},
		"a reapply says nothing of the BMC":     {[]run.Run{refused, reapplied}, "fail bmc"},
		"nor does a boot by the caller":         {[]run.Run{refused, selfBooted}, "fail bmc"},
		"reading the BMC does":                  {[]run.Run{refused, read}, "pass"},
		"as does a boot that never reports":     {[]run.Run{refused, silent}, "fail no_report"},
		"only a ramdisk clears its silence":     {[]run.Run{silent, reapplied, read}, "fail no_report"},
		"a report does":                         {[]run.Run{silent, booted}, "pass"},
		"nor does a fault of ours clear it":     {[]run.Run{silent, noFilter}, "fail no_report"},
		"the filter is not the machine's fault": {[]run.Run{noFilter}, "unknown"},
		"nor is a missing worker":               {[]run.Run{noWorker}, "unknown"},
		"a machine that stays on":               {[]run.Run{staysOn}, "fail bmc"},
		"a report that could not be judged":     {[]run.Run{unapplied}, "unknown"},
		"until it is":                           {[]run.Run{unapplied, reapplied}, "pass"},
	} {
		record := finding.Record{Inspected: true}
		for _, r := range c.runs {
			if r.Error == "" {
				record = record.With(finding.DisprovedBy(r))
			} else {
				record = record.AfterError(r)
			}
		}
		got := string(record.Verdict())
		for _, f := range record.Findings() {
			got += " " + string(f.Kind)
		}
		same(t, name, got, c.want)
	}
}
