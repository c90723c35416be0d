package activities_test

import (
	"testing"

	"muster/internal/config"
	"muster/internal/node"
	"muster/internal/node/plan"
	"muster/internal/platform/fault"
	"muster/internal/platform/jsondoc"
	"muster/internal/run"
	"muster/internal/store"
)

// resultWith is a result in which the hooks set extra.hook, and the policies ask for more.
func resultWith(fromPolicies ...plan.Change) store.Result {
	fromHooks := []plan.Change{{Path: "/extra/hook", Value: "found"}}
	return store.Result{
		PluginData: jsondoc.Object{},
		Plan:       plan.Plan{FromHooks: fromHooks, Node: append(fromHooks, fromPolicies...)},
	}
}

var reported = run.Run{State: run.Processing, Outcome: run.Reported}

func TestEnrollAddsTheDiscoveredNodeOnce(t *testing.T) {
	f := newFixture(t, func(c *config.Config) { c.AutoDiscovery.Driver = "ipmi" })
	row := run.Run{NodeUUID: unknownUUID, Kind: run.Discovery, State: run.Enrolling}
	body := `{"inventory": {"bmc_address": "192.0.2.7", "interfaces": [{"name": "eth0", "mac_address": "52:54:00:00:00:01"}]}}`
	report := run.Report{Body: []byte(body)}
	row.SetReport(report)
	must(t, f.store.AddReport(t.Context(), row, report))
	req := f.addRun(row)

	must(t, f.reports.Enroll(t.Context(), req))
	must(t, f.reports.Enroll(t.Context(), req))

	n, err := f.store.Node(t.Context(), unknownUUID)
	must(t, err)
	equal(t, "auto_discovered", n.AutoDiscovered, true)
	equal(t, "driver_info", n.DriverInfo, jsondoc.Object{"ipmi_address": "192.0.2.7"})
	equal(t, "state", f.storedRun(req).State, run.Processing)
	equal(t, "timeline", f.timeline(req), []string{"info enroll: enrolled as a new node with the driver ipmi"})
}

func TestProcessAppliesThePlanOnce(t *testing.T) {
	f := newFixture(t, nil)
	f.processor.result = resultWith()
	f.processor.result.Revision = "abc"
	f.processor.warnings = []string{"no disks"}
	req := f.addRun(reported)

	must(t, f.reports.Process(t.Context(), req))
	must(t, f.reports.Process(t.Context(), req))

	equal(t, "calls", f.registry.calls, []string{"apply"})
	equal(t, "accepted", f.storedRun(req).Accepted, true)
	equal(t, "timeline", f.timeline(req), []string{
		"warning process: no disks",
		"info process: hooks run; judged by policy revision abc",
		"info apply: set /extra/hook",
	})
}

func TestProcessReplaysTheStoredPlan(t *testing.T) {
	f := newFixture(t, nil)
	req := f.addRun(reported)
	f.processor.result = resultWith(plan.Change{Path: "/extra/policy", Value: "first"})
	f.registry.on["apply"] = func() error { return fault.Unavailable.Errorf("no answer") }
	wantError(t, f.reports.Process(t.Context(), req), fault.Unavailable, "no answer")

	f.processor.result = resultWith(plan.Change{Path: "/extra/policy", Value: "second"})
	delete(f.registry.on, "apply")
	must(t, f.reports.Process(t.Context(), req))

	equal(t, "times processed", f.processor.calls, 1)
	equal(t, "extra", f.node().Extra, jsondoc.Object{"hook": "found", "policy": "first"})
}

func TestProcessFailures(t *testing.T) {
	failedByPolicy := resultWith()
	failedByPolicy.Failure = "too little memory"
	fromHooks := jsondoc.Object{"hook": "found"}
	tests := map[string]struct {
		result      store.Result
		wantText    string
		wantExtra   jsondoc.Object
		wantApplied bool
	}{
		"a hook fails":   {result: store.Result{Failure: "no NIC"}, wantText: "no NIC"},
		"a policy fails": {result: failedByPolicy, wantText: "too little memory", wantExtra: fromHooks, wantApplied: true},
		"the registry refuses a policy's change": {
			result:    resultWith(plan.Change{Path: "/extra/policy", Value: "set"}, plan.Change{Path: "/name", Value: "not a name"}),
			wantText:  "the registry refused what the policies asked for",
			wantExtra: fromHooks,
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, nil)
			f.processor.result = test.result
			req := f.addRun(reported)
			wantError(t, f.reports.Process(t.Context(), req), fault.Invalid, test.wantText)
			equal(t, "extra", f.node().Extra, test.wantExtra)
			equal(t, "applied", f.storedRun(req).Applied, test.wantApplied)
			equal(t, "accepted", f.storedRun(req).Accepted, false)
		})
	}
}

func TestProcessOfANodeInService(t *testing.T) {
	tests := map[string]struct {
		kind         run.Kind
		permitActive bool
		wantRefused  bool
	}{
		"inspection":               {kind: run.Inspection, wantRefused: true},
		"inspection, if permitted": {kind: run.Inspection, permitActive: true},
		"reapply":                  {kind: run.Reapply},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, func(c *config.Config) { c.Inspection.PermitActive = test.permitActive })
			f.processor.result = resultWith()
			f.putInService()
			err := f.reports.Process(t.Context(), f.addRun(run.Run{Kind: test.kind, Outcome: run.Reported}))
			if test.wantRefused {
				wantError(t, err, fault.Conflict, string(node.Active))
				equal(t, "calls", f.registry.calls, nil)
				return
			}
			must(t, err)
			equal(t, "extra", f.node().Extra, jsondoc.Object{"hook": "found"})
		})
	}
}
